"""The error that this package shows to users."""


class RecordsError(Exception):
    """The records cannot be read or written. The message gives the cause and the remedy."""


DISK_FULL = (
    "The disk that holds {place} is full, so the last step was not stored. "
    "The records are whole. Free some space, then repeat the step."
)
