"""The forms that register, correct and certify a lot."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from db.codes import Decision, Verdict
from db.tables import Lot, Tray
from fixtures.schemes import Scheme, list_schemes
from station.inspection import steps
from station.inspection.certification.schemes import confirm_limits, scheme_to_confirm
from station.inspection.forms.form import Field, Form, Kind, yes_or_no
from station.inspection.lots.details import DATES, DETAILS, GRAM_RANGES, shown
from station.inspection.lots.empty_lots import remove_lot, rename_lot
from station.inspection.lots.factors import scheme_of
from station.inspection.lots.finishing import finish_lot, needs_tally
from station.inspection.lots.history import list_reports, list_trays
from station.inspection.lots.portions import weigh_plate
from station.inspection.lots.purity import FRACTION_LABELS, fractions_of, record_purity
from station.inspection.lots.register import edit_lot, get_lot, new_lot
from station.inspection.lots.unused_files import open_file, waive_files
from station.inspection.lots.voiding import parse_tray_numbers, void_trays
from station.inspection.people.signing_in import has_accounts, sign_in
from station.inspection.records.store import LotError, Records
from station.inspection.reporting.issuing import amend_report, issue_report, show_for_signing, withdraw_report

_HINTS = {
    "mass_g": "needed before the first plate",
    "tsw_g": "or weigh two plates",
    "factors": "all, or names; else the first",
} | dict.fromkeys(DATES, "year-month-day")
_KINDS = dict.fromkeys(GRAM_RANGES, Kind.MASS) | {"tsw_replicates": Kind.MASSES}
_REASON = Field("reason", "Reason")


def _detail_fields(records: Records, lot: Lot | None = None) -> list[Field]:
    schemes = list_schemes(records.home)
    usual = lot.scheme if lot else records.lab.scheme
    likeliest_first = sorted(schemes, key=lambda name: name != usual)
    classes = dict.fromkeys(each for name in likeliest_first for each in schemes[name].classes)
    choices = {"scheme": list(schemes), "seed_class": ["", *classes], "dehulled": ["no", "yes"]}
    now = {key: shown(getattr(lot, key)) for key in DETAILS} if lot else {"scheme": records.lab.scheme}
    return [
        Field(
            key,
            label,
            now.get(key, ""),
            choices.get(key, ()),
            _HINTS.get(key, ""),
            _KINDS.get(key, Kind.TEXT),
        )
        for key, label in DETAILS.items()
    ]


def new_lot_form(records: Records, name: str = "") -> Form[Lot]:
    """Ask for a new lot's name and details, and register it."""

    fields = [Field("lot", "Lot", name, required=True), *_detail_fields(records)]
    return Form("New lot", fields, lambda lot, **details: new_lot(records, lot, details), "Start")


def details_form(records: Records, name: str) -> Form[Lot]:
    """Show a lot's details, and save those that are changed."""
    lot = get_lot(records, name)
    reason = [] if lot.fixed_mass_g is None else [Field("reason", "Reason for the change")]
    return Form(
        f"Lot {lot.name}",
        [*_detail_fields(records, lot), *reason],
        lambda **changes: edit_lot(records, name, **changes),
        changes_only=True,
    )


def rename_form(records: Records, lot: str) -> Form[str]:
    """Ask for an empty lot's right name, and give it as it is stored."""
    field = Field("lot", "Name", lot, required=True)
    return Form(f"Rename lot {lot}", [field], lambda **new: rename_lot(records, lot, new["lot"]), "Rename")


def remove_form(records: Records, lot: str) -> Form[str]:
    """Confirm that an empty lot is to go."""
    text = "It has no picture. Its details are removed, and the audit trail keeps that it was registered."
    form = Form(f"Remove lot {lot}?", [], partial(remove_lot, records, lot), "Remove", text)
    return form.then(lambda _: f"Lot {lot} is removed.")


