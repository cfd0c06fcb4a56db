"""Drafting, issuing, amending and withdrawing a lot's report."""

import hashlib
import re
from datetime import date
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.base import now
from db.codes import Verdict
from db.people import Account, Role
from db.tables import AuditEntry, Lot, Report
from reports.document import Letterhead
from reports.lot import lot_report
from station.common.errors import StationError
from station.common.files import write_whole
from station.inspection.actions import Action
from station.inspection.certification.evidence import Evidence
from station.inspection.certification.identity import as_witness
from station.inspection.certification.verdict import LotStatus, judge
from station.inspection.lots.details import clean_reason, clean_text
from station.inspection.lots.register import find_lot, unfrozen_lot
from station.inspection.people.certificates import fingerprint
from station.inspection.people.signatories import require_independent
from station.inspection.people.signing_keys import identity_for_signing
from station.inspection.records.permissions import NotAllowed
from station.inspection.records.standing import (
    ISSUED,
    REOPENED,
    WITHDREW,
    Standing,
    reports_of,
    withdrawn_lots,
)
from station.inspection.records.store import LotError, Records
from station.inspection.reporting.facts import Authorisation, draft_code, gather_facts

OUTPUT_FOLDER = "reports"


def letterhead(records: Records) -> Letterhead:
    """Give the lab's details and paper for the top of a PDF."""
    lab = records.lab
    logo = records.home / lab.logo if lab.logo else None
    return Letterhead(lab.name, lab.address, lab.contact, logo, lab.paper, records.home / "fonts")


def output_path(records: Records, name: str, suffix: str = ".pdf") -> Path:
    """Name a file in the home folder's `reports`. Only letters and digits of `name` reach the file's name."""
    return records.home / OUTPUT_FOLDER / (re.sub(r"[\W_]+", "-", name).strip("-")[:60] + suffix)


def save_pdf(path: Path, content: bytes) -> Path:
    """Write a PDF whole, and refuse a name that is not a PDF's."""
    if path.suffix.lower() != ".pdf":
        raise StationError(f"{path} is not named as a PDF. End the name with .pdf.")
    write_whole(path, content)
    return path


def report_pdf(records: Records, lot: str, number: str | None = None) -> tuple[bytes, str]:
    """Give the issued PDF byte for byte, or a marked draft if none holds, and a name for its file.

    `number` picks one that no longer holds, which its file's name then says.
    """
    with records.db.read() as session:
        found = find_lot(session, lot)
        if wanted := number or found.report_number:
            report = next(
                (each for each in reports_of(session, found) if each.number == wanted.upper()), None
            )
            if report is None:
                raise LotError(
                    f"Lot {found.name} has no report {wanted}. See its list of reports.", Action.SHOW_LOT
                )
            content = records.files.read(
                session.scalars(select(Report.file).filter_by(number=report.number)).one()
            )
            name = f"report {report.number} {report.standing if report.why else ''}"
        else:
            facts, pictures = gather_facts(records, session, found, Authorisation())
            content, name = lot_report(facts, pictures, letterhead(records)), f"draft {found.id} {found.name}"
    return content, output_path(records, name).name


def write_report(records: Records, lot: str, path: Path | None = None, number: str | None = None) -> Path:
    """Write what `report_pdf` gives to `path`, or else into the home folder's reports."""
    content, name = report_pdf(records, lot, number)
    return save_pdf(path or records.home / OUTPUT_FOLDER / name, content)


def _next_number(session: Session, simulated: bool) -> str:
    prefix = f"SIM-{date.today().year}-" if simulated else f"{date.today().year}-"
    used = list(session.scalars(select(Report.number).where(Report.number.startswith(prefix))))
    # A customer may hold a report that was issued after the backup from which these records were restored.
    for details in session.scalars(select(AuditEntry.details).filter_by(action="restored")):
        used += [number for number in details.get("later_reports", ()) if number.startswith(prefix)]
    return f"{prefix}{max((int(number.removeprefix(prefix)) for number in used), default=0) + 1:05}"


def _require_ready(status: LotStatus, without_verdict: bool) -> None:
    lot = status.lot
    steps = "".join(f"\n- {step}" for step in status.todo)
    if not status.is_issuable:
        raise LotError(f"The report on lot {lot.name} cannot be issued yet.{steps}")
    if status.verdict is Verdict.NONE and not without_verdict:
        raise LotError(
            f"Lot {lot.name} has no verdict yet. Finish these, or issue it with no verdict.{steps}",
            field="anyway",
        )


