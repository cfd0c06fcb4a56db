"""A lot is tested in its hull or dehulled. All that differs between the two methods is set out here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from db.codes import Decision
from db.tables import Lot


@dataclass(frozen=True)
class Method:
    number: str
    # If so, the pictures show the whole sample as it came: they sort it for purity, and suspects are peeled.
    in_hull: bool
    # The report's words: its subject, what is sought, what follows a mass, and how the seeds are screened.
    subject: str
    finds: str
    of_mass: str
    description: str
    labels: Mapping[Decision, str] = field(default_factory=dict)
    # The length and the width of what is pictured, as shares of the seed's in its hull.
    size_shares: tuple[float, float] = (1, 1)


IN_HULL = Method(
    "SS-1",
    in_hull=True,
    subject="weedy rice count",
    finds="weedy seeds",
    of_mass="",
    description=(
        "The seeds are photographed and screened by machine vision (after Ruslan et al. 2022). A flag is "
        "only a suspicion: an analyst examines each flagged or unreadable seed, and only confirmed seeds "
        "count."
    ),
)
DEHULLED = Method(
    "SS-2",
    in_hull=False,
    subject="red rice, dehulled",
    finds="red kernels",
    of_mass=" of paddy",
    description=(
        "Dehulled test. The whole sample is weighed as paddy, dehulled and photographed. Each kernel or "
        "piece that is redder than the lot's own, whole or in streaks, and each grain still in its hull, "
        "goes to an analyst. Only kernels confirmed as red count, per mass "
        "of paddy. The test cannot see weedy rice with white bran, or red that lies only on a kernel's "
        "underside."
    ),
    labels={Decision.WEEDY: "Red bran", Decision.CULTIVATED: "Not red"},
    size_shares=(0.72, 0.85),
)


def method_of(lot: Lot) -> Method:
    """Give the method by which a lot is tested."""
    return DEHULLED if lot.dehulled else IN_HULL
