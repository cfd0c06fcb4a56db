"""Registering the lots in an office's list."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from station.common.errors import StationError, StorageError
from station.core.errors import DataError
from station.core.io.spreadsheets import OfficeTable, column_key, read_table
from station.inspection.lots.details import DATES, DETAILS, GRAM_RANGES, without_gram_sign
from station.inspection.lots.register import register
from station.inspection.records.store import Records

MAX_LOTS = 20_000
_ALSO_CALLED = {
    "lot": "lot_id lot_no lot_nr lot_number lot_name lot_code seed_lot",
    "mass_g": "mass weight weight_g sample_mass sample_weight sample_weight_g",
    "tsw_g": "tsw thousand_seed_weight 1000_seed_weight 1000_seed_weight_g",
    "seed_class": "category",
    "variety": "cultivar",
    "grower": "farmer producer",
    "customer": "client",
    "contact": "customer_contact",
    "received_on": "received received_date date_of_receipt receipt_date",
    "sampled_on": "sampled sampled_date sampling_date date_of_sampling",
    "sampled_by": "sampler",
    "sample_number": "sample_no sample_nr sample_id sample_code lab_no lab_number",
    "remarks": "remark notes note comments comment",
}
# Each heading that is understood, as a `column_key`, with the detail that it holds.
HEADINGS = {
    "lot": "lot",
    **{heading: key for key, label in DETAILS.items() for heading in (key, column_key(label))},
    **{heading: key for key, headings in _ALSO_CALLED.items() for heading in headings.split()},
}


@dataclass
class ImportedLots:
    added: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        ignored = f" Columns not used: {', '.join(self.ignored_columns)}." if self.ignored_columns else ""
        return f"Lots registered: {len(self.added):,}. Already on file: {len(self.known):,}.{ignored}"


def _keys(table: OfficeTable) -> list[str | None]:
    keys = [HEADINGS.get(column_key(heading)) for heading in table.header]
    if "lot" not in keys:
        raise DataError(
            f"{table.path} has no column headed 'Lot'. Its headings are: {', '.join(table.header)}."
        )
    for key in filter(None, keys):
        if keys.count(key) > 1:
            twins = " and ".join(
                f"'{heading}'" for heading, other in zip(table.header, keys, strict=True) if other == key
            )
            raise DataError(f"{table.path}: the columns {twins} mean the same. Remove or rename one.")
    if len(table.rows) > MAX_LOTS:
        raise DataError(
            f"{table.path} lists {len(table.rows):,} lots, and {MAX_LOTS:,} is the most. Split it."
        )
    return keys


def _value(table: OfficeTable, key: str, cell: str) -> object:
    try:
        if key in GRAM_RANGES:
            return table.number(without_gram_sign(cell))
        return table.date(cell) if key in DATES else cell
    except ValueError as error:
        raise DataError(f"{DETAILS[key]}: {error}.") from error


def import_lots(
    records: Records, path: Path, on_problem: Callable[[Exception], None], encoding: str = "utf-8-sig"
) -> ImportedLots:
    """Register a list's lots, overwriting nothing. A row that cannot be used goes to `on_problem`."""
    table = read_table(path, HEADINGS.__contains__, encoding)
    keys = _keys(table)
    done = ImportedLots(
        ignored_columns=[name for name, key in zip(table.header, keys, strict=True) if name and not key]
    )
    has_details = any(
        sum(bool(key and cell) for key, cell in zip(keys, cells, strict=True)) > 1 for _, cells in table.rows
    )
    with records.db.write() as session:
        for line, cells in table.rows:
            try:
                details = {
                    key: _value(table, key, cell)
                    for key, cell in zip(keys, cells, strict=True)
                    if key and cell
                }
                name = str(details.pop("lot", ""))
                if column_key(name) in ("total", "totals", "sum", "grand_total", "subtotal"):
                    raise DataError(f"'{name}' looks like a row of totals, not a lot.")
                if has_details and not details:
                    raise DataError(f"'{name}' stands alone, so it looks like a note and not a lot.")
                with session.begin_nested():
                    lot, is_new = register(records, session, name, details)
                (done.added if is_new else done.known).append(lot.name)
            except StorageError:
                raise  # No fault of this row: every later one would fail alike.
            except StationError as error:
                on_problem(DataError(f"{path}, line {line}: {error}"))
    return done
