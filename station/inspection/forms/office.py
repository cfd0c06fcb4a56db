"""The office's forms: the lab's details, control samples, lists in and out, verifying and backups."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, get_args

from db.codes import Decision
from fixtures.toml_files import list_named
from station.common.errors import StationError
from station.core.progress import OnProgress
from station.inspection.backups.reminder import last_backup
from station.inspection.backups.restoring import restore, verify_backup
from station.inspection.backups.writing import back_up
from station.inspection.forms.form import Done, Field, Form, Kind, comma_list, with_problems
from station.inspection.lots.factors import CATEGORIES
from station.inspection.office.controls import register_control
from station.inspection.office.exports import export_rows, write_table
from station.inspection.office.imports import import_lots
from station.inspection.office.qa_report import write_batch_report
from station.inspection.office.selection import Selection, parse_day
from station.inspection.records.lab import LabSettings
from station.inspection.records.store import Records, change_lab
from station.inspection.records.verifying import verify_pdf, verify_records
from station.inspection.reporting.issuing import output_path

_LAB_LABELS = {
    "name": "Name",
    "address": "Address",
    "contact": "Contact",
    "place": "Place of tests, if other",
    "logo": "Logo file",
    "paper": "Paper",
    "printer": "Printer, if not default",
    "scheme": "Usual scheme",
    "method_number": "Method's number",
    "method_version": "Its version",
    "balance": "Balance (make, serial)",
    "balance_port": "Its port, if connected",
    "balance_protocol": "Its protocol",
    "balance_baud": "Its baud (0: the usual)",
    "balance_framing": "Its framing, such as 8N1",
    "check_weight_g": "Check weight (g)",
    "check_weight_tolerance_g": "Its tolerance (g)",
    "spot_check_share": "Share spot-checked",
    "min_sensitivity": "Least sensitivity",
    "backup_days": "Days between backups",
    "idle_minutes": "Idle minutes to sign-out",
}
_LAB_KINDS = {"logo": Kind.FILE, "printer": Kind.PATH, "balance_port": Kind.PATH}
_SELECTION = (
    Field("since", "Tested from", hint="2026-01-31", read=parse_day),
    Field("until", "Tested up to", read=parse_day),
    Field("grower", "Grower"),
    Field("variety", "Variety"),
    Field("lots", "Lots", hint="names, with commas between", read=comma_list),
)
_SPIKED = (Decision.WEEDY, Decision.OTHER_VARIETY, Decision.WEED_SEED, Decision.OTHER_CROP)
_path = partial(Field, kind=Kind.PATH, required=True)


def lab_form(records: Records, keys: Sequence[str] = tuple(_LAB_LABELS)) -> Form[str]:
    """Show the lab's settings, or some of them, and save those that are changed."""
    lab = records.lab
    choices = {key: get_args(setting.annotation) for key, setting in LabSettings.model_fields.items()}
    choices["scheme"] = tuple(sorted(list_named("schemes", records.home)))
    fields = [
        Field(
            key,
            _LAB_LABELS[key],
            str(getattr(lab, key)),
            choices[key],
            kind=_LAB_KINDS.get(key, Kind.TEXT),
            read=str,
        )
        for key in keys
    ]

    def save(**changes: str) -> str:
        try:
            change_lab(records, **changes)
        except StationError as error:
            # The file's keys are what commands take. A form has labels.
            error.args = (
                re.sub(r"'?(\w+)'?:", lambda key: f"{_LAB_LABELS.get(key[1], key[1])}:", str(error)),
            )
            raise
        return "The lab's details are saved."

    return Form("Lab details", fields, save, changes_only=True)


def control_form(records: Records) -> Form[str]:
    """Ask for a registered lot, and the known seeds that were put into its sample."""

    def record(lot: str, note: str, **seeds: int | None) -> str:
        register_control(records, lot, {Decision(key): number or 0 for key, number in seeds.items()}, note)
        return "Recorded."

    counts = (Field(each, f"{CATEGORIES[each].label} put in", kind=Kind.COUNT) for each in _SPIKED)
    text = "Register the lot like any other first. Nothing shows an analyst that it is a control."
    return Form(
        "Control sample", [Field("lot", "Lot"), *counts, Field("note", "Note")], record, "Record", text
    )


