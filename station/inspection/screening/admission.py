"""The rules by which a picture is let into a lot, or refused."""

import re
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Lot, Tray, Validation
from station.core.errors import NotAPictureError
from station.inspection.records.lab import LabSettings
from station.inspection.records.store import LotError
from station.inspection.rig.optics import RefusedPicture
from station.inspection.screening.examining import Plate
from station.inspection.screening.validated_range import (
    describe_departure,
    meets_rules,
    tested_sensitivity,
)

_REVIEW_PICTURE = re.compile(r"\d+-\d+-(seed\.png|near\.jpg|whole\.jpg)")


class MixedSeeds(LotError):
    """Simulated and real seeds never share a lot."""


class CountedAlready(LotError):
    """These seeds count in some lot already."""


class RepeatedTray(CountedAlready):
    """These seeds are in the lot already, as plate `number`."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


def refuse_review_picture(path: Path) -> None:
    """Refuse a picture that the station drew for review, whose seeds are in a lot already."""
    if _REVIEW_PICTURE.fullmatch(path.name):
        raise NotAPictureError("it was drawn for review, and is not a plate.")


def require_own_card(lot: Lot, plate: Plate) -> None:
    """Refuse a picture that shows another lot's card."""
    if plate.card and plate.card.casefold() != lot.key:
        raise RefusedPicture(
            f"It shows the card of lot {plate.card}, and not of {lot.name}. Send it to that lot. "
            "If only the card is wrong, change it and take the plate again."
        )


def require_same_kind(lot: Lot, plate: Plate) -> None:
    """Refuse simulated seeds in a real lot, and real ones in a simulated lot."""
    if lot.trays and lot.simulated != plate.simulated:
        held, offered = ("simulated", "real") if lot.simulated else ("real", "simulated")
        raise MixedSeeds(
            f"Lot {lot.name} holds {held} seeds, and this picture is {offered}. Start another lot."
        )


def require_new_picture(session: Session, lot: Lot, plate: Plate, allow_repeat: bool) -> None:
    """Refuse the very picture that the lot holds, and a file that was made void in it."""
    from_file = bool(plate.facts.source)
    for tray in session.scalars(select(Tray).filter_by(lot_id=lot.id, sha256=plate.facts.sha256)):
        if tray.void_reason is None and (from_file or not allow_repeat):
            raise RepeatedTray(f"This picture is plate {tray.number} already, and counts once.", tray.number)
        if from_file and not allow_repeat:
            raise RepeatedTray(f"This picture was made void as plate {tray.number}.", tray.number)


def require_new_seeds(session: Session, lot: Lot, same: Sequence[Tray], allow_repeat: bool) -> None:
    """Refuse the seeds of any of the `same` plates. Another lot's are never allowed."""
    if not allow_repeat and (own := next((tray for tray in same if tray.lot_id == lot.id), None)):
        raise RepeatedTray(
            f"These are the seeds of plate {own.number} again, and count once. "
            "If you have mended that plate, make it void and take it again.",
            own.number,
        )
    if other := next((tray for tray in same if tray.lot_id != lot.id), None):
        raise CountedAlready(
            f"These are the seeds of plate {other.number} of lot {session.get_one(Lot, other.lot_id).name}. "
            f"If they belong to lot {lot.name}, void that plate first, and then take this one again."
        )


def require_validated(validations: Sequence[Validation], plate: Plate, lab: LabSettings) -> None:
    """Refuse a picture unlike all that the screen was validated on. With no validation, any is taken."""
    good = [each for each in validations if each.trials and meets_rules(each, lab)]
    if good and tested_sensitivity(good, [plate.imaging], lab) is None:
        how, remedy = describe_departure(good[0], plate.imaging, lab)
        raise RefusedPicture(
            f"The picture is unlike those of the validation: {how}. {remedy} and take it again, "
            "or validate on known seeds photographed like these."
        )