def limits_form(records: Records, lot: str) -> Form[str]:
    """Show the limits that a lot is judged by, and confirm them."""
    return scheme_form(records, scheme_to_confirm(records, get_lot(records, lot)))


def scheme_form(records: Records, scheme: Scheme) -> Form[str]:
    """Show a scheme's limits, and confirm them."""

    def confirm() -> str:
        confirm_limits(records, scheme)
        return "Limits confirmed."

    limits = scheme.describe_limits("\n")
    text = (
        f"{scheme.title}\n{limits}\n\nSource: {scheme.source}. {scheme.status}\n\n"
        f"Have you, {records.person}, checked these limits against the rules in force?"
    )
    return Form("Confirm the limits", [], confirm, "Confirm", text)


def variety_form(records: Records, lot: str) -> Form[str]:
    """Ask how a lot that looks unlike its declared variety is known to be it."""

    def confirm(reason: str) -> str:
        steps.confirm_variety(records, lot, reason)
        return "The variety is confirmed, and the report will say by whom."

    text = "If the variety was entered wrongly, cancel this and correct the lot's details."
    title = f"Confirm that the lot is {get_lot(records, lot).variety}"
    return Form(title, [Field("reason", "How it was confirmed", required=True)], confirm, "Confirm", text)


def purity_form(records: Records, lot: str) -> Form[str]:
    """Ask for the masses of the working sample and its fractions."""
    found = get_lot(records, lot)
    before, fractions = found.purity, fractions_of(scheme_of(found))

    def record(sample: str, reason: str, **masses: str) -> str:
        record_purity(records, lot, sample, {Decision(key): mass for key, mass in masses.items()}, reason)
        return "The fractions are on file."

    def mass(key: str, label: str, grams: object) -> Field:
        return Field(key, f"{label} (g)", shown(grams), kind=Kind.MASS, required=True)

    fields = [
        mass("sample", "Working sample", before and before.sample_g),
        *(mass(each, FRACTION_LABELS[each], before and before.fractions_g.get(each)) for each in fractions),
        Field("reason", "Reason", hint="only for a change or a departure"),
    ]
    text = "Weigh to four significant figures. Type 0 for a fraction that is empty."
    return Form(f"Purity of lot {found.name}", fields, record, "Record", text)


def portion_form(records: Records, lot: str, plate: int | None = None) -> Form[str]:
    """Ask what the seeds of one plate weigh. It starts at the last plate."""
    last = [each.number for each in list_trays(records, lot) if each.void_reason is None][-1:]

    def weigh(plate: int, mass_g: str, reason: str) -> str:
        weighed = weigh_plate(records, lot, plate, mass_g, reason)
        more = " Weigh a second plate to confirm it." if len(weighed.portions) < 2 else ""
        return f"A thousand seeds weigh {weighed.tsw_g:g} g.{more}"

    fields = [
        Field("mass_g", "Its seeds weigh (g)", kind=Kind.MASS, required=True),
        Field("plate", "Plate", str(plate or next(iter(last), "")), kind=Kind.COUNT, required=True),
        Field("reason", "Reason", hint="only for a second weighing"),
    ]
    text = "Weigh all that was poured for the plate, in its hulls and without its cup."
    return Form("Weigh a plate", fields, weigh, "Record", text)


def void_form(tray: Tray, void: Callable[[str], object]) -> Form[str]:
    """Ask why one picture is to leave the counts, and give that reason to `void`."""

    def act(reason: str) -> str:
        void(reason)
        return f"Plate {tray.number} is void. Its seeds are still to be counted."

    text = f"Its {tray.seeds:,} seeds leave the counts, and stay on file."
    return Form(f"Void plate {tray.number}?", [_REASON], act, "Void", text)


def void_many_form(records: Records, lot: str) -> Form[str]:
    """Ask for plates and a reason, and make them void."""

    def void(trays: list[int], reason: str) -> str:
        return f"Plates made void: {len(void_trays(records, lot, trays, reason)):,}."

    trays = Field("trays", "Plates", hint="12, 40-45", required=True, read=parse_tray_numbers)
    return Form("Void plates", [trays, _REASON], void, "Void")


