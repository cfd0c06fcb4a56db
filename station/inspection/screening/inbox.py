"""Pictures of loose seeds that are sent in one at a time, as from a phone."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from db.tables import Tray
from station.core.errors import NO_MAT, ModelError, MonoPictureError
from station.core.io.pictures import on_mat, read_picture
from station.core.models.file import read_model_file
from station.core.models.model import Model, UnscaledPictureError, load_model
from station.inspection.lots.details import clean_text
from station.inspection.lots.unused_files import file_sha256, offer_files
from station.inspection.records import crops
from station.inspection.records.store import Records
from station.inspection.rig.settings import load_rig_settings
from station.inspection.screening.examining import Offer
from station.inspection.screening.intake import REFUSALS, Intake, weighed_lot

# Their own remedies are options of the commands, which someone who sends a picture has not.
_FOR_A_SENDER: dict[type[Exception], str] = {
    UnscaledPictureError: NO_MAT,
    MonoPictureError: "The picture has no colour, and the library needs it. Take a plain colour photo.",
}


def _clean_name(name: str) -> str:
    return clean_text(name, "The picture's name") or "picture"


def expect(records: Records, lot: str, names: Sequence[str]) -> list[str]:
    """Record pictures before their first byte, and give the source by which each is then known."""
    with records.db.read() as session:
        weighed_lot(session, lot)
    # Some phones give all their photos one name, so each is filed where no later one's name can close it.
    sources = [f"sent/{token_hex(4)}/{_clean_name(name)}" for name in names]
    offer_files(records, lot, dict.fromkeys(sources, ""))
    return sources


class Inbox:
    """It screens with `model`, or else with the one that the station has at the time."""

    def __init__(self, model: Model | None = None) -> None:
        self.model = model
        self._intake: Intake | None = None
        # Each picture takes all cores and much memory, so senders take turns.
        self._lock = threading.Lock()

    def _named(self, records: Records) -> Path | None:
        named = load_rig_settings(records.home).model
        return records.home / Path(named).expanduser() if named else None

    def model_for(self, records: Records) -> Model | None:
        """Give the model with which the next picture would be screened."""
        path = self._named(records)
        return self.model or (load_model(path) if path else None)

    def sha256_for(self, records: Records) -> str | None:
        """Give that model's hash without loading it, or None if there is none that can be read."""
        with suppress(ModelError):
            path = self._named(records)
            manifest = self.model.manifest if self.model else path and read_model_file(path)[0]
            return manifest.sha256 if manifest else None
        return None

    def take(self, records: Records, lot: str, path: Path, name: str, expected_as: str = "") -> Tray:
        """Store the file at `path`, which its sender calls `name`, as the lot's next plate."""
        name, source = _clean_name(name), expected_as or expect(records, lot, [name])[0]
        with self._lock:
            self._intake = intake = Intake(
                records, lot, usual_model=self.model_for(records), before=self._intake
            )
            intake.offer({source: file_sha256(path)})
            picture = None
            try:
                picture = read_picture(path)
                plate = intake.examiner.examine(Offer.of(on_mat(picture), name))
                return intake.take_plate(plate, offered_as=source)
            except REFUSALS as error:
                fault = _FOR_A_SENDER.get(type(error), str(error))
                error.args = (f"{name}: {fault.removeprefix(f'{path}: ')}",)
                # The sender's file is gone after this, and they must see which plate it was.
                intake.refuse(source, error, crops.overview_jpeg(picture.frame, 0) if picture else b"")
                raise
