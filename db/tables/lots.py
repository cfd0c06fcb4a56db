"""A lot, and the running counts that it shares with its plates."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base, JsonAs, now
from db.codes import Decision
from db.values import (
    Portion,
    Purity,
    ScreenCatch,
    ScreeningConditions,
    UsedUp,
    VarietyStatement,
    Witness,
)

# Until a lot's own thousand-seed weight is known, progress assumes that of ordinary paddy.
USUAL_TSW_G = 25.0


def sample_number_of(lot_id: int, typed: str) -> str:
    """Give a sample's number, which is the station's unless the lab typed its own."""
    return typed or f"S{lot_id:06}"


class Counts:
    """Counts are kept running, so that listing lots never reads a kernel.

    A lot's leave out its void plates.
    """

    seeds: Mapped[int] = mapped_column(default=0)
    fragments: Mapped[int] = mapped_column(default=0)
    flagged: Mapped[int] = mapped_column(default=0)
    unknown: Mapped[int] = mapped_column(default=0)
    unreadable: Mapped[int] = mapped_column(default=0)
    spot_checks: Mapped[int] = mapped_column(default=0)
    waiting: Mapped[int] = mapped_column(default=0)
    confirmed: Mapped[int] = mapped_column(default=0)
    others: Mapped[int] = mapped_column(default=0)
    flags_decided: Mapped[int] = mapped_column(default=0)
    flags_confirmed: Mapped[int] = mapped_column(default=0)
    spots_decided: Mapped[int] = mapped_column(default=0)
    spots_confirmed: Mapped[int] = mapped_column(default=0)
    # Dishes that are not peeled yet, or whose numbers do not add up.
    open_dishes: Mapped[int] = mapped_column(default=0)


COUNTS = tuple(Counts.__annotations__)
BY_CATEGORY = JsonAs(dict[Decision, int])


class Lot(Counts, Base):
    __tablename__ = "lots"

    name: Mapped[str]
    # The name with its letter case folded, so that `l7` resumes `L7`.
    key: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    mass_g: Mapped[float | None]
    # The least mass on record since screening began. A later correction never allows more weedy seeds.
    fixed_mass_g: Mapped[float | None]
    tsw_g: Mapped[float | None]
    # The masses in grams of replicates of 100 seeds, if they gave that weight.
    tsw_replicates: Mapped[str] = mapped_column(default="")
    # The weighed plates, if they gave it.
    portions: Mapped[list[Portion]] = mapped_column(JsonAs(list[Portion]), default=list)
    scheme: Mapped[str]
    # The scheme as it stood when it was chosen, whatever becomes of its file.
    scheme_terms: Mapped[dict[str, Any]]
    # The lab's own number for the sample, if it has one.
    sample_number: Mapped[str] = mapped_column(default="")
    seed_class: Mapped[str] = mapped_column(default="")
    variety: Mapped[str] = mapped_column(default="")
    grower: Mapped[str] = mapped_column(default="")
    customer: Mapped[str] = mapped_column(default="")
    contact: Mapped[str] = mapped_column(default="")
    received_on: Mapped[date | None]
    sampled_on: Mapped[date | None]
    sampled_by: Mapped[str] = mapped_column(default="")
    condition: Mapped[str] = mapped_column(default="")
    remarks: Mapped[str] = mapped_column(default="")
    # The names of the factors to test, with commas between. With none, it is the scheme's first.
    factors: Mapped[str] = mapped_column(default="")
    # The pictures show brown rice, while the mass and the thousand-seed weight are those of the paddy.
    dehulled: Mapped[bool] = mapped_column(default=False)
    purity: Mapped[Purity | None] = mapped_column(JsonAs(Purity))
    # For each detail that was read from a balance and not typed, that balance.
    balances: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # The objects decided into each category but weedy, cultivated and other.
    found: Mapped[dict[Decision, int]] = mapped_column(BY_CATEGORY, default=dict)
    # That of all its plates which were screened against it.
    catch: Mapped[ScreenCatch | None] = mapped_column(JsonAs(ScreenCatch))
    simulated: Mapped[bool] = mapped_column(default=False)
    trays: Mapped[int] = mapped_column(default=0)
    # Each distinct one among the plates that count.
    conditions: Mapped[list[ScreeningConditions]] = mapped_column(
        JsonAs(list[ScreeningConditions]), default=list
    )
    # These two are said of the sample as it stood, so they end when a plate is added or made void.
    variety_statement: Mapped[VarietyStatement | None] = mapped_column(JsonAs(VarietyStatement))
    used_up: Mapped[UsedUp | None] = mapped_column(JsonAs(UsedUp))
    # Set while an issued report freezes the lot.
    report_number: Mapped[str | None]
    # Other lots of its variety are held against this, until its report is withdrawn or replaced.
    witness: Mapped[Witness | None] = mapped_column(JsonAs(Witness))
    # Why the lot was reopened after its last report.
    amendment_reason: Mapped[str] = mapped_column(default="")

    @property
    def numbered_as(self) -> str:
        """Give the sample's number."""
        return sample_number_of(self.id, self.sample_number)

    def seeds_in(self, mass_g: float) -> float:
        """Give the number of the lot's seeds that weigh so much."""
        return 1000 * mass_g / (self.tsw_g or USUAL_TSW_G)

    @property
    def expected_seeds(self) -> int:
        """Give the number of seeds that the sample should hold, less its weighed share of what is no seed."""
        # A weighed plate holds its own share of that.
        grams = self.purity.fractions_g if self.purity and not self.portions else {}
        seedless = (grams.get(Decision.INERT, 0) + grams.get(Decision.BROKEN, 0)) / (sum(grams.values()) or 1)
        return round(self.seeds_in((self.mass_g or 0) * (1 - seedless)))

    @property
    def tested_on(self) -> date:
        """Give the last day of screening, or else the day of registration."""
        return max((each.day for each in self.conditions), default=self.created_at.astimezone().date())

    @property
    def progress(self) -> float:
        """Give the share of the weighed sample that has been screened, from 0 to 1."""
        return min(1.0, self.seeds / self.expected_seeds) if self.expected_seeds else 0.0


class Control(Base):
    """A manager put known seeds into this lot's sample, and nothing that an analyst sees says so."""

    __tablename__ = "controls"

    lot_id: Mapped[int] = mapped_column(ForeignKey("lots.id"), unique=True)
    at: Mapped[datetime] = mapped_column(default=now)
    person: Mapped[str]
    spiked: Mapped[dict[Decision, int]] = mapped_column(BY_CATEGORY)
    note: Mapped[str]
