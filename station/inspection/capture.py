"""Taking a lot's plates from the rig, one at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto

from sqlalchemy import select

from db.queries import counted_trays
from db.tables import Tray
from station.core.arrays import Frame
from station.core.errors import HolderError, PictureError, UnusableFile
from station.core.kernels import Kernels
from station.inspection.actions import Action
from station.inspection.certification.verdict import LotStatus, lot_status
from station.inspection.lots.methods import method_of
from station.inspection.lots.register import find_lot
from station.inspection.lots.unused_files import file_sha256, source_of
from station.inspection.lots.voiding import void_tray
from station.inspection.records.store import LotError, Records
from station.inspection.review import decisions, picking
from station.inspection.rig.calibration import CalibrationError
from station.inspection.rig.checks import todays_check
from station.inspection.rig.instrument import VIEW_PX, Exposure, NoPictureYet, say_nothing
from station.inspection.rig.mat_prints import has_measured_mat
from station.inspection.rig.optics import thumbnail
from station.inspection.rig.stillness import Stillness
from station.inspection.screening.admission import RepeatedTray
from station.inspection.screening.examining import Offer
from station.inspection.screening.intake import REFUSALS, Intake
from station.inspection.workstation import Workstation


class TrayNotDone(LotError):
    """The plate under the camera still holds a suspect, which would be lost if it were emptied."""


class NothingThere(PictureError):
    """The picture shows no seed."""


class Reminder(Enum):
    """The station lacks one of the things that a pass will need."""

    NO_MODEL = auto()
    NOT_CALIBRATED = auto()
    NO_CHECK = auto()
    FAILED_CHECK = auto()


@dataclass(frozen=True)
class StoredTray:
    """This plate is safely stored."""

    tray: Tray
    kernels: Kernels


@dataclass(frozen=True)
class CaptureState:
    """`suspects` are those of the last plate, decided or not."""

    status: LotStatus
    tray: Tray | None
    suspects: list[decisions.Suspect]
    reminders: list[Reminder]

    @property
    def waiting(self) -> list[decisions.Suspect]:
        """List the last plate's suspects that are neither decided nor set aside."""
        return [each for each in self.suspects if not (each.decision or each.aside_number)]


@dataclass(frozen=True)
class LiveView:
    """`changed` tells whether the `view` differs from the last plate. `due` asks for a take."""

    view: Frame | None
    changed: bool
    due: bool
    files_waiting: int = 0


