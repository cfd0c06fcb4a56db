"""What a model file says of itself."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from station.core.scores import Scores

FORMAT_VERSION = 1


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    recipe: str
    classifier: str
    feature_set: str
    feature_names: tuple[str, ...]
    feature_units: tuple[str, ...]
    length_unit: Literal["px", "mm"]
    inputs: tuple[str, ...]
    """The features that the graph reads, in its order."""
    classes: tuple[str, ...] = Field(min_length=2)
    weedy_from: tuple[str, ...] = ()
    """The class folders that were folded into `weedy`."""
    threshold: float = Field(0.5, ge=0, le=1)
    """A seed is flagged from this probability of `weedy` up."""
    simulated: bool
    fitted_on: dict[str, int]
    """The number of training samples in each class."""
    fitted_date: date
    scores: Scores
    held_out: str
    """How the samples for `scores` were kept from training."""
    picture_digests: tuple[str, ...] = ()
    """The start of each training file's SHA-256, by which validation refuses them."""
    sha256: str = ""
