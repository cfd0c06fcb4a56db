"""The typed records that the tables keep as JSON."""

import math
from dataclasses import dataclass, field, replace
from datetime import date
from typing import ClassVar, NamedTuple

from db.codes import Decision, Mode, ScreenName, Verdict


class ScreeningConditions(NamedTuple):
    """A verdict needs to know this much of how a plate was screened.

    It is stored as a list, so a new field goes last and has a default.
    """

    model_id: int | None
    mode: Mode
    station: str
    day: date
    check_id: int | None
    # A picture on the mat checks itself, and rests on the measured print of that paper size.
    mat: str | None = None
    mat_print_id: int | None = None
    screen: ScreenName = ScreenName.MODEL


@dataclass(frozen=True)
class Reading:
    """One measurement of a daily check passes if it is within `tolerance` of `target`."""

    name: str
    value: float
    target: float
    tolerance: float
    unit: str = ""
    # For a reading such as sharpness, which cannot be too high.
    at_least: bool = False

    @property
    def passed(self) -> bool:
        """Tell whether the value is within tolerance."""
        off = self.target - self.value if self.at_least else abs(self.value - self.target)
        # A balance that reads 500.1 g is within 0.1 g, whatever binary fractions say.
        return off <= self.tolerance or math.isclose(off, self.tolerance)

    @property
    def limits(self) -> tuple[float, ...]:
        """Give the lower limit, and the upper one if there is one."""
        low = self.target - self.tolerance
        return (low,) if self.at_least else (low, self.target + self.tolerance)

    @property
    def fault(self) -> str:
        """Say what was read, and what should have been."""
        wanted = (
            f"at least {self.limits[0]:.5g}" if self.at_least else f"{self.target:.5g} ± {self.tolerance:.3g}"
        )
        return f"{self.name} is {f'{self.value:.5g} {self.unit}'.strip()}, and should be {wanted}."


@dataclass(frozen=True)
class Purity:
    """A working sample was parted into these fractions, and each was weighed."""

    sample_g: float
    fractions_g: dict[Decision, float]
    # The balance that masses were read from, if any were, and whether any was typed.
    balance: str = ""
    typed: bool = True
    # The objects that had been decided into each fraction when it was weighed.
    objects: dict[Decision, int] = field(default_factory=dict)


@dataclass(frozen=True)
class VarietyStatement:
    """An analyst has stated that a lot is of this variety, though its pictures are unlike it."""

    variety: str
    person: str
    reason: str


@dataclass(frozen=True)
class Witness:
    """A lot was like this when its pass was issued, whatever an amendment has changed since."""

    variety: str
    simulated: bool
    dehulled: bool
    tsw_g: float | None
    # The mean length and width of its seeds.
    size_mm: tuple[float, float] | None


@dataclass(frozen=True)
class UsedUp:
    """A person stated that nothing is left of a sample, and how many plates it gave. Plates need no tally."""

    plates: int | None
    person: str
    day: date

    def __str__(self) -> str:
        tally = "" if self.plates is None else f"in {self.plates:,} plates, "
        return f"{tally}as {self.person} stated on {self.day}"


@dataclass(frozen=True)
class FactorResult:
    """A factor's count or percentage is held against what is `allowed` in this sample."""

    name: str
    found: float | None
    allowed: float | None
    verdict: Verdict = Verdict.NONE
    tested: bool = True


@dataclass(frozen=True)
class PeelPicture:
    """The dehulled test counted so many kernels in the stored picture of a dish, and so many red."""

    file: str
    kernels: int
    red: int


@dataclass(frozen=True)
class Portion:
    """The seeds of one plate were weighed, and the camera counted so many."""

    plate: int
    mass_g: float
    seeds: int

    @property
    def tsw_g(self) -> float:
        """Give the mass of a thousand such seeds."""
        return 1000 * self.mass_g / self.seeds


