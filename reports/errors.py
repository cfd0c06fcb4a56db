"""The error that this package shows to users."""


class ReportError(Exception):
    """A document cannot be made. The message gives the cause and the remedy."""
