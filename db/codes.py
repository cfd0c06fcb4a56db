"""The fixed words of the records. Their values are stored, so none may ever change."""

from station.common.enums import TextEnum


class Verdict(TextEnum):
    """A lot has no verdict until it either fails or meets every rule."""

    PASS = "pass"
    FAIL = "fail"
    NONE = "none"


class Decision(TextEnum):
    """An analyst puts each object into one of these categories, which a scheme's factors count."""

    WEEDY = "weedy"
    CULTIVATED = "cultivated"
    OTHER_VARIETY = "other_variety"
    OTHER_CROP = "other_crop"
    WEED_SEED = "weed_seed"
    INERT = "inert"
    BROKEN = "broken"
    DEHULLED = "dehulled"
    # Another species or matter, not sorted further, and counted by no factor.
    OTHER = "other"
    # The seed lies in a dish, whose peel decides for all of its seeds together.
    PICKED = "picked"


class ReviewReason(TextEnum):
    """Each object that goes to an analyst has one of these reasons."""

    FLAG = "flag"
    UNREADABLE = "unreadable"
    SPOT_CHECK = "spot_check"
    # These five hold whatever a model says: a place on or under another seed, a long awn, a place on or
    # against scenery, an odd colour, and an outline that is not sure.
    STACKED = "stacked"
    AWN = "awn"
    RIM = "rim"
    COLOUR = "colour"
    OUTLINE = "outline"
    # In the working sample for purity, the object does not look like pure seed.
    IMPURITY = "impurity"
    # The analyst picked out a seed that the station had not.
    ANALYST = "analyst"
    # The lot stood at its limit, and the seed was among the next most suspect.
    # Only lots of release 0.2.0 have these.
    SECOND_SEARCH = "second_search"


FLAGS = (
    ReviewReason.FLAG,
    ReviewReason.AWN,
    ReviewReason.RIM,
    ReviewReason.COLOUR,
    ReviewReason.STACKED,
    ReviewReason.OUTLINE,
)
"""The reasons for which the station itself suspects an object."""


class ScreenName(TextEnum):
    """A plate is judged by its lot's ranking, by a model, or by the dehulled test."""

    RANKING = "ranking"
    MODEL = "model"
    # With no validation to anchor it, the test cannot tell a lot that is red as a whole.
    UNANCHORED = "dehulled 1"
    DEHULLED = "dehulled 2"


class Mode(TextEnum):
    """Seeds lie in the wells of a holder, or are poured loose."""

    TRAY = "tray"
    BULK = "bulk"


class Place(str):
    """A seed is found again by its well, as in `well 7`, or by its grid square, as in `C4`."""

    @classmethod
    def of_well(cls, well: int) -> "Place":
        """Name a well, counted from 1."""
        return cls(f"well {well}")

    @property
    def square(self) -> str:
        """Give the place without the mm into its square that the mat adds, as in `F3 +12 +7`."""
        return self.partition(" +")[0]

    @property
    def well(self) -> int | None:
        """Give the well's number, or None for a grid square."""
        kind, _, number = self.partition(" ")
        return int(number) if kind == "well" else None
