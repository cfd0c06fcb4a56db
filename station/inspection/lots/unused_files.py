"""A picture file holds part of the sample, so it is open from its offer until it is accounted for."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from db.queries import OPEN_FILE
from db.tables import Lot, Tray, UnusedFile
from station.inspection.lots.details import clean_reason
from station.inspection.lots.register import find_lot, unfrozen_lot
from station.inspection.records.store import LotError, ReasonNeeded, Records


def file_sha256(path: Path) -> str:
    """Hash a file's content, or give an empty text if it cannot be read."""
    digest = hashlib.sha256()
    with suppress(OSError), path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
        return digest.hexdigest()
    return ""


def storable(text: object) -> str:
    """Give text that a database takes, which a file's name in another encoding is not."""
    return str(text).encode(errors="replace").decode()


def source_of(path: Path) -> str:
    """Give the name by which the records know a file."""
    return storable(path.absolute())


def _open_in(lot: Lot) -> Select[UnusedFile]:
    return select(UnusedFile).filter_by(lot_id=lot.id).where(OPEN_FILE).order_by(UnusedFile.id)


def open_files(records: Records, lot: str) -> Sequence[UnusedFile]:
    """List a lot's files that are neither stored, replaced nor waived, oldest first."""
    with records.db.read() as session:
        return session.scalars(_open_in(find_lot(session, lot))).all()


def offer_files(records: Records, lot: str, hashes: Mapping[str, str]) -> None:
    """Open files, given as hashes by source, before any is screened: a run may end at any moment."""
    with records.db.write() as session:
        found = unfrozen_lot(session, lot)
        known = {file.source: file for file in session.scalars(_open_in(found))}
        # The folder of a run that was cut off may have moved since.
        moved = {
            (Path(source).name, file.sha256): file
            for source, file in known.items()
            if file.pending and file.sha256 and source not in hashes
        }
        for source, sha256 in hashes.items():
            file = known.get(source) or moved.pop((Path(source).name, sha256), None)
            if file is None:
                session.add(UnusedFile(lot_id=found.id, source=source, sha256=sha256, pending=True))
            elif file.pending:
                file.source, file.sha256 = source, sha256
        if new := hashes.keys() - known.keys():
            records.log(session, "offered files", found.name, files=len(new), first=min(new))


def _open_file(session: Session, lot: Lot, source: str) -> UnusedFile:
    if file := session.scalar(_open_in(lot).filter_by(source=source)):
        return file
    raise LotError(
        f"{Path(source).name} has been stored or waived meanwhile. See the plates of lot {lot.name}."
    )


def open_file(records: Records, lot: str, source: str) -> UnusedFile:
    """Read one of a lot's open files."""
    with records.db.read() as session:
        return _open_file(session, find_lot(session, lot), source)


def await_retake(records: Records, lot: str, source: str) -> None:
    """Note that an open file's plate is taken again. It then stays open, whatever the next is refused for."""
    with records.db.write() as session:
        _open_file(session, unfrozen_lot(session, lot), source).pending = False


def refuse_file(
    records: Records, lot: str, source: str, fault: Exception, of_sample: bool, jpeg: bytes = b""
) -> None:
    """Record why an offered file was not used. If it may show a part `of_sample`, it stays open."""
    with records.db.write() as session:
        found, action = unfrozen_lot(session, lot), "refused picture"
        for file in session.scalars(_open_in(found).filter_by(source=source)).all():
            settled = select(UnusedFile).filter_by(lot_id=found.id, source=source, sha256=file.sha256)
            if file.pending and (not of_sample or session.scalar(settled.where(~OPEN_FILE))):
                session.delete(file)
            elif of_sample:
                action = "could not use file" if file.pending else action
                file.pending, file.fault = False, storable(fault)
                file.picture_file = records.files.put(f"pictures/{found.id}", ".jpg", jpeg) if jpeg else None
        records.log(session, action, found.name, file=source, fault=storable(fault))


def close_files(records: Records, session: Session, lot: Lot, tray: Tray, source: str) -> None:
    """Close what a new plate stands for: its own file, and any refused one of that name in any format."""
    stem = Path(source).with_suffix("")
    alike = (UnusedFile.sha256 == tray.sha256) | UnusedFile.source.startswith(str(stem), autoescape=True)
    for file in session.scalars(_open_in(lot).where(alike)).all():
        same = file.sha256 == tray.sha256 or file.source == source
        if file.pending and same:
            session.delete(file)
        elif not file.pending and (same or Path(file.source).with_suffix("") == stem):
            file.replaced_by = tray.number
            records.log(session, "replaced file", lot.name, file=file.source, tray=tray.number)


def waive_files(records: Records, lot: str, names: Sequence[str], reason: str) -> list[str]:
    """Let a lot go on without the named open files, or without all if none is named, and list them."""
    if not (reason := clean_reason(reason)):
        raise ReasonNeeded("Waiving a file needs a reason, which the report prints.")
    with records.db.write() as session:
        found = unfrozen_lot(session, lot)
        files = session.scalars(_open_in(found)).all()
        if not files:
            raise LotError(f"Lot {found.name} has no open file to waive.")
        chosen = [_named(files, name) for name in dict.fromkeys(names)] or files
        for file in chosen:
            file.waived_for = reason
            records.log(session, "waived file", found.name, file=file.source, reason=reason)
    return [file.source for file in chosen]


def _named(files: Sequence[UnusedFile], name: str) -> UnusedFile:
    parts = Path(name).parts
    found = [file for file in files if Path(file.source).parts[-len(parts) :] == parts]
    if len(found) != 1:
        choices = ", ".join(file.source for file in (found or files)[:5])
        raise LotError(f"'{name}' does not name one open file. Name one such as: {choices}.", field="file")
    return found[0]
