"""Taking back a lot that was registered by mistake, or under a wrong name, before any test of it."""

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from db.tables import Control, Lot, Report, Tray, UnusedFile
from station.inspection.lots.register import clean_name, find_lot, require_free_name
from station.inspection.records.store import LotError, Records


def is_empty(session: Session, lot: Lot) -> bool:
    """Tell whether nothing was ever pictured, weighed for purity or reported of a lot."""
    tables = (Tray, UnusedFile, Report)
    return not (lot.purity or any(session.scalar(select(exists().where(t.lot_id == lot.id))) for t in tables))


def _empty_lot(session: Session, name: str) -> Lot:
    lot = find_lot(session, name)
    if not is_empty(session, lot):
        raise LotError(f"Testing of lot {lot.name} has begun, so it stays on file under that name.")
    return lot


def rename_lot(records: Records, name: str, new_name: str) -> str:
    """Give an empty lot another name, and return that as it is stored."""
    new_name = clean_name(new_name)
    with records.db.write() as session:
        lot = _empty_lot(session, name)
        if new_name.casefold() != lot.key:
            require_free_name(session, new_name)
        # The trail knows a lot by its name, so each name gets the entry.
        for each in dict.fromkeys((lot.name, new_name)):
            records.log(session, "renamed lot", each, old=lot.name, new=new_name)
        lot.name, lot.key = new_name, new_name.casefold()
    return new_name


def remove_lot(records: Records, name: str) -> None:
    """Take an empty lot off the list. The audit trail keeps its registration."""
    with records.db.write() as session:
        lot = _empty_lot(session, name)
        records.log(session, "removed lot", lot.name)
        session.execute(delete(Control).filter_by(lot_id=lot.id))
        session.delete(lot)
