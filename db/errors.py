"""The error that this package shows to users."""


class RecordsError(Exception):
    """The records cannot be read or written. The message gives the cause and the remedy."""
