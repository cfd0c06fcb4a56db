"""Scores as tables."""

from typing import TYPE_CHECKING

from rich import box
from rich.table import Table

from station.core.console.output import stdout

if TYPE_CHECKING:
    from station.core.scores import Rates, Scores


def print_scores(scores: "Scores") -> None:
    matrix = Table(
        "true \\ answered",
        box=box.SIMPLE_HEAD,
        title="Confusion matrix",
        title_justify="left",
        padding=(0, 1, 0, 0),
    )
    numbered = len(scores.classes) > 4
    for number, name in enumerate(scores.classes, 1):
        matrix.add_column(str(number) if numbered else name, justify="right")
    rates = Table("class", "sensitivity", "specificity", box=box.SIMPLE_HEAD)
    for number, (name, row) in enumerate(zip(scores.classes, scores.confusion_matrix, strict=True), 1):
        matrix.add_row(f"{number} {name}" if numbered else name, *map(str, row))
        rates.add_row(
            name, *(_share(scores.per_class[name], rate) for rate in ("sensitivity", "specificity"))
        )
    stdout.print(matrix, *[rates] * (len(scores.classes) > 2))
    for rate in ("sensitivity", "specificity", "accuracy", "balanced_accuracy"):
        stdout.print(f"{rate.replace('_', ' '):18} {_share(scores, rate)}")
    stdout.print(f"{scores.samples:,} samples; 95% intervals in brackets.")


def _share(rates: "Rates", name: str) -> str:
    if name not in rates.intervals:
        return "no samples"
    low, high = rates.intervals[name]
    return f"{getattr(rates, name):.1%} ({100 * low:.1f} to {100 * high:.1f})"
