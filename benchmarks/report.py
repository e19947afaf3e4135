"""A run as Markdown."""

import platform
import re
import statistics
from pathlib import Path

from benchmarks import peers
from benchmarks.catalog import (
    GROUPS,
    HALIDE,
    LIBRARY,
    MAIN_KINDS,
    NUMBA,
    NUMPY,
    OURS,
    PEERS,
    QUADRANTS,
    TAICHI,
    WORKLOAD_KINDS,
)
from benchmarks.measure import Outcome
from benchmarks.targets import judge

_LEGEND = (
    "A ratio is the peer's time over taichi_go's, so above 1 taichi_go is faster. It is the median of the rounds, with "
    "the lowest and the highest in brackets, and is given only where the results agree."
)
_SECTIONS = {
    "Regular loops": MAIN_KINDS,
    "Irregular loops": ("irregular",),
    "Dense nests": ("dense",),
    "One thread against hand-written SIMD": ("ceiling",),
    "Calls from Python": ("calls",),
    "Compile time": ("compile",),
    "Start of the process to first result, warm cache": ("start",),
    "Gradients and sparse fields": ("autodiff", "sparse"),
}


def markdown(outcomes: list[Outcome], threads: int, notices: list[str]) -> str:
    processor = next(iter(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())), platform.machine())
    versions = ", ".join(dict.fromkeys(peers.version(peer) for peer in _peers_of(outcomes)))
    parts = [f"{processor}, {threads} threads, Python {platform.python_version()}; {versions}.", _LEGEND]
    parts += ["## Summary", "The geometric mean, and in brackets the least ratio.", _summary(outcomes)]
    for title, kinds in _SECTIONS.items():
        if chosen := [outcome for outcome in outcomes if outcome.case.kind in kinds]:
            parts += [f"## {title}", _times(chosen)]
    if chosen := [outcome for outcome in outcomes if outcome.case.kind in WORKLOAD_KINDS]:
        parts += ["## First call with an empty cache, and peak memory", _first_calls(chosen)]
    parts += ["## Targets", _targets(outcomes)]
    if problems := notices + _failures(outcomes):
        parts += ["## Not run, or not in agreement", "\n".join(f"- {problem}" for problem in problems)]
    return "\n\n".join(parts) + "\n"


def progress(outcome: Outcome) -> str:
    cells = [f"{peer} {cell}" for peer in outcome.records if (cell := _cell(outcome, peer))]
    return f"{outcome.case.name:26}" + "   ".join(cells)


def _summary(outcomes: list[Outcome]) -> str:
    def cell(kinds: tuple[str, ...], peer: str) -> str:
        ratios = [statistics.median(o.ratios(peer)) for o in outcomes if o.case.kind in kinds and o.ratios(peer)]
        return (
            f"{_number(statistics.geometric_mean(ratios))}x ({_number(min(ratios))}) over {len(ratios)}"
            if ratios
            else ""
        )

    columns = [peer for peer in (TAICHI, NUMBA, LIBRARY, HALIDE) if peer in _peers_of(outcomes)]
    return _table(
        ["Group", *columns], [[name, *(cell(kinds, peer) for peer in columns)] for name, kinds in GROUPS.items()]
    )


def _times(outcomes: list[Outcome]) -> str:
    columns = [peer for peer in _peers_of(outcomes) if any(_cell(outcome, peer) for outcome in outcomes)]
    rows = [[o.case.kind, o.case.name, *(_cell(o, peer) for peer in columns)] for o in outcomes]
    return _table(["Kind", "Case", *columns], rows)


def _cell(outcome: Outcome, peer: str) -> str:
    record = outcome.records.get(peer)
    if record is None:
        return ""
    if record.failure:
        return "failed"
    if peer == NUMPY and outcome.case.kind == "compile":
        return ""  # it compiles nothing, and is there only to check the result
    ratios = outcome.ratios(peer)
    if peer == OURS or not ratios:
        return _duration(statistics.median(record.seconds))
    spread = f" ({_number(min(ratios))}-{_number(max(ratios))})" if len(ratios) > 1 else ""
    return f"{_number(statistics.median(ratios))}x{spread}"


def _first_calls(outcomes: list[Outcome]) -> str:
    columns = [peer for peer in _peers_of(outcomes) if peer in (OURS, TAICHI, QUADRANTS)]
    rows = []
    for outcome in outcomes:
        records = [outcome.sound(peer) for peer in columns]
        cells = [f"{_duration(r.first_call)}, {r.peak_bytes / 2**20:.0f} MiB" if r else "" for r in records]
        rows.append([outcome.case.name, *cells])
    return _table(["Case", *columns], rows)


def _targets(outcomes: list[Outcome]) -> str:
    verdicts = judge(outcomes)
    rows = [
        [v.what, f"{'at most' if v.at_most else 'at least'} {v.target:g}x", f"{_number(v.measured)}x", v.status, v.note]
        for v in verdicts
        if v.measured is not None
    ]
    table = _table(["What", "Target", "Measured", "Status", "Over"], rows)
    missing = len(verdicts) - len(rows)
    return table + (f"\n\nThis run did not measure {missing} of the {len(verdicts)} targets." if missing else "")


def _failures(outcomes: list[Outcome]) -> list[str]:
    return [
        f"{outcome.case.name}, {peer}: {record.failure.splitlines()[-1][:200]}"
        for outcome in outcomes
        for peer, record in outcome.records.items()
        if record.failure
    ]


def _peers_of(outcomes: list[Outcome]) -> list[str]:
    return [peer for peer in PEERS if any(peer in outcome.records for outcome in outcomes)]


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _duration(seconds: float) -> str:
    unit, scale = next((unit, scale) for unit, scale in _UNITS if seconds >= scale or unit == "ns")
    return f"{_number(seconds / scale)} {unit}"


_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def _number(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