@dataclass(frozen=True)
class Imaging:
    """This says how a picture was taken. What is not known is empty or None."""

    # Added to grey levels before they are compared, so that noise on a black ground is no change of light.
    DARK_LEVELS: ClassVar[int] = 20
    UNCORRECTED: ClassVar[str] = "none"
    # Seeds that are poured loosely cover less of a picture.
    PACKED_COVER: ClassVar[float] = 0.35

    # A live camera's name, or the make and model that a file names.
    camera: str = ""
    # The lighting preset, which only a live camera follows.
    preset: str = ""
    # The station's newest calibration at the time.
    calibration: str = ""
    # The calibration whose flat field the rig applied, or `UNCORRECTED`. A file from elsewhere has none.
    flat_field: str = ""
    width_px: int | None = None
    height_px: int | None = None
    mm_per_px: float | None = None
    # The ground's brightness from 0 to 255, its red over its blue, and its green over those two.
    ground_level: float | None = None
    warmth: float | None = None
    tint: float | None = None
    edge_px: float | None = None
    # The middle seed's brightness, and the root of its area.
    seed_level: float | None = None
    seed_px: float | None = None
    # The share of the picture that its objects cover. Release 0.2.0 did not measure it.
    cover: float | None = None

    @property
    def is_corrected(self) -> bool:
        """Tell whether a calibrated rig took the picture."""
        return self.flat_field not in ("", self.UNCORRECTED)


@dataclass(frozen=True)
class Trial:
    """A screen `caught` so many of the known `weedy` seeds, in pictures that ranged from `low` to `high`."""

    name: str
    caught: int
    weedy: int
    low: Imaging
    high: Imaging

    @property
    def sensitivity(self) -> float:
        """Give the share that was caught."""
        return self.caught / self.weedy


@dataclass(frozen=True)
class KindCount:
    """A validation had so many known seeds of one weedy kind, and so many were flagged."""

    name: str
    seeds: int
    flagged: int

    @property
    def sensitivity(self) -> float:
        """Give the share that was caught."""
        return self.flagged / self.seeds


@dataclass(frozen=True)
class KindCatch:
    """A lot's screen catches this share of a kind, at the `cost` of this share of the lot's own seeds."""

    name: str
    sensitivity: float
    cost: float
    # If not, the kind is another variety.
    weedy: bool = True
    # The plain share, of which `sensitivity` is the lower limit. A lot keeps that of its worst fit.
    caught: float = 1.0


@dataclass(frozen=True)
class ScreenCatch:
    """By library seeds held out of its fit, a screen against the lot catches this among so many `seeds`."""

    seeds: int
    sensitivity: float
    kinds: tuple[KindCatch, ...]
    # Of the latest fit: the lot's seeds that it had, and the value of its `Setback` if it flags them all.
    fitted_on: int
    setback: str = ""
    # Its lines were lowered, as the pictures are unlike the library's.
    drifted: bool = False
    # The squared distance of the seeds' middle from each cultivated variety of the library.
    varieties: dict[str, float] = field(default_factory=dict)

    def then(self, later: "ScreenCatch") -> "ScreenCatch":
        """Give the catch over these seeds and later ones. A kind counts 0 where it was not looked for."""
        seeds = self.seeds + later.seeds
        share = later.seeds / max(seeds, 1)
        before, after = ({kind.name: kind.sensitivity for kind in each.kinds} for each in (self, later))
        kinds = tuple(
            replace(
                kind,
                sensitivity=(1 - share) * before.get(name, 0) + share * after.get(name, 0),
                caught=min(each.caught for each in (*self.kinds, kind) if each.name == name),
            )
            for name, kind in {kind.name: kind for kind in (*self.kinds, *later.kinds)}.items()
        )
        sensitivity = (1 - share) * self.sensitivity + share * later.sensitivity
        varieties = self.varieties | {
            name: (1 - share) * self.varieties.get(name, square) + share * square
            for name, square in later.varieties.items()
        }
        return replace(later, seeds=seeds, sensitivity=sensitivity, kinds=kinds, varieties=varieties)
