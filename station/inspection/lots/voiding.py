"""Taking a plate out of its lot's counts. A void plate stays on file."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from db import queries
from db.tables import AuditEntry, Lot, Tray
from station.inspection.lots.details import clean_reason
from station.inspection.lots.portions import set_portions
from station.inspection.lots.register import unfrozen_lot
from station.inspection.records.store import LotError, ReasonNeeded, Records


def parse_tray_numbers(text: str) -> list[int]:
    """Read numbers and ranges, such as `12, 40-45`."""
    numbers: list[int] = []
    for part in text.replace(",", " ").split() or [""]:
        ends = re.fullmatch(r"(\d{1,6})(?:[-–](\d{1,6}))?", part)
        if not ends or int(ends[1]) > int(ends[2] or ends[1]):
            raise LotError(f"'{part}' is not a plate's number or a range such as 40-45.")
        numbers += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    return list(dict.fromkeys(numbers))


def count_finds(tray: Tray) -> int:
    """Count what an analyst has confirmed on a plate, of any category that a factor counts."""
    return tray.confirmed + sum(tray.found.values())


def count_open_suspects(tray: Tray) -> int:
    """Count a plate's undecided suspects and unpeeled dishes. A spot check is no suspicion."""
    return tray.waiting - (tray.spot_checks - tray.spots_decided) + tray.open_dishes


def needs_reason(tray: Tray) -> bool:
    """Tell whether making a plate void would take a find or a suspect out of the counts."""
    return bool(count_finds(tray) or count_open_suspects(tray))


def retakes_due(session: Session, lots: Sequence[Lot]) -> Counter[str]:
    """Count, by lot name, the plates made void with finds or suspects that no later plate makes up for."""
    voids = AuditEntry.action == "voided tray"
    with_voids = select(AuditEntry.lot).where(voids, AuditEntry.lot.in_([lot.name for lot in lots]))
    steps = select(AuditEntry.lot, voids, AuditEntry.details).where(
        AuditEntry.lot.in_(with_voids), voids | (AuditEntry.action == "stored tray")
    )
    due: Counter[str] = Counter()
    for lot, is_void, details in session.execute(steps.order_by(AuditEntry.id)):
        if is_void:
            due[lot] += bool(details.get("confirmed") or details.get("undecided"))
        elif due[lot]:
            due[lot] -= 1
    return due


def void_trays(records: Records, lot: str, numbers: Sequence[int | None], reason: str = "") -> list[Tray]:
    """Make all of the plates void, or none. A number of None is the last that this station stored."""
    reason = clean_reason(reason)
    voided = []
    with records.db.write() as session:
        found = unfrozen_lot(session, lot)
        for number in numbers:
            which = Tray.station == records.lab.station_name if number is None else Tray.number == number
            tray = session.scalar(
                select(Tray).where(queries.counted_trays(found), which).order_by(Tray.number.desc()).limit(1)
            )
            if tray is None:
                raise LotError(
                    f"Lot {found.name} has no plate {f'{number} ' if number else ''}to make void.",
                    field="trays",
                )
            finds, suspects = count_finds(tray), count_open_suspects(tray)
            if needs_reason(tray) and not reason:
                held = "a confirmed find" if finds else "a suspect that is not decided"
                raise ReasonNeeded(
                    f"Plate {tray.number} holds {held}, so making it void needs a reason, "
                    "which the report prints."
                )
            tray.void_reason = reason
            queries.count_out(session, found, tray)
            if any(each.plate == tray.number for each in found.portions):
                set_portions(found, [each for each in found.portions if each.plate != tray.number])
            held_then = {"confirmed": finds, "undecided": suspects}
            records.log(session, "voided tray", found.name, tray=tray.number, **held_then, reason=reason)
            voided.append(tray)
    return voided


def void_tray(records: Records, lot: str, number: int | None = None, reason: str = "") -> Tray:
    """Make one plate void; with no number, the last that this station stored."""
    return void_trays(records, lot, [number], reason)[0]