def _signer_and_role(account: Account | None, signer: str, role: str) -> tuple[str, str]:
    signer, role = clean_text(signer, "The signer's name"), clean_text(role, "The signer's role")
    if account is None:
        if not signer:
            raise LotError("A report needs the name of the person who authorises it.")
        return signer, role or "Signatory"
    if signer.casefold() not in ("", account.key):
        raise NotAllowed(f"{account.name} is signed in, and cannot sign for {signer}.", Action.SIGN_IN)
    if role not in ("", account.title):
        raise NotAllowed("A signer's role is the job title of their account, which a manager can change.")
    return account.name, f"Signatory, {account.title}" if account.title else "Signatory"


def show_for_signing(records: Records, lot: str) -> tuple[LotStatus, str]:
    """Give what a signer is to see of a lot, and the code by which `issue_report` knows that they did."""
    with records.db.read() as session:
        found = find_lot(session, lot)
        status = judge(found, Evidence(records, session, [found]))
        return status, draft_code(session, status)


def issue_report(
    records: Records,
    lot: str,
    signer: str = "",
    without_verdict: bool = False,
    role: str = "",
    seen: str = "",
) -> Report:
    """Number, sign and freeze the report, and with it the lot.

    With accounts, the signer is the person who is signed in. Without, `signer` and `role` are as typed.
    `seen` is the code of the lot as the signer saw it, which must still be its code.
    """
    account = records.require(Role.SIGNATORY)
    signer, role = _signer_and_role(account, signer, role)
    with records.db.write() as session:
        found = unfrozen_lot(session, lot)
        evidence = Evidence(records, session, [found])
        status = judge(found, evidence)
        if seen and seen.strip().lower() != draft_code(session, status):
            raise LotError(
                f"Lot {found.name} has changed since you saw it, so nothing is signed. "
                f"Look at it again before you sign. It now has {status.summary}"
            )
        _require_ready(status, without_verdict)
        if account:
            require_independent(session, found, account)
        identity = identity_for_signing(records, session)
        number = _next_number(session, found.simulated)
        issue = Authorisation(number, signer, str(date.today()), role, fingerprint(identity.certificate))
        facts, pictures = gather_facts(records, session, found, issue)
        unsigned = lot_report(facts, pictures, letterhead(records))
        content = identity.sign_pdf(unsigned, signer, f"Issue of report {number}")
        report = Report(
            number=number,
            lot_id=found.id,
            at=now(),
            signer=signer,
            verdict=facts.verdict,
            allowed=facts.allowed,
            sensitivity=facts.sensitivity,
            factors=status.factors,
            supersedes=facts.supersedes,
            sha256=hashlib.sha256(content).hexdigest(),
            file=records.files.put("reports", ".pdf", content),
            facts=facts.model_dump(mode="json", exclude_unset=True),
        )
        session.add(report)
        found.report_number, found.amendment_reason = number, ""
        witness = as_witness(found, evidence.pictures[found.id].size_mm, evidence.history)
        found.witness = witness if report.verdict is Verdict.PASS else None
        records.log(
            session,
            ISSUED,
            found.name,
            number=number,
            signer=signer,
            verdict=report.verdict,
            sha256=report.sha256,
        )
    return report


def amend_report(records: Records, lot: str, reason: str) -> str:
    """Reopen an issued or withdrawn lot, and give the number of the report that its next one replaces."""
    if not (reason := clean_reason(reason)):
        raise LotError("An amendment needs a reason, which the new report prints.")
    with records.db.write() as session:
        found = find_lot(session, lot)
        if (number := found.report_number or withdrawn_lots(session).get(found.name)) is None:
            raise LotError(f"Lot {found.name} is not frozen by a report, so it can be changed as it is.")
        found.report_number, found.amendment_reason = None, reason
        records.log(session, REOPENED, found.name, number=number, reason=reason)
    return number


def withdraw_report(records: Records, number: str, reason: str) -> str:
    """Take a report back for good, and say what follows. The lot has no verdict until it is reopened."""
    number = clean_text(number, "The report's number").upper()
    if not (reason := clean_reason(reason)):
        raise LotError("A withdrawal needs a reason, which is given to whoever verifies the report.")
    with records.db.write() as session:
        lot = session.scalar(select(Lot).join(Report).where(Report.number == number))
        if lot is None:
            raise LotError(
                f"There is no report '{number}'. Give the report's number, not its lot's.", Action.LIST_LOTS
            )
        [report] = (each for each in reports_of(session, lot) if each.number == number)
        if report.standing in (Standing.SUPERSEDED, Standing.WITHDRAWN):
            raise LotError(f"Report {number} is {report.standing} already. {report.why}")
        lot.report_number, lot.witness, lot.amendment_reason = None, None, reason
        records.log(session, WITHDREW, lot.name, number=number, reason=reason)
    return (
        f"Report {number} is withdrawn, and lot {lot.name} has no verdict. Tell {lot.customer}, "
        "since the copies that were sent do not show it."
    )
