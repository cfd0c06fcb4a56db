"""A 20,000-seed lot from trays: the time to store and report it, its size, and listing 1,000 such lots.

python -m benchmarks records [FOLDER to keep the PDFs in]
"""

import os
import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from benchmarks.common.commands import folder_bytes, run_command, show
from benchmarks.common.yardstick import median_ms
from benchmarks.lab._bench_lot import copy_lot
from fixtures.holders import load_holder
from fixtures.simulator.scene import render
from fixtures.simulator.trays import simulate_lot
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.verdict import lot_statuses
from station.inspection.demo import prepare_demo
from station.inspection.lots.register import edit_lot, get_lot
from station.inspection.office.exports import export_rows, write_table
from station.inspection.office.qa_report import write_batch_report
from station.inspection.office.selection import Selection
from station.inspection.reporting.issuing import issue_report, write_report
from station.inspection.review import decisions
from station.inspection.screening.examining import Offer
from station.inspection.screening.intake import Intake

TRAYS, DISTINCT_TRAYS, CONFIRMED = 1334, 60, 60


def seconds(job: Callable[[], object], runs: int = 3) -> float:
    """One run is timed cold, for a job that cannot be repeated."""
    return median_ms(job, runs=runs)[0] / 1000 if runs > 1 else timeit.timeit(job, number=1)


def main(folder: Path, pdfs: Path) -> None:
    demo = prepare_demo()
    records, lot = demo.records, demo.lot
    confirm_scheme(records, "philippines")
    edit_lot(records, lot, mass_g=500, scheme="philippines")
    intake = Intake(records, lot, demo.model, load_holder())
    offers = (Offer(render(scene), True) for scene in simulate_lot(7, weedy_share=0.01))
    examiner = intake.examiner
    trays, last = [examiner.examine(each) for each in islice(offers, DISTINCT_TRAYS)], next(offers)
    kernels = examiner.measure(last)
    show("Encoding a tray's pictures", f"{1000 * seconds(lambda: examiner.examine(last, kernels), 9):.0f} ms")
    stores = [
        seconds(lambda n=n: intake.take_plate(trays[n % len(trays)], allow_repeat=True), 1)
        for n in range(TRAYS)
    ]
    for name, times in {"first": stores[:100], "last": stores[-100:]}.items():
        show(f"Storing a tray, median of the {name} 100", f"{1000 * statistics.median(times):.0f} ms")
    # The trays repeat, and equal files are stored once, so the pictures' size is scaled up.
    pictures = TRAYS * folder_bytes(records.files.root / "pictures") / DISTINCT_TRAYS
    on_disk_gb = (pictures + sum(path.stat().st_size for path in records.home.glob("records.sqlite*"))) / 1e9
    show(f"On disk, {get_lot(records, lot).seeds:,} seeds", f"{on_disk_gb:.2f} GB", "1.5 GB")

    show(
        "Draft, before review",
        f"{seconds(lambda: write_report(records, lot, pdfs / 'flags.pdf')):.2f} s",
        "3 s",
    )
    waiting = decisions.queue(records, lot)
    for suspect in waiting:
        decisions.decide(records, suspect.id, "cultivated")
    write_report(records, lot, pdfs / "clean.pdf")
    for suspect in waiting[:CONFIRMED]:
        decisions.decide(records, suspect.id, "weedy")
    whole_command = run_command(records.home, "report", lot, "-o", folder / "draft.pdf").seconds
    show(f"`report` with {CONFIRMED} finds, start-up included", f"{whole_command:.2f} s", "3 s")
    show("Issuing it", f"{seconds(lambda: issue_report(records, lot, 'Signer'), 1):.2f} s", "3 s")
    write_report(records, lot, pdfs / "issued.pdf")
    for suffix in ("csv", "xlsx"):
        took = seconds(
            lambda s=suffix: write_table(folder / f"k.{s}", export_rows(records, Selection(), True)), 1
        )
        show(f"Exporting its kernels as {suffix.upper()}", f"{took:.2f} s")

    copy_lot(records, lot, 999)
    show(
        "Listing 1,000 such lots with their verdicts",
        f"{seconds(lambda: lot_statuses(records), 5):.3f} s",
        "0.3 s",
    )
    show("`lots`, start-up included", f"{run_command(records.home, 'lots').seconds:.2f} s")
    show(
        "Batch report on them",
        f"{seconds(lambda: write_batch_report(records, Selection(), pdfs / 'qa.pdf'), 1):.2f} s",
    )
    records.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SEEDSTATION_HOME"] = scratch
        main(Path(scratch), Path(sys.argv[1] if sys.argv[1:] else scratch))
