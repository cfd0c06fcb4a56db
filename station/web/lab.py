"""The pages that are about no one lot: the first steps, checks, teaching, the office and people."""

from typing import Literal

from fastapi import APIRouter, Response

from fixtures.toml_files import list_named
from station.core.mat.layout import BAR_MM, LAYOUTS
from station.core.models.library import list_models
from station.inspection.backups.reminder import backup_warning, last_backup
from station.inspection.certification import readiness
from station.inspection.certification.rules import describe_validation
from station.inspection.lots.history import audit_trail
from station.inspection.people import signing_keys
from station.inspection.people.accounts import list_accounts
from station.inspection.people.signatories import describe_staffing
from station.inspection.people.tokens import list_tokens
from station.inspection.rig.mat_prints import describe_print, layout_for
from station.inspection.rig.mat_sheet import mat_pdf
from station.inspection.teaching.known_seeds import TeachingSet, list_sets
from station.web.lab_tasks import TASKS
from station.web.pages import Visiting, templates
from station.web.pictures import inbox_of

router = APIRouter()
templates.globals.update(tasks=TASKS, papers=list(LAYOUTS), bar_mm=BAR_MM)

_TRAIL_SHOWN = 200


@router.get("/start")
def first_steps(visit: Visiting) -> Response:
    """Lead a new lab through all that its first pass will rest on."""
    return visit.page("start.html", ready=readiness.readiness(visit.records), lab=visit.records.lab)


@router.get("/mat.pdf")
def mat(_: Visiting, paper: str = "A4", field: Literal["white", "blue"] = "white") -> Response:
    """Give a mat to print."""
    return Response(mat_pdf(layout_for(paper), field == "blue"), media_type="application/pdf")


@router.get("/checks")
def checks(visit: Visiting) -> Response:
    """Show the daily checks and the mats."""
    records = visit.records
    prints = [describe_print(each) for each in readiness.latest_prints(records)]
    return visit.page("checks.html", checks=readiness.recent_checks(records), prints=prints, lab=records.lab)


@router.get("/teach")
def teach(visit: Visiting) -> Response:
    """Show the sets of known seeds, the libraries and their validations."""
    records, inbox = visit.records, inbox_of(visit.request)
    faults: list[Exception] = []
    return visit.page(
        "teach.html",
        sets=[TeachingSet(records, name) for name in list_sets(records)],
        models=list_models(records.home, faults.append),
        faults=faults,
        in_use=inbox.sha256_for(records),
        fixed=inbox.model is not None,
        validations=readiness.latest_validations(records),
        describe=describe_validation,
    )


@router.get("/office")
def office(visit: Visiting) -> Response:
    """Show the office's work."""
    records = visit.records
    schemes = {
        name: readiness.is_confirmed(records, name) for name in sorted(list_named("schemes", records.home))
    }
    return visit.page(
        "office.html", schemes=schemes, backup=last_backup(records), due=backup_warning(records)
    )


@router.get("/office/trail")
def trail(visit: Visiting, lot: str | None = None) -> Response:
    """Show the latest entries of the audit trail."""
    return visit.page("trail.html", entries=audit_trail(visit.records, lot, _TRAIL_SHOWN)[::-1], of_lot=lot)


@router.get("/people")
def people(visit: Visiting) -> Response:
    """Show the accounts, the tokens and the certificate."""
    records = visit.records
    return visit.page(
        "people.html",
        accounts=list_accounts(records),
        staffing=describe_staffing(records),
        tokens=[each for each in list_tokens(records) if not each.revoked],
        certificates=signing_keys.describe_certificates(records),
        locked=signing_keys.is_locked(records),
    )