def batch_form(records: Records) -> Form[Done]:
    """Choose lots, and write the QA report on them."""

    def write(**chosen: Any) -> Done:
        path = write_batch_report(records, Selection(**chosen))
        return Done(f"Wrote {path}", document=path)

    return Form("QA batch report", _SELECTION, write, "Write", "Leave all empty for every lot.")


def import_form(records: Records) -> Form[Done]:
    """Register the lots of an office's list."""

    def read(file: Path) -> Done:
        return with_problems(lambda on_problem: (True, str(import_lots(records, file, on_problem))))

    text = "A CSV or XLSX with a column headed Lot, and any of a lot's details."
    return Form("Import lots", [_path("file", "File", kind=Kind.FILE)], read, "Import", text)


def export_form(records: Records) -> Form[str]:
    """Choose lots, and write them or their kernels to a table."""

    def export(file: Path, what: str, **chosen: Any) -> str:
        write_table(file, export_rows(records, Selection(**chosen), what != "lots", "features" in what))
        return f"Wrote {file}"

    file = _path("file", "File (.csv or .xlsx)", str(output_path(records, f"export {date.today()}", ".xlsx")))
    what = Field("what", "A row for each of the", choices=("lots", "kernels", "kernels with features"))
    return Form("Export", [file, what, *_SELECTION], export, "Export")


def training_set_form(records: Records, on_progress: OnProgress) -> Form[str]:
    """Choose lots, and write their decided seeds as pictures."""

    def write(folder: Path, **chosen: Any) -> str:
        from station.inspection.teaching.training_set import write_training_set

        lots = [each.lot for each in Selection(**chosen).choose(records)]
        return str(write_training_set(records, lots, folder, on_progress=on_progress))

    text = "Writes the analysts' decisions as pictures, from which a model can be trained."
    return Form("Training set", [_path("folder", "New folder"), *_SELECTION], write, "Write", text)


def verify_form(records: Records, on_progress: OnProgress) -> Form[Done]:
    """Verify a PDF, a backup or the records."""

    def verify(file: Path | None) -> Done:
        if file and not file.is_dir():
            finding = verify_pdf(records, file)
            return Done(finding.message, finding.holds)
        integrity = verify_backup(file, on_progress) if file else verify_records(records, on_progress)
        return Done(str(integrity), not integrity.faults)

    text = "Tells if a PDF is a report that holds, or a backup whole. With neither, checks the records."
    return Form("Verify", [Field("file", "PDF, or backup's folder", kind=Kind.PATH)], verify, "Verify", text)


def verify_report_form(records: Records, on_progress: OnProgress) -> Form[Done]:
    """Verify a PDF alone."""
    text = "This tells whether a PDF is exactly a report that this lab issued, and whether that still holds."
    file = _path("file", "The report's PDF", kind=Kind.FILE)
    return replace(verify_form(records, on_progress), title="Verify a report", fields=[file], text=text)


def backup_form(records: Records, on_progress: OnProgress) -> Form[Done]:
    """Make a backup, or bring the last one up to date."""

    def write(folder: Path) -> Done:
        outcome = back_up(records, folder, on_progress)
        return Done(str(outcome), not outcome.faults)

    last = last_backup(records)
    text = "A new folder on another disk, or an earlier backup to bring up to date. " + (
        f"The last backup was on {last.at.astimezone():%Y-%m-%d %H:%M}." if last else "There is none yet."
    )
    folder = _path("folder", "Folder", last.details["folder"] if last else "")
    return Form("Back up", [folder], write, "Back up", text)


def restore_form(records: Records, on_progress: OnProgress) -> Form[Done]:
    """Fill a new home folder from a backup."""

    def fill(folder: Path, home: Path) -> Done:
        integrity = restore(folder, home, records.person, on_progress)
        return Done(f"{integrity}\nStart the station with SEEDSTATION_HOME={home}", not integrity.faults)

    fields = [_path("folder", "Backup's folder"), _path("home", "New home folder")]
    text = "A restore overwrites nothing: it fills a new home folder, then verifies it."
    return Form("Restore", fields, fill, "Restore", text)
