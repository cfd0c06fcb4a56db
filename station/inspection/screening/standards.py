"""What a validation must show of a screen, and the words for its known seeds."""

from dataclasses import dataclass

from db.codes import ScreenName
from station.inspection.records.lab import LabSettings


@dataclass(frozen=True)
class Standard:
    """The lab's own `min_sensitivity` holds as well, for each weedy kind."""

    screen: str
    weedy: str
    cultivated: str
    things: str
    # How to lay out the known seeds, and what to do if the validation fails.
    layout: str
    remedy: str
    # The least weedy and cultivated seeds, if not the lab's `min_validation_seeds`.
    own_least_seeds: tuple[int, int] | None = None
    least_caught: float = 0
    most_flagged: float = 1

    def least_seeds(self, lab: LabSettings) -> tuple[int, int]:
        """Give the least numbers of weedy and of cultivated seeds."""
        return self.own_least_seeds or (lab.min_validation_seeds, lab.min_validation_seeds)

    def has_enough(self, weedy: int, cultivated: int, lab: LabSettings) -> bool:
        """Tell whether so many known seeds will do."""
        least_weedy, least_cultivated = self.least_seeds(lab)
        return weedy >= least_weedy and cultivated >= least_cultivated


OF_A_MODEL = Standard(
    "model",
    "weedy",
    "cultivated",
    "seeds",
    layout="Add pictures of more. A folder of them needs sub-folders named weedy and cultivated.",
    remedy="It is below the lab's least sensitivity.",
)
# Bran is in plain view, so far more is asked of this test than of a model, and fewer kernels show it.
OF_THE_DEHULLED_TEST = Standard(
    "dehulled test",
    "red",
    "white",
    "kernels",
    layout="Photograph each kind by itself. A folder of such pictures needs sub-folders named red and white.",
    remedy=(
        "It must catch 95% of the red and flag at most 10% of the white. Check both samples, and use white "
        "light from above."
    ),
    own_least_seeds=(10, 50),
    least_caught=0.95,
    most_flagged=0.1,
)


def standard_for(screen: ScreenName) -> Standard:
    """Give the standard that a screen is held to."""
    return OF_A_MODEL if screen is ScreenName.MODEL else OF_THE_DEHULLED_TEST
