"""Errors that a user can act on. Each message gives the cause and the remedy."""

from pathlib import Path

from station.common.errors import StationError

NO_MAT = "No mat is in the picture, so it has no scale. Photograph the whole sheet, with its four corners."


class PictureError(StationError):
    """A picture cannot be read or measured."""


class NotAPictureError(PictureError):
    """A file among pictures that does not claim to be one, such as notes. It is named, but is no failure."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


class UnlabelledPictureError(NotAPictureError):
    """A photo in an export that has no labels. Tools write none for a photo with nothing on it."""


class UnusableFile(PictureError):
    """A picture's file, or a folder of them, cannot be opened or decoded. The message names `path`."""

    def __init__(self, message: str, path: Path) -> None:
        super().__init__(message)
        self.path = path


class MonoPictureError(PictureError):
    """A picture has no colour, and its features need some."""


class SceneError(PictureError):
    """Seeds could be lost unseen in a picture: in a heap, or on a ground that hides them."""


class HolderError(PictureError):
    """The holder cannot be found in a picture."""


class MatError(PictureError):
    """A picture shows the printed mat, but in a way that would mislead."""


class DataError(StationError):
    """A labelled data set cannot be used."""


class ModelError(StationError):
    """A model file is damaged, or does not fit what it is asked to classify."""
