"""`schemes`, `validate`, `issue`, `amend`, `withdraw`, `verify` and `batch-report`."""

from pathlib import Path
from typing import Annotated

import typer

from station.cli import lot_options as o
from station.cli.options import HolderName, Scale, comma_list, holder_named
from station.console.output import Problems, progress_bar, say

app = typer.Typer()

Pdf = Annotated[
    Path | None, o.text_option("FILE.pdf", "Else in the home folder's reports.", "-o", "--output")
]


@app.command(epilog="Example: seedstation schemes --confirm philippines")
def schemes(
    confirm: Annotated[
        o.Text, o.text_option("NAME", "State that these limits are those in force.", "--confirm")
    ] = None,
    person: o.Person = None,
) -> None:
    """List the certification schemes. No verdict is given on one until the lab confirms its limits."""
    from fixtures.schemes import list_schemes, load_scheme
    from station.inspection.certification.schemes import confirm_limits, confirmed_factors

    with o.records_for(person) if confirm else o.records_to_read() as records:
        listed = list_schemes(records.home)
        if confirm:
            confirm_limits(records, load_scheme(confirm, records.home))
        for name, scheme in ({confirm: listed[confirm]} if confirm in listed else listed).items():
            confirmed = confirmed_factors(records, scheme)
            state = "confirmed" if len(confirmed) == len(scheme.factors) else "NOT confirmed"
            if 0 < len(confirmed) < len(scheme.factors):
                state = f"confirmed only for {', '.join(factor.name for factor in confirmed)}"
            print(f"{name}: {state}", scheme.title, *scheme.factors, sep="\n  ")
            if not all(each.is_count for each in scheme.factors):
                print(f"  Percentages are {scheme.rounding}.")
            print(f"  Source: {scheme.source}. {scheme.status}".rstrip())
        say(f"A lab's own schemes go in {records.home / 'schemes'}.")


@app.command(epilog="Example: seedstation validate lab.model known-seeds/ --holder default")
def validate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="[MODEL] DATA", help="A model, and a folder with sub-folders weedy and cultivated."
        ),
    ],
    dehulled: Annotated[
        bool,
        typer.Option(
            "--dehulled", help="Validate the dehulled test. DATA then has sub-folders red and white."
        ),
    ] = False,
    weedy: o.WeedyClasses = "",
    holder: HolderName = None,
    mm_per_px: Scale = None,
    scheme: Annotated[
        o.Text, o.text_option("NAME", "A scheme for these seeds' crop; else the lab's.", "--scheme")
    ] = None,
    person: o.Person = None,
) -> None:
    """Validate a model on the lab's known seeds, and record its sensitivity.

    Photograph at least 59 weedy and 59 cultivated seeds that the model has never seen, just as lots are
    photographed. With --holder this validates tray mode; without, bulk mode. The dehulled test takes no
    model, and needs 10 red kernels and 50 white ones.
    """
    if len(paths) != (1 if dehulled else 2):
        raise typer.BadParameter("give a MODEL and DATA, or --dehulled and DATA.")
    from fixtures.schemes import load_scheme
    from station.core.models.model import load_model
    from station.inspection.certification.rules import describe_validation
    from station.inspection.certification.validation import ValidationSet, validate_screen
    from station.inspection.screening.screens.choosing import screen_of
    from station.inspection.screening.screens.dehulled import DehulledTest

    problems, screen = Problems(), DehulledTest() if dehulled else screen_of(load_model(paths[0]))
    say(screen.summary)
    with o.records_for(person) as records, progress_bar() as on_progress:
        terms = load_scheme(scheme, records.home) if scheme else None
        known = ValidationSet(paths[-1], comma_list(weedy), holder_named(holder), mm_per_px, terms)
        result = validate_screen(records, screen, known, problems, on_progress)
    print(describe_validation(result))
    if problems.count or not result.accepted:
        raise typer.Exit(1)


