"""Registering a lot, and correcting what is on record about it."""

from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.audit import as_json
from db.tables import Lot
from fixtures.schemes import Scheme, load_scheme, scheme_from_terms
from station.common.errors import about
from station.core.io.spreadsheets import column_key
from station.inspection.actions import Action
from station.inspection.lots.details import (
    DETAILS,
    MASSES,
    MAX_NAME_LETTERS,
    balance_of,
    clean_details,
    clean_reason,
    clean_text,
    shown,
)
from station.inspection.lots.factors import clean_factors, counted_categories
from station.inspection.lots.seed_weight import settle_seed_weight
from station.inspection.records.store import LotError, ReasonNeeded, Records

# A change to one of these can change the verdict.
_DECISIVE = ("mass_g", "tsw_g", "scheme", "scheme_terms", "seed_class", "variety", "factors", "dehulled")


@about("lot")
def clean_name(name: str) -> str:
    """Tidy a lot's name, and refuse an empty one."""
    tidy = clean_text(name, "The lot's name", MAX_NAME_LETTERS)
    if not tidy:
        raise LotError("A lot needs a name. Type or scan its number.")
    return tidy


def _look_up(session: Session, name: str) -> Lot | None:
    return session.scalar(select(Lot).where(Lot.key == clean_name(name).casefold()))


def find_lot(session: Session, name: str) -> Lot:
    """Find a lot by its name in any letter case, within a transaction."""
    lot = _look_up(session, name)
    if lot is None:
        raise LotError(f"There is no lot '{name}'. See the list of lots.", Action.LIST_LOTS, "lot")
    return lot


def require_free_name(session: Session, name: str) -> None:
    """Refuse a name that a lot on file has."""
    if known := _look_up(session, name):
        raise LotError(f"Lot {known.name} is on file already. Open it, or use another name.", field="lot")


def _refuse_frozen(lot: Lot) -> None:
    if lot.report_number:
        raise LotError(
            f"Lot {lot.name} is frozen by report {lot.report_number}. To change it, amend the report first.",
            Action.AMEND,
        )


def unfrozen_lot(session: Session, name: str) -> Lot:
    """Find a lot for a step that changes it, and refuse one that a report has frozen."""
    lot = find_lot(session, name)
    _refuse_frozen(lot)
    return lot


def get_lot(records: Records, name: str) -> Lot:
    """Read a lot by its name in any letter case."""
    with records.db.read() as session:
        return find_lot(session, name)


def lot_named(records: Records, name: str) -> Lot | None:
    """Read the lot of this name in any letter case, if there is one."""
    with records.db.read() as session:
        return _look_up(session, name)


def has_mass(records: Records, name: str) -> bool:
    """Tell whether this lot is on file with its sample's mass."""
    return getattr(lot_named(records, name), "mass_g", None) is not None


def _scheme_values(records: Records, scheme: str) -> dict[str, Any]:
    terms = load_scheme(scheme, records.home).terms
    return {"scheme": Path(scheme).name.lower().removesuffix(".toml"), "scheme_terms": terms}


@about("seed_class")
def _class_in(scheme: Scheme, typed: str) -> str:
    for known in scheme.classes:
        if column_key(known) == column_key(typed):
            return known
    raise LotError(
        f"'{typed}' is not a class of the {scheme.title}. Choose one of: {', '.join(scheme.classes)}."
    )


def _fit_to_scheme(lot: Lot, values: dict[str, Any]) -> None:
    """Spell the class and the factors as the scheme does, and refuse what it does not allow."""
    scheme = scheme_from_terms(values.get("scheme_terms", lot.scheme_terms))
    seed_class, factors, dehulled, tsw_g = (
        values.get(key, getattr(lot, key)) for key in ("seed_class", "factors", "dehulled", "tsw_g")
    )
    if seed_class:
        values["seed_class"] = _class_in(scheme, seed_class)
    if factors or dehulled:
        values["factors"] = clean_factors(scheme, factors or "", bool(dehulled))
    least, most = scheme.crop.tsw_g
    if tsw_g and not least <= tsw_g <= most:
        raise LotError(
            f"{DETAILS['tsw_g']} is {tsw_g:g}, but for {scheme.crop.name} must be from {least:g} to "
            f"{most:g}. Give it in grams, or choose a scheme for this crop.",
            field="tsw_g",
        )


def _note_balances(lot: Lot, details: dict[str, Any], changes: dict[str, Any]) -> dict[str, str]:
    """Keep with the lot which of its new masses were read from a balance, and give those."""
    read = {key: balance_of(details.get(key)) for key in MASSES if key in changes}
    lot.balances = {key: balance for key, balance in ((lot.balances or {}) | read).items() if balance}
    return {f"{key}_read_from": balance for key, balance in read.items() if balance}


