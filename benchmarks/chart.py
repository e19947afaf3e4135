"""A run as a chart of ratios."""

import statistics
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.catalog import LIBRARY, NUMBA, TAICHI, WORKLOAD_KINDS
from benchmarks.measure import Outcome

_STYLES = {
    TAICHI: ("Taichi", "#0072b2", "o"),
    LIBRARY: ("OpenBLAS or OpenCV", "#009e73", "s"),
    NUMBA: ("Numba", "#d55e00", "D"),
}


def draw(outcomes: list[Outcome], path: Path) -> bool:
    """Write the chart to `path`, unless the run has no ratios for it."""
    workloads = [outcome for outcome in outcomes if outcome.case.kind in WORKLOAD_KINDS]
    rows = [outcome for outcome in workloads if any(map(outcome.ratios, _STYLES))]
    if not rows:
        return False
    figure = Figure(figsize=(8, 1.3 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for shift, (peer, (label, colour, marker)) in zip((-0.22, 0, 0.22), _STYLES.items(), strict=True):
        points = [(row + shift, ratios) for row, outcome in enumerate(rows) if (ratios := outcome.ratios(peer))]
        for height, ratios in points:
            axes.hlines(height, min(ratios), max(ratios), color=colour, linewidth=1)
        if points:
            medians = [statistics.median(ratios) for _, ratios in points]
            axes.scatter(medians, [height for height, _ in points], s=18, color=colour, marker=marker, label=label)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(rows)), [outcome.case.name for outcome in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlabel("How many times faster taichi_go is (median and range of the rounds)")
    axes.grid(axis="x", linewidth=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
    return True
