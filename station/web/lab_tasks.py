"""The forms that are about no one lot, by their addresses."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from db.codes import ScreenName
from db.people import Role
from fixtures.schemes import load_scheme
from fixtures.toml_files import list_named
from station.common.errors import StationError
from station.core.models.file import kept_model
from station.core.models.model import Model, load_model
from station.inspection.certification.readiness import accepted_screens
from station.inspection.forms import checks, lots, office, people, teaching, validation
from station.inspection.forms.form import Done, Field, Form
from station.inspection.people.accounts import KEEP_THE_CODE, list_accounts
from station.inspection.reporting.issuing import output_path
from station.inspection.teaching.known_seeds import TeachingSet
from station.inspection.workstation import Workstation
from station.web import access
from station.web.addresses import address
from station.web.pictures import inbox_of
from station.web.tasks import Arrival, Asked, Task, lot_arrival


def _new_lot(asked: Asked) -> Form[Arrival]:
    form = lots.new_lot_form(asked.records, asked.of.name)
    # The only test that such a lab can pass a lot with.
    usual = "yes" if accepted_screens(asked.records) == {ScreenName.DEHULLED} else "no"
    fields = [replace(each, default=usual) if each.key == "dehulled" else each for each in form.fields]
    return replace(form, fields=fields).then(
        lambda lot: lot_arrival(f"Lot {lot.name} is registered.", lot.name)
    )


def _scheme(asked: Asked) -> Form[str]:
    records, name = asked.records, asked.of.name or asked.records.lab.scheme
    if asked.of.name and name not in list_named("schemes", records.home):
        raise StationError(f"There is no scheme '{name}'. Choose one from the list.")
    return lots.scheme_form(records, load_scheme(name, records.home))


def _mat(asked: Asked) -> Form[str]:
    form = checks.mat_length_form(asked.records)
    return form.given(paper=asked.of.name) if asked.of.name else form


def _set(asked: Asked) -> TeachingSet:
    return TeachingSet(asked.records, asked.of.name)


def _new_set(asked: Asked) -> Form[Arrival]:
    form = replace(teaching.set_form(asked.records, ""), title="Start a set of known seeds", verb="Start")
    form = replace(form, text="You need two sets: one to build the library from, and one to validate it on.")
    return form.then(lambda known: Arrival("", to=address("/teach/photos", name=known.name)))


def _model(asked: Asked) -> Model:
    """Give the kept model that is named, or else the one in use."""
    path = kept_model(asked.records.home, asked.of.name) if asked.of.name else None
    model = load_model(path) if path else inbox_of(asked.visit.request).model_for(asked.records)
    if model is None or (asked.of.name and not path):
        raise StationError("The station has no such library. Build one under Teach.")
    return model


def _use(asked: Asked) -> Form[str]:
    model, name = _model(asked), asked.of.name
    text = f"Plates are screened with it from now on, and pass only once it is validated.\n{model.summary}"
    adopt = partial(Workstation(asked.records).adopt, model, name)
    return Form(f"Use {name}?", [], adopt, "Use it", text).then(lambda _: f"The station now uses {name}.")


def _downloaded(form: Form[str], file: Field) -> Form[Done]:
    """Have a form that writes to a typed path write among the reports, for the browser to fetch."""

    def write(file: Path, **values: Any) -> Done:
        form.act(file=file, **values)
        return Done("The file is ready.", document=file)

    fields = [file if each.key == "file" else each for each in form.fields]
    return Form(form.title, fields, write, form.verb, form.text)


def _export(asked: Asked) -> Form[Done]:
    path = partial(output_path, asked.records, f"export {datetime.now():%Y-%m-%d %H%M%S}")
    file = Field("file", "Format", choices=("xlsx", "csv"), read=lambda kind: path(f".{kind}"))
    return _downloaded(office.export_form(asked.records), file)


def _certificate(asked: Asked) -> Form[Done]:
    form = _downloaded(people.save_certificate_form(asked.records), Field("file", ""))
    return form.given(file=output_path(asked.records, "certificate", ".pem"))


def _enter(asked: Asked) -> people.SignIn:
    return partial(access.sign_in, asked.visit.request)


def _with_code(form: Form[str]) -> Form[Done]:
    return form.then(lambda code: Done(KEEP_THE_CODE, secret=code) if code else Done("The account is added."))


def _account(asked: Asked) -> Form[str]:
    for account in list_accounts(asked.records):
        if account.name == asked.of.name:
            return people.account_form(asked.records, account)
    raise StationError(f"There is no account '{asked.of.name}'. See the list of people.")


def _password(asked: Asked) -> Form[str]:
    return people.password_form(asked.records, asked.of.name or asked.records.person, _enter(asked))


def _verify(asked: Asked) -> Form[Done]:
    return office.verify_form(asked.records, asked.on_progress)


TASKS = {
    "/new-lot": Task("New lot", _new_lot),
    "/start/lab": Task(
        "Enter them",
        lambda a: office.lab_form(
            a.records, ("name", "address", "contact", "scheme", "paper", "check_weight_g")
        ),
        Role.MANAGER,
    ),
    "/checks/balance": Task("Check the balance", lambda a: checks.balance_form(a.records)),
    "/checks/mat": Task("Enter the line's length", _mat),
    "/checks/correct": Task(
        "Correct a mistyped check", lambda a: checks.correction_form(a.records), Role.ANALYST
    ),
    "/teach/new-set": Task("Start a set", _new_set),
    "/teach/photos": Task(
        "Add photos", lambda a: teaching.photos_form(_set(a), a.on_progress, a.of.kind), long=True
    ),
    "/teach/take-out": Task("Take out the last plate", lambda a: teaching.take_out_form(_set(a))),
    "/teach/build": Task(
        "Build a library",
        lambda a: teaching.library_form(Workstation(a.records), _set(a), a.on_progress),
        long=True,
    ),
    "/teach/use": Task("Use it", _use),
    "/teach/validate": Task(
        "Validate it",
        lambda a: validation.model_validation_form(a.records, _model(a), a.on_progress),
        Role.ANALYST,
        long=True,
    ),
    "/teach/dehulled": Task(
        "Validate the dehulled test",
        lambda a: validation.known_kernels_form(a.records, a.on_progress),
        Role.ANALYST,
        long=True,
    ),
    "/office/qa": Task("QA report", lambda a: office.batch_form(a.records), long=True),
    "/office/control": Task("Control sample", lambda a: office.control_form(a.records), Role.MANAGER),
    "/office/import": Task("Import lots", lambda a: office.import_form(a.records), long=True),
    "/office/export": Task("Export", _export, long=True),
    "/office/training-set": Task(
        "Training set",
        lambda a: office.training_set_form(a.records, a.on_progress),
        long=True,
        at_station=True,
    ),
    "/office/verify-report": Task(
        "Verify a report", lambda a: office.verify_report_form(a.records, a.on_progress)
    ),
    "/office/verify": Task("Verify the records", _verify, long=True),
    "/office/backup": Task("Back up", lambda a: office.backup_form(a.records, a.on_progress), long=True),
    "/office/settings": Task("Settings", lambda a: office.lab_form(a.records), Role.MANAGER),
    "/office/scheme": Task("See the limits", _scheme, Role.MANAGER),
    "/people/add": Task(
        "Add an account", lambda a: _with_code(people.add_account_form(a.records, _enter(a))), Role.MANAGER
    ),
    "/people/change": Task("Change", _account, Role.MANAGER),
    "/people/password": Task("New password", _password),
    "/people/recovery-code": Task(
        "New recovery code", lambda a: _with_code(people.recovery_code_form(a.records)), Role.MANAGER
    ),
    "/people/staffing": Task("One person", lambda a: people.staffing_form(a.records), Role.MANAGER),
    "/people/token": Task("Make a token", lambda a: people.token_form(a.records), Role.MANAGER),
    "/people/revoke": Task("Revoke", lambda a: people.revoke_form(a.records, a.of.name), Role.MANAGER),
    "/people/certificate": Task("Save the public certificate", _certificate),
    "/people/passphrase": Task(
        "Show the passphrase", lambda a: people.passphrase_form(a.records), Role.MANAGER
    ),
    "/people/install": Task(
        "Install the lab's own", lambda a: people.install_certificate_form(a.records), Role.MANAGER
    ),
    "/people/renew": Task("Make a new one", lambda a: people.new_certificate_form(a.records), Role.MANAGER),
    "/people/unlock": Task("Unlock the key", lambda a: people.unlock_form(a.records), Role.MANAGER),
}