def _apply(records: Records, lot: Lot, values: dict[str, Any]) -> dict[str, list[Any]]:
    """Set the details, and return the old and new value of each that changed."""
    if scheme := values.pop("scheme", ""):
        values |= _scheme_values(records, scheme)
    settle_seed_weight(lot, values)
    _fit_to_scheme(lot, values)
    searched_for = counted_categories(lot)
    changes = {key: [getattr(lot, key), new] for key, new in values.items() if new != getattr(lot, key)}
    for key, (_, new) in changes.items():
        setattr(lot, key, new)
    if lot.trays and ("dehulled" in changes or counted_categories(lot) - searched_for):
        raise LotError(
            f"The pictures of lot {lot.name} were not screened for that test. "
            "Void them first, or start another lot."
        )
    if lot.sampled_on and lot.received_on and lot.sampled_on > lot.received_on:
        raise LotError(
            f"The sample cannot be received ({lot.received_on}) before it is taken ({lot.sampled_on}).",
            field="received_on",
        )
    if lot.fixed_mass_g is not None:
        if lot.mass_g is None:
            raise LotError(f"Screening of lot {lot.name} has begun, so it must keep a mass.", field="mass_g")
        lot.fixed_mass_g = min(lot.fixed_mass_g, lot.mass_g)
    return changes


def register(records: Records, session: Session, name: str, details: dict[str, Any]) -> tuple[Lot, bool]:
    """Do what `register_lot` does, within a transaction."""
    given = {key: value for key, value in clean_details(details).items() if value}
    lot = _look_up(session, name)
    if lot is None:
        name = clean_name(name)
        lot = Lot(
            name=name, key=name.casefold(), **_scheme_values(records, given.pop("scheme", records.lab.scheme))
        )
        read = _note_balances(lot, details, _apply(records, lot, given))
        session.add(lot)
        kept = {key: getattr(lot, key) for key in DETAILS if getattr(lot, key)}
        records.log(session, "registered lot", lot.name, **as_json(kept), **read)
        return lot, True
    if given.get("scheme") and Path(given["scheme"]).name.lower().removesuffix(".toml") == lot.scheme:
        del given["scheme"]
    # Until a class is chosen, the scheme is only the lab's default.
    open_to_change = () if lot.seed_class else ("scheme", "scheme_terms")
    changes = _apply(records, lot, given)
    for key, (old, new) in changes.items():
        if old and key in DETAILS and key not in open_to_change:
            raise LotError(
                f"Lot {lot.name} is on file with {DETAILS[key].lower()} '{shown(old)}', not '{shown(new)}'. "
                "Correct the lot, or use another name for a new one.",
                Action.EDIT_LOT,
            )
    if changes:
        _refuse_frozen(lot)
        read = _note_balances(lot, details, changes)
        records.log(session, "changed lot", lot.name, changes=changes, reason="", **read)
    return lot, False


def register_lot(records: Records, name: str, details: dict[str, Any]) -> tuple[Lot, bool]:
    """Do what `open_lot` does, and tell whether the lot is new."""
    with records.db.write() as session:
        return register(records, session, name, details)


def new_lot(records: Records, name: str, details: dict[str, Any]) -> Lot:
    """Register a lot that must not be on file."""
    with records.db.write() as session:
        require_free_name(session, name)
        return register(records, session, name, details)[0]


def open_lot(records: Records, name: str, /, **details: object) -> Lot:
    """Register a lot or resume it. Details that are missing are filled in; none is overwritten."""
    return register_lot(records, name, details)[0]


def edit_lot(records: Records, name: str, /, reason: str = "", **details: object) -> Lot:
    """Correct details; "" clears one. Naming the scheme takes up its file as that now stands."""
    values = clean_details(details)
    reason = clean_reason(reason)
    with records.db.write() as session:
        lot = unfrozen_lot(session, name)
        changes = _apply(records, lot, values)
        decisive = any(changes[key][0] for key in _DECISIVE if key in changes)
        if decisive and lot.fixed_mass_g is not None and not reason:
            raise ReasonNeeded(
                "Screening has begun, so a change of mass, thousand-seed weight, scheme, class, variety or "
                "test needs a reason, which the report prints."
            )
        if changes:
            read = _note_balances(lot, details, changes)
            records.log(session, "changed lot", lot.name, changes=changes, reason=reason, **read)
        return lot