@app.command(epilog="Example: seedstation issue L7 --signer 'A. Name' -o L7.pdf")
def issue(
    lot: o.LotName,
    signer: Annotated[
        o.Text, o.text_option("NAME", "Who authorises the report. With accounts, they sign in.", "--signer")
    ] = None,
    role: Annotated[
        str, o.text_option("TEXT", "The signer's role, in a lab with no accounts.", "--role")
    ] = "",
    output: Pdf = None,
    without_verdict: Annotated[
        bool, typer.Option("--no-verdict", help="Issue it even if it has no verdict.")
    ] = False,
    draft: Annotated[
        str, o.text_option("CODE", "Sign only if the lot is as in the draft with this code.", "--draft")
    ] = "",
    person: o.Person = None,
) -> None:
    """Number, sign and freeze a lot's report."""
    from station.cli.people.signing_in import signed_in
    from station.inspection.reporting.issuing import issue_report, show_for_signing, write_report

    with o.records_to_read(person) as anyone:
        status, seen = show_for_signing(anyone, lot)
        say(f"Lot {status.lot.name}: {status.summary}")
        records = signed_in(anyone, signer or person)
        if signer is None and not records.signed_in:
            raise typer.BadParameter("name the person who authorises the report.", param_hint="--signer")
        report = issue_report(records, lot, signer or "", without_verdict, role, draft or seen)
        replaces = f" It supersedes report {report.supersedes}." if report.supersedes else ""
        say(f"Issued report {report.number}; verdict: {report.verdict}.{replaces}")
        print(write_report(records, lot, output))
        o.remind_of_backup(records)


@app.command(epilog="Example: seedstation amend L7 --reason 'Variety was misspelt'")
def amend(lot: o.LotName, reason: o.Reason, person: o.Person = None) -> None:
    """Reopen an issued lot. Correct it and `issue` again: that supersedes the old report, and both stay."""
    from station.inspection.reporting.issuing import amend_report

    with o.records_for(person) as records:
        number = amend_report(records, lot, reason)
    say(f"Lot {lot} is open again. Report {number} no longer holds, and `seedstation issue` replaces it.")


@app.command(epilog="Example: seedstation withdraw 2026-00012 --reason 'Sample of another lot'")
def withdraw(
    report: Annotated[str, typer.Argument(metavar="REPORT", help="The report's number.")],
    reason: o.Reason,
    person: o.Person = None,
) -> None:
    """Take back an issued report for good. It stays on file, and its lot is left with no verdict."""
    from station.inspection.reporting.issuing import withdraw_report

    with o.records_for(person) as records:
        say(withdraw_report(records, report, reason))
        o.remind_of_backup(records)


@app.command(epilog="Example: seedstation verify L7.pdf")
def verify(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="PDFs, or a backup's folder. With none, all the records."),
    ] = None,
) -> None:
    """Tell whether a PDF is a report that holds, or the records or a backup are whole. Exits 1 if not."""
    from station.inspection.backups.restoring import verify_backup
    from station.inspection.records.verifying import verify_pdf, verify_records

    if paths and not (len(paths) == 1 and paths[0].is_dir()):
        with o.records_to_read() as records:
            findings = [verify_pdf(records, path) for path in paths]
        print("\n".join(finding.message for finding in findings))
        raise typer.Exit(0 if all(finding.holds for finding in findings) else 1)
    with progress_bar() as on_progress:
        if paths:
            integrity = verify_backup(paths[0], on_progress)
        else:
            with o.records_to_read() as records:
                integrity = verify_records(records, on_progress)
                o.remind_of_backup(records)
    print(integrity)
    raise typer.Exit(1 if integrity.faults else 0)


@app.command(epilog="Example: seedstation batch-report --from 2026-01-01 --to 2026-03-31 -o q1.pdf")
def batch_report(
    lots: o.LotNames = None,
    since: o.Since = None,
    until: o.Until = None,
    grower: o.Grower = None,
    variety: o.Variety = None,
    output: Pdf = None,
    person: o.Person = None,
) -> None:
    """Write the QA report on many lots: verdicts, growers, review and control charts."""
    from station.inspection.office.qa_report import write_batch_report

    selection = o.selection_of(lots, since, until, grower, variety)
    with o.records_for(person) as records:
        print(write_batch_report(records, selection, output))
