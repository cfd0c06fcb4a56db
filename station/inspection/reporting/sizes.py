"""The distributions of a lot's length, width and colour."""

import numpy as np

from db.tables import Lot
from reports.lot_facts import Histogram
from station.core.arrays import Bools, Floats
from station.inspection.lots.portions import describe_portions
from station.inspection.records.store import Records
from station.inspection.reporting.grain_measures import Grains, class_lines, purity_estimate, read_grains

_ENTERED = " as entered"
_BINS = 28
# Rec. 601 weights of red, green and blue in brightness.
_LUMA = (0.299, 0.587, 0.114)


def _plot(title: str, unit: str, values: Floats, weedy: Bools) -> Histogram:
    # A few freak objects would squeeze the rest into one bar; a confirmed seed is always in view.
    low, high = np.quantile(values, [0.001, 0.999])
    low, high = values[weedy].min(initial=low), values[weedy].max(initial=high)
    room = max(0.05 * (high - low), 0.02 * high, 0.01)
    counts, edges = np.histogram(values, _BINS, (low - room, high + room))
    marked = np.unique(values[weedy].round(3))[:500]
    return Histogram(
        title=title, unit=unit, edges=edges.tolist(), counts=counts.tolist(), marked=marked.tolist()
    )


def _summary(values: Floats, unit: str) -> str:
    digits = 2 if unit == "mm" else 0
    low, high = np.quantile(values, [0.05, 0.95])
    return (
        f"mean {values.mean():.{digits}f} {unit}, standard deviation {values.std():.{digits}f} {unit}; "
        f"90% of seeds from {low:.{digits}f} to {high:.{digits}f} {unit}"
    )


def _thousand_seed_weight(lot: Lot) -> str:
    read = lot.balances.keys() & {"tsw_g", "tsw_replicates"}
    how = " (read from the balance)" if read else ""
    if lot.portions:
        return f"{lot.tsw_g:g} g, from {describe_portions(lot)}"
    if lot.tsw_replicates:
        return f"{lot.tsw_g:g} g, from replicates of 100 seeds that weighed {lot.tsw_replicates} g{how}"
    return f"{lot.tsw_g:g} g{how or _ENTERED}" if lot.tsw_g else ""


def describe_sizes(records: Records, lot: Lot) -> list[tuple[str, str]]:
    """Give a labelled line for each measure of the lot's seeds."""
    with records.db.read() as session:
        lines = [*lot_sizes(lot, read_grains(session, lot))[1], *purity_estimate(session, lot)]
    return [line for line in lines if line[1]]


def lot_sizes(lot: Lot, grains: Grains | None) -> tuple[list[Histogram], list[tuple[str, str]]]:
    """Give histograms and summary lines of the whole seeds, in mm if any picture has a scale."""
    if grains is None:
        return [], []
    unit, whole = grains.unit, grains.whole
    lengths, widths = grains.lengths[whole], grains.widths[whole]
    weedy, colours = grains.weedy[whole], grains.colours[whole]
    brightness = colours @ _LUMA
    colour_plot = _plot("Colour", "brightness, 0 to 255; bars in the seeds' colour", brightness, weedy)
    sums = [np.histogram(brightness, colour_plot.edges, weights=plane)[0] for plane in colours.T]
    bars = (np.array(sums) / np.maximum(colour_plot.counts, 1)).T.round()
    colour_plot = colour_plot.model_copy(update={"colours": bars.tolist()})
    plots = [_plot("Length", unit, lengths, weedy), _plot("Width", unit, widths, weedy), colour_plot]
    return plots, [
        ("Length", _summary(lengths, unit)),
        ("Width", _summary(widths, unit)),
        (
            "Length to width",
            f"{np.mean(lengths / np.maximum(widths, 1e-6)):.2f}, over {len(lengths):,} whole seeds",
        ),
        *class_lines(lot, grains),
        ("Mean colour", "red {:.0f}, green {:.0f}, blue {:.0f}".format(*colours.mean(axis=0))),
        ("Thousand-seed weight", _thousand_seed_weight(lot)),
        ("Scale", "The pictures have no scale, so sizes are in pixels." if unit == "px" else ""),
    ]