def waive_form(records: Records, lot: str) -> Form[str]:
    """Ask for a file that could not be used and a reason, and let the lot go on without it."""

    def waive(file: str, reason: str) -> str:
        return f"Files waived: {len(waive_files(records, lot, [file] if file else [], reason)):,}."

    fields = [Field("file", "File", hint="empty for every open file"), _REASON]
    return Form("Waive a file", fields, waive, "Waive")


def waive_one_form(records: Records, lot: str, source: str) -> Form[str]:
    """Ask why the lot may go on without this one file."""
    file, name = open_file(records, lot, source), Path(source).name
    text = (
        f"{file.fault or 'It has not been screened.'}\n\nWaive it only if it shows no part of the "
        "sample, or if its seeds are counted in another picture. The report prints the reason."
    )
    form = Form(f"Waive {name}?", [_REASON], partial(waive_files, records, lot, [source]), "Waive", text)
    return form.then(lambda _: f"{name} is waived.")


def finish_form(records: Records, lot: str) -> Form[str]:
    """Ask how many plates were poured, and record that the sample is used up."""
    found = get_lot(records, lot)

    def finish(plates: int | None = None, reason: str = "") -> str:
        finish_lot(records, lot, plates, reason)
        return "Your statement is on file."

    tally = Field("plates", "Plates poured", hint="from your own tally", kind=Kind.COUNT, required=True)
    fields = [tally, _REASON] if found.used_up else [tally] if needs_tally(found) else []
    text = (
        "Look in the bag and on the bench. A plate that was taken again counts once. The report prints this."
    )
    return Form("Is the sample used up?", fields, finish, "It is used up", text)


def issue_form(records: Records, lot: str) -> Form[str]:
    """Ask for the signer, and issue the report if the lot is still as it is shown."""
    (status, shown_as), verified = show_for_signing(records, lot), has_accounts(records)

    def issue(signer: str, seen: str, password: str = "", role: str = "", anyway: bool = False) -> str:
        # Asked each time, so that a screen left open signs nothing, and whoever works here stays signed in.
        signing = sign_in(records, signer, password) if verified else records
        return f"Issued report {issue_report(signing, lot, signer, anyway, role, seen).number}."

    fields = [
        Field("signer", "Authorised by", hint="the signer's full name", required=True),
        Field("password", "Their password", kind=Kind.SECRET)
        if verified
        else Field("role", "Role", hint="Signatory"),
        *([yes_or_no("anyway", "Issue with no verdict")] if status.verdict is Verdict.NONE else []),
        Field("seen", "The lot as shown", shown_as, kind=Kind.HIDDEN, required=True),
    ]
    text = f"{status.summary}\nIssuing freezes the lot. After that, a change needs an amendment."
    return Form(f"Issue the report on {lot}", fields, issue, "Issue", text)


def amend_form(records: Records, lot: str) -> Form[str]:
    """Ask for a reason, and reopen an issued lot."""

    def amend(reason: str) -> str:
        return f"Correct the lot, then issue again to supersede report {amend_report(records, lot, reason)}."

    text = "This reopens the lot. The next report names the one it replaces, what changed and why. Both stay."
    return Form(f"Amend the report on {lot}", [_REASON], amend, "Reopen", text)


def withdraw_form(records: Records, lot: str) -> Form[str]:
    """Ask for a reason, and withdraw the lot's latest report."""
    if not (reports := list_reports(records, lot)):
        raise LotError(f"Lot {lot} has no report to withdraw.")
    number = reports[-1].number
    fields = [_REASON, Field("number", "Report", number, kind=Kind.HIDDEN, required=True)]
    text = "This cannot be undone, and leaves the lot with no verdict. To correct a report, amend it instead."
    return Form(f"Withdraw report {number}?", fields, partial(withdraw_report, records), "Withdraw", text)
