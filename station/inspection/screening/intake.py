"""The one way into a lot, for commands, the terminal and the page alike."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from db import queries
from db.audit import sha256_of
from db.codes import ReviewReason
from db.tables import Kernel, Lot, StoredFeatureSet, Tray
from station.core.errors import NotAPictureError, PictureError
from station.core.models.model import Model
from station.core.models.scores import UNKNOWN
from station.core.segmentation.holder import HolderShape
from station.inspection.lots.factors import counted_categories
from station.inspection.lots.methods import method_of
from station.inspection.lots.outlook import misfit_warning
from station.inspection.lots.purity import purity_seeds
from station.inspection.lots.register import unfrozen_lot
from station.inspection.lots.unused_files import close_files, offer_files, refuse_file
from station.inspection.records.store import LotError, Records
from station.inspection.records.stored_models import keep_model
from station.inspection.rig.calibration import newest_calibration_name
from station.inspection.rig.checks import check_for
from station.inspection.rig.mat_prints import print_in_use
from station.inspection.screening import admission
from station.inspection.screening.examining import Examiner, Plate
from station.inspection.screening.impurities import mark_impurities
from station.inspection.screening.judging import LotFit
from station.inspection.screening.repeats import RepeatFinder
from station.inspection.screening.screens.choosing import screen_for
from station.inspection.screening.screens.contract import Scores
from station.inspection.screening.validated_range import ValidationKey, covering_anchor, holding_validations

# These are the faults of one picture. Any other error stops the work, and leaves the offered files open.
REFUSALS = (PictureError, admission.CountedAlready, admission.MixedSeeds)
# Any other refused picture may show a part of the sample, even one that another lot took first.
_ADDS_NOTHING = (NotAPictureError, admission.RepeatedTray, admission.MixedSeeds)
_OVERRIDDEN = "The guard against counting seeds twice was overridden."
_UNJUDGED = {"flagged": False, "label": None, "probability": None, "oddness": None}


class Intake:
    """It takes plates into one lot, with the `model` named for it or else the station's `usual_model`.

    `setup` is what the report says of the rig. What the intake `before` it has read is not read again.
    """

    def __init__(
        self,
        records: Records,
        lot: str,
        model: Model | None = None,
        holder: HolderShape | None = None,
        mm_per_px: float | None = None,
        setup: Mapping[str, str] | None = None,
        *,
        usual_model: Model | None = None,
        before: "Intake | None" = None,
    ) -> None:
        with records.db.read() as session:
            self.records, self.lot = records, weighed_lot(session, lot)
        self.screen = screen_for(self.lot, model, usual_model)
        named = {"holder": holder.name} if holder and hasattr(holder, "name") else {}
        self.examiner = Examiner(self.screen, holder, mm_per_px, {**named, **(setup or {})})
        kept = before if before and before.lot.id == self.lot.id else None
        self._fit: LotFit = kept._fit if kept else LotFit()
        self._repeats: RepeatFinder = kept._repeats if kept else RepeatFinder()

    def offer(self, hashes: Mapping[str, str]) -> None:
        """Record files, given as hashes by source. Each holds back the pass until it is taken or refused."""
        offer_files(self.records, self.lot.name, hashes)

    def refuse(self, source: str, fault: Exception, jpeg: bytes = b"") -> None:
        """Give up an offered file. It goes on holding back the pass unless it adds nothing to the sample."""
        refuse_file(self.records, self.lot.name, source, fault, not isinstance(fault, _ADDS_NOTHING), jpeg)

    def take_plate(self, plate: Plate, allow_repeat: bool = False, offered_as: str = "") -> Tray:
        """Judge and store a plate that `examiner` made. Once this returns, it survives a power cut."""
        records, screen, facts = self.records, self.screen, plate.facts
        admission.refuse_review_picture(Path(facts.source))
        model_id = keep_model(records, screen.model) if screen.model else None
        with records.db.read() as session:
            lot, repeated = self._admit(session, plate, allow_repeat)
            mat_print_id = print_in_use(session, facts.mat)
            key = ValidationKey.of(lot, screen.name, model_id, facts.mode)._replace(simulated=plate.simulated)
            validations = holding_validations(session)[key]
            compared_to_id = session.scalar(select(func.max(Tray.id))) or 0
        admission.require_validated(validations, plate, records.lab)
        screen = screen.anchored(covering_anchor(validations, plate.imaging, records.lab))
        scores = self._fit.judge(records, lot, screen, (facts.sha256, plate.imaging.mm_per_px), plate.seeds)
        kernels = _rows(plate, scores, records.lab.spot_check_share)
        if lot.seeds < purity_seeds(lot):
            mark_impurities(kernels)
        imaging = replace(plate.imaging, calibration=newest_calibration_name(records.home))
        picture_file = records.files.put(f"pictures/{lot.id}", ".jpg", plate.overview_jpeg)
        crops_file = records.files.put(f"pictures/{lot.id}", ".zip", plate.crops_zip)
        with records.db.write() as session:
            # Another run may have stored the same seeds meanwhile.
            lot, repeated_since = self._admit(session, plate, allow_repeat, compared_to_id)
            check = check_for(records, session, None if facts.mat else imaging, plate.simulated)
            tray = Tray(
                **vars(facts),
                **vars(imaging),
                fingerprint=plate.likeness.stored,
                lot_id=lot.id,
                number=1 + (session.scalar(select(func.max(Tray.number)).filter_by(lot_id=lot.id)) or 0),
                station=records.lab.station_name,
                day=date.today(),
                person=records.person,
                screen=screen.name,
                model_id=model_id,
                check_id=check.id if check else None,
                mat_print_id=mat_print_id,
                feature_set_id=_feature_set_id(session, plate.seeds.names, plate.units),
                picture_file=picture_file,
                crops_file=crops_file,
            )
            note_scores(tray, scores, sum(row["seeds"] for row in kernels))
            session.add(tray)
            session.flush()
            session.connection().execute(insert(Kernel).values(tray_id=tray.id), kernels)
            lot.simulated, lot.fixed_mass_g = plate.simulated, lot.fixed_mass_g or lot.mass_g
            queries.count_in(session, lot, tray)
            records.log(
                session, "stored tray", lot.name, tray=tray.number, seeds=tray.seeds, crops=crops_file
            )
            if earlier := repeated or repeated_since:
                records.log(
                    session, "counted repeat", lot.name, tray=tray.number, like=earlier, reason=_OVERRIDDEN
                )
            if facts.source:
                close_files(records, session, lot, tray, offered_as or facts.source)
        return tray

    def _admit(
        self, session: Session, plate: Plate, allow_repeat: bool, after_id: int = 0
    ) -> tuple[Lot, int | None]:
        """Refuse a plate that the lot may not hold. Seeds are sought in the plates above `after_id`.

        Beside the lot, give the number of the plate that it repeats, if only `allow_repeat` lets it in.
        """
        lot = weighed_lot(session, self.lot.name)
        if method_of(lot) != method_of(self.lot) or counted_categories(lot) - counted_categories(self.lot):
            raise LotError(f"The tests of lot {lot.name} were changed meanwhile. Screen the picture again.")
        admission.require_own_card(lot, plate)
        admission.require_same_kind(lot, plate)
        same = self._repeats.find(session, lot, plate.likeness, bool(plate.facts.source), after_id)
        same += session.scalars(select(Tray).filter_by(sha256=plate.facts.sha256, void_reason=None))

        def require_new(allowing: bool) -> None:
            admission.require_new_picture(session, lot, plate, allowing)
            admission.require_new_seeds(session, lot, same, allowing)

        try:
            require_new(allowing=False)
        except admission.RepeatedTray as repeat:
            if not allow_repeat:
                raise
            require_new(allowing=True)
            return lot, repeat.number
        return lot, None


def note_scores(tray: Tray, scores: Scores, seeds: int) -> None:
    """Keep with a plate of so many `seeds` what its screen says of it as a whole."""
    tray.catch = scores.catch
    if scores.variety:
        tray.setup = {**tray.setup, "off-types of": scores.variety}
    if misfit := misfit_warning(0 if scores.label is None else int(np.sum(scores.label == UNKNOWN)), seeds):
        tray.notes = [*tray.notes, misfit]


def _rows(plate: Plate, scores: Scores, spot_check_share: float) -> list[dict[str, Any]]:
    # The picture's hash draws the spot checks, so they too are the same by every route.
    chances = np.random.default_rng(int(plate.facts.sha256 or "0", 16)).random(len(plate.kernels))
    drawn = (chances < spot_check_share).tolist()
    judged = dict(zip(plate.legible, scores.rows(), strict=True))
    return [
        row
        | _UNJUDGED
        | judged.get(index, {})
        | {"drawn_for": ReviewReason.SPOT_CHECK if drawn[index] and row["status"] == "ok" else None}
        for index, row in enumerate(plate.kernels)
    ]


def weighed_lot(session: Session, name: str) -> Lot:
    """Find a lot that is ready to take plates."""
    lot = unfrozen_lot(session, name)
    if lot.mass_g is None:
        raise LotError(f"Lot {lot.name} has no mass. Weigh the sample and enter its mass before screening.")
    return lot


def _feature_set_id(session: Session, names: tuple[str, ...], units: tuple[str, ...]) -> int:
    sha256 = sha256_of([names, units])
    if found := session.scalar(select(StoredFeatureSet.id).filter_by(sha256=sha256)):
        return found
    added = StoredFeatureSet(sha256=sha256, names=list(names), units=list(units))
    session.add(added)
    session.flush()
    return added.id
