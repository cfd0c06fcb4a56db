"""Screening stored lots again: to see what another model makes of them, or to give a lot its first model."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db import queries
from db.codes import FLAGS, ScreenName
from db.tables import Kernel, Lot, Tray, Validation
from station.core import bran
from station.core.models.model import Model
from station.core.progress import OnProgress, no_progress
from station.inspection.lots.register import get_lot, unfrozen_lot
from station.inspection.records.store import Records
from station.inspection.records.stored_models import keep_model
from station.inspection.screening.intake import note_scores
from station.inspection.screening.judging import LotFit
from station.inspection.screening.screens.choosing import screen_for
from station.inspection.screening.screens.contract import Scores, Screen
from station.inspection.screening.stored_seeds import feature_names, stored_seeds
from station.inspection.screening.validated_range import covering_anchor

HEADER = ("lot", "tray", "object", "place", "was_flagged", "decision", "label", "probability", "flagged")
_TRAYS_AT_ONCE = 32

_log = logging.getLogger(__name__)


@dataclass
class RescreenTally:
    seeds: int = 0
    flagged: int = 0
    never_reviewed: int = 0
    confirmed: int = 0
    confirmed_flagged: int = 0

    def __str__(self) -> str:
        return (
            f"Of {self.seeds:,} whole seeds the model flags {self.flagged:,}, of which no analyst has seen "
            f"{self.never_reviewed:,}. It flags {self.confirmed_flagged:,} of {self.confirmed:,} confirmed."
        )


def _legible(screen: Screen) -> Any:
    return Kernel.status.in_([each.value for each in screen.legible])


def _judged(
    records: Records, lot: Lot, screen: Screen, trays: Sequence[Tray], on_progress: OnProgress
) -> Iterator[tuple[Tray, Scores]]:
    """Judge stored plates, each just as if it came now."""
    fit, model = LotFit(), screen.model
    names = feature_names(model) if model else bran.NAMES
    for start in range(0, len(trays), _TRAYS_AT_ONCE):
        on_progress(f"Screening {lot.name}", start, len(trays))
        some = trays[start : start + _TRAYS_AT_ONCE]
        for tray, _, seeds in stored_seeds(records, some, names, model, _legible(screen)):
            yield tray, fit.judge(records, lot, screen, (tray.sha256, tray.mm_per_px), seeds, tray.number)


def _counted(records: Records, lot: Lot) -> Sequence[Tray]:
    with records.db.read() as session:
        return session.scalars(select(Tray).where(queries.counted_trays(lot)).order_by(Tray.number)).all()


def _with_scores(
    session: Session, screen: Screen, tray: Tray, scores: Scores
) -> list[tuple[Kernel, dict[str, Any]]]:
    seeds = session.scalars(
        select(Kernel).where(Kernel.tray_id == tray.id, _legible(screen)).order_by(Kernel.number)
    )
    return list(zip(seeds, scores.rows(), strict=True))


def rescreen(
    records: Records, lot: Lot, model: Model, tally: RescreenTally, on_progress: OnProgress = no_progress
) -> Iterator[Sequence[object]]:
    """Give a row of `HEADER` for each whole seed, adding to `tally` as it goes. The records are only read."""
    screen = screen_for(lot, model)
    for tray, scores in _judged(records, lot, screen, _counted(records, lot), on_progress):
        with records.db.read() as session:
            seeds = _with_scores(session, screen, tray, scores)
        for seed, now in seeds:
            tally.seeds += 1
            tally.confirmed += seed.weedy_seeds
            if now["flagged"]:
                tally.flagged += 1
                tally.never_reviewed += seed.decision is None
                tally.confirmed_flagged += seed.weedy_seeds
            before = lot.name, tray.number, seed.number, seed.place, int(seed.review in FLAGS), seed.decision
            yield *before, now["label"], round(now["probability"], 6), int(now["flagged"])


def screen_again(records: Records, name: str, model: Model, on_progress: OnProgress = no_progress) -> int:
    """Screen from their stored pictures the plates of a lot that had no model, and give their number."""
    lot = get_lot(records, name)
    trays = [tray for tray in _counted(records, lot) if tray.screen is ScreenName.RANKING]
    return _record(records, lot, screen_for(lot, model), trays, on_progress) if trays else 0


def anchor_open_lots(records: Records, screen: Screen, validation: Validation) -> None:
    """Screen again by a new validation's anchor the plates of open lots that had none, if it covers them."""
    with records.db.read() as session:
        unanchored = select(Tray.lot_id).filter_by(screen=ScreenName.UNANCHORED, void_reason=None)
        open_lots = select(Lot).filter_by(report_number=None, simulated=validation.simulated)
        lots = session.scalars(open_lots.where(Lot.id.in_(unanchored))).all()
    for lot in lots:
        trays = [
            tray
            for tray in _counted(records, lot)
            if (tray.screen, tray.mode) == (ScreenName.UNANCHORED, validation.mode)
            and covering_anchor([validation], tray.imaging, records.lab)
        ]
        if trays:
            _log.info(f"Plates of lot {lot.name} screened again: {_record(records, lot, screen, trays):,}.")


def _record(
    records: Records, lot: Lot, screen: Screen, trays: Sequence[Tray], on_progress: OnProgress = no_progress
) -> int:
    """Put a screen's scores in the place of those that these plates have. No doubt or decision changes."""
    judged = {tray.id: scores for tray, scores in _judged(records, lot, screen, trays, on_progress)}
    model = screen.model
    model_id = keep_model(records, model) if model else None
    with records.db.write() as session:
        lot = unfrozen_lot(session, lot.name)
        still = queries.counted_trays(lot), Tray.screen == trays[0].screen, Tray.id.in_(judged)
        for tray in session.scalars(select(Tray).where(*still)).all():
            tray.screen, tray.model_id = screen.name, model_id
            note_scores(tray, judged[tray.id], tray.seeds)
            for seed, scores in _with_scores(session, screen, tray, judged[tray.id]):
                # A flag that an analyst has acted on stays, or the find would read as made by eye.
                scores["flagged"] |= seed.flagged and bool(seed.decision or seed.aside_number)
                for column, value in scores.items():
                    setattr(seed, column, value)
            queries.recount(session, lot, tray)
        queries.gather_conditions(session, lot)
        named = model.manifest.sha256 if model else screen.name
        records.log(session, "screened again", lot.name, trays=len(trays), model=named)
    return len(trays)
