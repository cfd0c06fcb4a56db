"""Screening a picture, and storing it as a tray of a lot: whole or not at all."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from db import queries
from db.audit import sha256_of
from db.tables import FeatureSet, Kernel, Lot, Tray
from station.core.arrays import Array, Bools, Floats, Frame
from station.core.errors import PictureError
from station.core.kernels import Kernels
from station.core.measuring import measure
from station.core.model import Model
from station.core.pictures import to_uint8
from station.inspection import crops
from station.inspection.checks import latest_check
from station.inspection.grid import grid_place
from station.inspection.lots import unfrozen_lot
from station.inspection.records import LotError, Records
from station.inspection.repeats import FEW_SEEDS, LIKENESS, find_repeat
from station.inspection.stored_models import keep_model
from station.inspection.verdict import misfit
from station.inspection.voiding import list_trays, void_tray

__all__ = ["MixedSeeds", "Packed", "RepeatedTray", "Screened", "Screener", "Tray", "list_trays", "void_tray"]


class MixedSeeds(LotError):
    """Simulated and real seeds never share a lot."""


class RepeatedTray(LotError):
    """These seeds are in the lot already, as tray `number`."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


@dataclass(frozen=True)
class Screened:
    """A picture, measured and judged but not yet stored. Each list has an entry per kernel."""

    frame: Frame
    kernels: Kernels
    mm_per_px: float | None
    places: list[str]
    labels: list[str | None]
    probabilities: list[float | None]
    oddness: list[float | None]
    reviews: list[str | None]
    source: str
    sha256: str

    @property
    def to_review(self) -> Bools:
        """Flags, unreadable objects and spot checks alike: the analyst must not tell them apart."""
        return np.array([review is not None for review in self.reviews], bool)


@dataclass(frozen=True)
class Packed:
    """What is stored of a screened picture. Making it takes the time, and any thread can."""

    tray: dict[str, Any]
    kernels: list[dict[str, Any]]
    likeness: Floats
    feature_set: tuple[tuple[str, ...], tuple[str, ...]]
    simulated: bool
    overview_jpeg: bytes
    crops_zip: bytes


def _where(wanted: Bools, values: Any) -> list[Any]:
    return [value if keep else None for keep, value in zip(wanted, np.asarray(values).tolist(), strict=True)]