class LotCapture:
    """A capture takes one lot's plates from a station's rig."""

    def __init__(self, station: Workstation, lot: str) -> None:
        self._station, self.lot = station, lot
        self._stillness = Stillness()
        self._lock = threading.RLock()
        self._repeat: Offer | None = None
        # Whether the ground has been seen bare since the last picture of poured seeds.
        self._cleared = True

    @property
    def _records(self) -> Records:
        return self._station.records

    def last_tray(self) -> Tray | None:
        """Give the last plate that this station stored in the lot and did not make void."""
        with self._records.db.read() as session:
            ours = counted_trays(find_lot(session, self.lot)), Tray.station == self._records.lab.station_name
            return session.scalar(select(Tray).where(*ours).order_by(Tray.number.desc()).limit(1))

    def waiting(self) -> list[decisions.Suspect]:
        """List the suspects of the last plate that are neither decided nor set aside."""
        tray = self.last_tray()
        return (
            decisions.queue(self._records, self.lot, tray.number, set_aside=False)
            if tray and tray.waiting
            else []
        )

    def state(self) -> CaptureState:
        """Read the lot's counts, its last plate, and what the station still lacks."""
        station, tray = self._station, self.last_tray()
        rig = station.rig if station.has_rig else None
        check = todays_check(self._records, rig.camera.simulated if rig and rig.camera.live else None)
        status = lot_status(self._records, self.lot)
        # Before its first picture, a lab that has measured a mat may well need no rig.
        needs_rig = not (tray.mat if tray else has_measured_mat(self._records))
        reminders = {
            Reminder.NO_MODEL: method_of(status.lot).in_hull and not station.settings.model,
            Reminder.NOT_CALIBRATED: needs_rig and rig and rig.connected and not rig.calibration,
            Reminder.FAILED_CHECK if check else Reminder.NO_CHECK: needs_rig and not (check and check.passed),
        }
        return CaptureState(
            status,
            tray,
            picking.on_tray(self._records, tray) if tray else [],
            [reminder for reminder, due in reminders.items() if due],
        )

    def glance(self) -> LiveView:
        """Look through the camera, and tell whether a plate is due to be taken."""
        rig, automatic = self._station.rig, self._station.settings.auto_capture
        if not rig.camera.live:
            files = rig.count_waiting()
            return LiveView(None, False, automatic and files > 0 and not self.waiting(), files)
        with self._lock:
            if automatic and not self.waiting():
                self._lay_next_tray()
            frame = rig.look()
            view = thumbnail(frame.pixels, VIEW_PX)
            settled = self._stillness.settled(thumbnail(view), frame.exposed_at)
            return LiveView(view, self._stillness.changed, automatic and settled and not self.waiting())

    def take(self, ask: Callable[[str], object] = say_nothing, automatic: bool = False) -> StoredTray:
        """Photograph, screen and store the plate under the camera."""
        with self._lock:
            station, rig = self._station, self._station.rig
            intake = station.intake(self.lot)
            if waiting := self.waiting():
                raise TrayNotDone(
                    f"Plate {waiting[0].tray} is not done: decide or set aside "
                    f"{', '.join(suspect.place for suspect in waiting)} before you empty it."
                )
            self._lay_next_tray()
            self._repeat = None
            self._stillness.forget()
            with station.taking(), self._exposing(intake, ask) as exposure:
                self._stillness.forget(thumbnail(exposure.view))
                model = intake.screen.model
                if model and model.manifest.length_unit == "mm" and not exposure.scale:
                    raise CalibrationError(
                        "The model takes sizes in mm, and the rig has no scale. Calibrate it.",
                        Action.CALIBRATE,
                    )
                simulated = exposure.raw.simulated
                offer = Offer(
                    exposure.pixels, simulated, exposure.scale, exposure.mat, exposure.outline, rig.file
                )
                kernels = rig.examine(exposure, lambda: intake.examiner.measure(offer))
                if not len(kernels):
                    self._cleared = True
                    raise NothingThere(
                        "No seed is in the picture, so nothing was stored. Lay the next plate."
                    )
                if automatic and rig.camera.live:
                    self._require_whole_new_tray(kernels)
                try:
                    return self._store(intake, offer, kernels)
                except RepeatedTray:
                    self._repeat = offer
                    raise

    def take_by_itself(self, ask: Callable[[str], object] = say_nothing) -> StoredTray | None:
        """Take a plate, with no complaint about the bare ground between two plates."""
        live = self._station.rig.camera.live
        with suppress(NoPictureYet, *((NothingThere, HolderError) if live else ())):
            return self.take(ask, automatic=True)
        return None

    @property
    def has_repeat(self) -> bool:
        """Tell whether the last plate was refused as a repeat."""
        return self._repeat is not None

    def count_repeat(self) -> StoredTray:
        """Store the plate that was last refused as a repeat: the operator knows that its seeds are new."""
        with self._lock:
            if self._repeat is None:
                raise LotError("No plate was refused as a repeat. Take the plate again.")
            # It is measured again, as the model may have been changed since.
            intake = self._station.intake(self.lot)
            taken = self._store(
                intake, self._repeat, intake.examiner.measure(self._repeat), allow_repeat=True
            )
            self._repeat = None
            return taken

    def void(self, number: int, reason: str = "") -> Tray:
        """Make a plate void, so that its seeds can be taken again."""
        with self._lock:
            tray = void_tray(self._records, self.lot, number, reason)
            # Its seeds are still to be counted, so a stand-in camera shows them again.
            self._station.tray_used, self._cleared = False, True
            return tray

    @contextmanager
    def _exposing(self, intake: Intake, ask: Callable[[str], object]) -> Iterator[Exposure]:
        """A watched folder's file is accounted for. A plate that a live camera refuses still lies there."""
        rig = self._station.rig
        try:
            exposure = rig.expose(ask)
            if rig.file:
                intake.offer({source_of(rig.file): file_sha256(rig.file)})
            yield exposure
        except REFUSALS as error:
            if file := error.path if isinstance(error, UnusableFile) else rig.file:
                intake.offer({source_of(file): file_sha256(file)})
                intake.refuse(source_of(file), error)
            raise

    def _store(
        self, intake: Intake, offer: Offer, kernels: Kernels, allow_repeat: bool = False
    ) -> StoredTray:
        tray = intake.take_plate(intake.examiner.examine(offer, kernels), allow_repeat)
        self._station.tray_used, self._cleared = True, False
        return StoredTray(tray, kernels)

    def _lay_next_tray(self) -> None:
        self._cleared |= self._station.lay_next_tray()

    def _require_whole_new_tray(self, kernels: Kernels) -> None:
        """A pause while filling looks just like a finished plate, and its seeds would then count twice."""
        tray = kernels.tray
        if tray and tray.empty_wells:
            raise PictureError(
                f"Not taken, as {len(tray.empty_wells)} of the wells are empty. Fill them, or take it by key."
            )
        if not tray and not self._cleared:
            raise PictureError(
                "Not taken, as the last seeds were not cleared away. Clear them, or take by key."
            )
