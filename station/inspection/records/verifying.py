"""Whether a PDF is the one that was issued, and whether the records are as they were written."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db import audit
from db.database import Database
from db.errors import RecordsError
from db.files import FileStore
from db.surveys import StoredSurvey
from db.tables import AuditEntry, Dish, Kernel, Lot, Report, StoredModel, Tray, UnusedFile
from station.common.errors import StationError
from station.core.progress import OnProgress, no_progress
from station.inspection.records.standing import ISSUED, Standing, reports_of
from station.inspection.records.store import Records


@dataclass(frozen=True)
class PdfCheck:
    """A file that this lab did not issue has no standing."""

    standing: Standing | None
    message: str

    @property
    def holds(self) -> bool:
        """Tell whether the file is a report that can be relied on."""
        return self.standing is Standing.CURRENT


def verify_pdf(records: Records, path: Path) -> PdfCheck:
    """Tell whether a file is an issued report byte for byte, and whether that still holds."""
    if not path.is_file():
        raise StationError(f"{path} is not a file. Give the path of the PDF.")
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    with records.db.read() as session:
        lot = session.scalar(select(Lot).join(Report).where(Report.sha256 == sha256))
        if lot is None:
            return PdfCheck(
                None, f"{path} is NOT an issued report: it is a draft, was altered, or is another lab's."
            )
        [report] = (each for each in reports_of(session, lot) if each.sha256 == sha256)
    said = (
        f"{path} is report {report.number} on lot {lot.name}, exactly as issued on "
        f"{report.at.astimezone():%Y-%m-%d} by {report.signer}"
    )
    # Whoever skims for the verdict must not find one that is void.
    return PdfCheck(
        report.standing, f"{report.warning}\n{said}." if report.why else f"{said}; verdict: {report.verdict}."
    )


def stored_files(session: Session) -> list[str]:
    """List the name of each file that the records refer to."""
    columns = (Report.file, StoredModel.file, Tray.picture_file, Tray.crops_file, StoredSurvey.archive)
    names = [
        name
        for column in (*columns, UnusedFile.picture_file)
        for name in session.scalars(select(column))
        if name
    ]
    peels = (picture.file for picture in session.scalars(select(Dish.picture)) if picture)
    return list(dict.fromkeys([*names, *peels]))


@dataclass
class IntegrityReport:
    """So many reports and files were checked. `notes` tell of what is no fault."""

    reports: int = 0
    files: int = 0
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        checked = f"Checked the database, {self.reports:,} reports, {self.files:,} files and the audit trail"
        count = f"{len(self.faults):,} faults" if len(self.faults) > 1 else "1 fault"
        return "\n".join(
            [f"{checked}: {count if self.faults else 'all is whole'}.", *self.faults, *self.notes]
        )


def row_faults(session: Session) -> list[str]:
    """Check the audit chain, each report against the chain, and the counts against the rows behind them."""
    faults = []
    if broken := audit.first_broken_entry(session):
        faults.append(f"The audit trail was altered at entry {broken}.")
    on_file = {report.number: (report.sha256, report.verdict) for report in session.scalars(select(Report))}
    logged = {
        details["number"]: (details["sha256"], details["verdict"])
        for details in session.scalars(select(AuditEntry.details).filter_by(action=ISSUED))
    }
    faults += [
        f"Report {number} differs from what the audit trail says was issued."
        for number in sorted(on_file | logged)
        if on_file.get(number) != logged.get(number)
    ]
    # PostgreSQL takes a zeroed page for an empty one, so only a count shows that its rows are gone.
    seeds = select(func.coalesce(func.sum(Kernel.seeds), 0)).where(Kernel.tray_id == Tray.id)
    trays = select(func.count(Tray.id)).where(Tray.lot_id == Lot.id, Tray.void_reason.is_(None))
    short = Lot.id.in_(select(Tray.lot_id).where(Tray.seeds != seeds.scalar_subquery()))
    names = session.scalars(select(Lot.name).where(short | (Lot.trays != trays.scalar_subquery())))
    return faults + [f"The counts of lot {name} differ from its plates and seeds on file." for name in names]


def verify_store(database: Database, files: FileStore, on_progress: OnProgress) -> IntegrityReport:
    """Check each page of the database, then what its rows say, then each file against its hash."""
    on_progress("Checking the database", 0, 1)
    if damage := database.damage():
        return IntegrityReport(
            faults=[f"{database.name} is damaged: {damage}. Close the station, and restore a backup."]
        )
    with database.read() as session:
        names, reports = stored_files(session), session.scalar(select(func.count(Report.id)))
        found = IntegrityReport(reports or 0, len(names), row_faults(session))
    for done, name in enumerate(names):
        on_progress("Verifying", done, len(names))
        try:
            files.read(name)
        except RecordsError as error:
            found.faults.append(str(error))
    return found


def verify_records(records: Records, on_progress: OnProgress = no_progress) -> IntegrityReport:
    """Check all of a home's records."""
    return verify_store(records.db, records.files, on_progress)