class Screener:
    """Takes pictures into one lot, with one model and holder."""

    def __init__(
        self,
        records: Records,
        lot: str,
        model: Model | None = None,
        holder: Any = None,
        mm_per_px: float | None = None,
        setup: Mapping[str, str] | None = None,
    ) -> None:
        self.records, self.model, self.holder, self.mm_per_px = records, model, holder, mm_per_px
        self.setup = ({"holder": holder.name} if hasattr(holder, "name") else {}) | dict(setup or {})
        with records.db.read() as session:
            self.lot = self._weighed_lot(session, lot)
        self._model_id: int | None = None

    @staticmethod
    def _weighed_lot(session: Session, name: str) -> Lot:
        lot = unfrozen_lot(session, name)
        if lot.mass_g is None:
            raise LotError(
                f"Lot {lot.name} has no mass. Weigh the sample and enter its mass before screening."
            )
        return lot

    def screen(
        self,
        frame: Array,
        outline_frame: Array | None = None,
        simulated: bool = False,
        *,
        mm_per_px: float | None = None,
        source: str = "",
        sha256: str = "",
    ) -> Screened:
        """Nothing is written. `mm_per_px` is the picture's own scale, used if the rig has none."""
        frame = to_uint8(frame)
        scale = self.mm_per_px or mm_per_px
        options = {
            "holder": self.holder,
            "mm_per_px": scale,
            "outline_frame": outline_frame,
            "simulated": simulated,
        }
        if self.model:
            kernels = self.model.measure(frame, **options)
        else:
            kernels = measure(frame, features="rgb" if frame.ndim == 3 else "mono", **options)
        count, readable = len(kernels), kernels.readable
        labels: list[Any] = [None] * count
        probabilities, oddness, flagged = labels, labels, np.zeros(count, bool)
        if self.model and count:
            prediction = self.model.predict(kernels)
            labels, probabilities = (
                _where(readable, prediction.labels),
                _where(readable, prediction.suspicion),
            )
            flagged = prediction.flagged
        spot_checks = np.random.default_rng().random(count) < self.records.lab.spot_check_share
        reviews = np.select([~readable, flagged, spot_checks], ["unreadable", "flag", "spot_check"], "")
        height_px, width_px = frame.shape[:2]
        return Screened(
            frame,
            kernels,
            mm_per_px=kernels.tray.mm_per_px if kernels.tray and not self.mm_per_px else scale,
            places=[
                f"well {well}" if well else grid_place(x, y, width_px, height_px)
                for well, (x, y) in zip(kernels.wells.tolist(), kernels.centroids.tolist(), strict=True)
            ],
            labels=labels,
            probabilities=probabilities,
            oddness=oddness,
            reviews=[review or None for review in reviews.tolist()],
            source=source,
            sha256=sha256,
        )

    def pack(self, screened: Screened) -> Packed:
        frame, kernels = screened.frame, screened.kernels
        if not len(kernels):
            raise PictureError(
                "No seed is in the picture, so nothing was stored. Check the tray and the lights."
            )
        crops_zip, colours = crops.pack_crops(frame, kernels)
        columns: dict[str, Any] = {
            "number": range(1, len(kernels) + 1),
            "place": screened.places,
            "status": [str(status) for status in kernels.status],
            "seeds": kernels.seed_counts.tolist(),
            **dict(zip(("x", "y"), kernels.centroids.T.tolist(), strict=True)),
            **dict(zip(("left", "top", "width", "height"), kernels.boxes.T.tolist(), strict=True)),
            "area_px": kernels.areas_px.tolist(),
            "length_px": kernels.lengths_px.tolist(),
            "width_px": kernels.widths_px.tolist(),
            **dict(zip(("red", "green", "blue"), colours.T.tolist(), strict=True)),
            "label": screened.labels,
            "probability": screened.probabilities,
            "oddness": screened.oddness,
            "review": screened.reviews,
            "features": [row.tobytes() for row in kernels.features.astype("<f4")],
        }
        empty_wells = kernels.tray.empty_wells if kernels.tray else ()
        notes = [
            f"Empty wells: {', '.join(map(str, empty_wells))}." if empty_wells else "",
            misfit(screened.labels.count("unknown"), int(kernels.seed_counts.sum())),
        ]
        tray = {
            "mode": "tray" if kernels.tray else "bulk",
            "fragments": kernels.fragments,
            "source": screened.source,
            # Every fourth row tells a camera's frames apart, in a quarter of the time.
            "sha256": screened.sha256 or hashlib.sha256(frame[::4].tobytes()).hexdigest(),
            "setup": self.setup,
            "notes": [note for note in notes if note],
            "height_px": frame.shape[0],
            "width_px": frame.shape[1],
            "mm_per_px": screened.mm_per_px,
            "seed_area_px": float(kernels.areas_px.sum()),
        }
        return Packed(
            tray,
            [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
            np.array([columns[name] for name in LIKENESS], float).T,
            (kernels.names, kernels.units),
            kernels.simulated,
            crops.overview_jpeg(frame, len(kernels)),
            crops_zip,
        )

    def _admit(self, session: Session, packed: Packed, allow_repeat: bool) -> Lot:
        lot = self._weighed_lot(session, self.lot.name)
        if lot.trays and lot.simulated != packed.simulated:
            held, offered = ("simulated", "real") if lot.simulated else ("real", "simulated")
            raise MixedSeeds(
                f"Lot {lot.name} holds {held} seeds, and this picture is {offered}. Start another lot."
            )
        from_file = bool(packed.tray["source"])
        same = select(Tray).filter_by(lot_id=lot.id, sha256=packed.tray["sha256"])
        for tray in session.scalars(same):
            if tray.void_reason is None and (from_file or not allow_repeat):
                raise RepeatedTray(
                    f"This picture is tray {tray.number} already, and counts once.", tray.number
                )
            if from_file and not allow_repeat:
                raise RepeatedTray(f"This picture was made void as tray {tray.number}.", tray.number)
        return lot

    def store(self, screened: Screened | Packed, allow_repeat: bool = False) -> Tray:
        """Once this returns, the tray survives a crash or a power cut."""
        packed = screened if isinstance(screened, Packed) else self.pack(screened)
        records = self.records
        with records.db.read() as session:
            lot = self._admit(session, packed, allow_repeat)
            # Files of one or two seeds, each centred in its frame, look too much alike to compare.
            comparable = not packed.tray["source"] or len(packed.kernels) >= FEW_SEEDS
            if comparable and not allow_repeat and (number := find_repeat(session, lot, packed.likeness)):
                raise RepeatedTray(f"These are the seeds of tray {number} again, and count once.", number)
        if self.model and self._model_id is None:
            self._model_id = keep_model(records, self.model)
        picture_file = records.files.put(f"pictures/{lot.id}", ".jpg", packed.overview_jpeg)
        crops_file = records.files.put(f"pictures/{lot.id}", ".zip", packed.crops_zip)
        with records.db.write() as session:
            lot = self._admit(session, packed, allow_repeat)
            check = latest_check(records, session, packed.simulated)
            tray = Tray(
                **packed.tray,
                lot_id=lot.id,
                number=1 + (session.scalar(select(func.max(Tray.number)).filter_by(lot_id=lot.id)) or 0),
                station=records.lab.station_name,
                day=date.today(),
                person=records.person,
                model_id=self._model_id,
                check_id=check.id if check else None,
                feature_set_id=_feature_set_id(session, *packed.feature_set),
                picture_file=picture_file,
                crops_file=crops_file,
            )
            session.add(tray)
            session.flush()
            session.connection().execute(insert(Kernel).values(tray_id=tray.id), packed.kernels)
            lot.simulated, lot.fixed_mass_g = packed.simulated, lot.fixed_mass_g or lot.mass_g
            queries.count_in(session, lot, tray)
            records.log(
                session, "stored tray", lot.name, tray=tray.number, seeds=tray.seeds, crops=crops_file
            )
        return tray


def _feature_set_id(session: Session, names: tuple[str, ...], units: tuple[str, ...]) -> int:
    sha256 = sha256_of([names, units])
    if found := session.scalar(select(FeatureSet.id).filter_by(sha256=sha256)):
        return found
    added = FeatureSet(sha256=sha256, names=list(names), units=list(units))
    session.add(added)
    session.flush()
    return added.id
