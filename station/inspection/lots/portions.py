"""The thousand-seed weight from plates whose seeds were weighed, so that nobody counts seeds by hand."""

from sqlalchemy import select

from db import queries
from db.tables import Lot, Tray
from db.values import Portion
from station.common.errors import about
from station.inspection.lots.details import balance_of, clean_detail, clean_reason
from station.inspection.lots.factors import scheme_of
from station.inspection.lots.register import unfrozen_lot
from station.inspection.records.store import LotError, ReasonNeeded, Records

# As many as the fewest replicates hold.
LEAST_SEEDS = 400
# Chance alone sets two such portions about 1% apart.
_MOST_APART = 0.05


def set_portions(lot: Lot, portions: list[Portion]) -> None:
    """Give a lot these portions, and the weight that follows from them."""
    mass_g, seeds = sum(each.mass_g for each in portions), sum(each.seeds for each in portions)
    lot.portions, lot.tsw_replicates = portions, ""
    lot.tsw_g = float(f"{1000 * mass_g / seeds:.4g}") if portions else None
    lot.balances = {key: balance for key, balance in lot.balances.items() if not key.startswith("tsw")}


def _require_likely(lot: Lot, portion: Portion, others: list[Portion]) -> None:
    crop, gives = scheme_of(lot).crop, f"That is {portion.tsw_g:.3g} g a thousand"
    if not crop.tsw_g[0] <= portion.tsw_g <= crop.tsw_g[1]:
        raise LotError(f"{gives}, which no {crop.name} weighs. Give the mass in grams, without its cup.")
    for other in others:
        if abs(portion.tsw_g / other.tsw_g - 1) > _MOST_APART:
            raise LotError(
                f"{gives}, where plate {other.plate} gave {other.tsw_g:.3g} g. Weigh both again without "
                "their cups, and correct the one that is wrong."
            )


def weigh_plate(records: Records, lot: str, plate: int, mass: str | float, reason: str = "") -> Lot:
    """Record the mass of one plate's seeds, in their hulls. A second weighing of it needs a `reason`."""
    reason = clean_reason(reason)
    with about("mass_g"):
        mass_g = clean_detail("mass_g", mass)
    with records.db.write() as session:
        found = unfrozen_lot(session, lot)
        seeds = session.scalar(select(Tray.seeds).where(queries.counted_trays(found), Tray.number == plate))
        if seeds is None or seeds < LEAST_SEEDS:
            raise LotError(
                f"Lot {found.name} has no plate {plate} of {LEAST_SEEDS} seeds or more. Weigh another.",
                field="plate",
            )
        portion = Portion(plate, mass_g, seeds)
        others = [each for each in found.portions if each.plate != plate]
        with about("mass_g"):
            _require_likely(found, portion, others)
        if len(others) < len(found.portions) and not reason:
            raise ReasonNeeded(
                f"Plate {plate} is weighed, so a new mass needs a reason, which the report prints."
            )
        if found.tsw_g and not found.portions:
            reason = reason or "A weighed plate takes the place of the weight that was entered."
        before = found.tsw_g
        set_portions(found, [*others, portion])
        weighed = {"plate": plate, "plate_g": mass_g, "read_from": balance_of(mass)}
        records.log(
            session,
            "changed lot",
            found.name,
            changes={"tsw_g": [before, found.tsw_g]},
            reason=reason,
            **weighed,
        )
    return found


def describe_portions(lot: Lot) -> str:
    """Say what a lot's weighed plates held."""
    return "; ".join(
        f"plate {each.plate}, {each.seeds:,} seeds of {each.mass_g:g} g" for each in lot.portions
    )
