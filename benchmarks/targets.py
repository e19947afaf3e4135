"""The project's targets for speed and memory, held against a run."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchmarks.catalog import CASES, COPY, ISPC_8, ISPC_16, LIBRARY, MAIN_KINDS, NUMBA, NUMPY, OURS, TAICHI, UNGUARDED
from benchmarks.measure import Outcome

_NOISE = 0.95
"""A ratio of at least this counts as level."""

Figure = Callable[[Outcome], float | None]


@dataclass(frozen=True)
class Verdict:
    what: str
    target: float
    measured: float | None
    note: str
    complete: bool
    """False if a case that the target covers did not give a figure."""
    at_most: bool = False

    @property
    def status(self) -> str:
        if self.measured is None:
            return "not measured"
        met = self.measured <= self.target if self.at_most else self.measured >= self.target
        return ("met" if met else "MISSED") + ("" if self.complete else " (in part)")


def judge(outcomes: list[Outcome]) -> list[Verdict]:
    run = _Run(outcomes)
    main, taichi = _names(*MAIN_KINDS), _speed(TAICHI)
    calls, streams = ["scalar_call", "method_call"], ["saxpy", "dot", "maximum"]
    return [
        run.mean("regular loops, against Taichi", 3, main, taichi),
        run.mean("compute, against Taichi", 6, _names("compute"), taichi),
        run.mean("grids, against Taichi", 2, _names("grids"), taichi),
        run.mean("particles, against Taichi", 3, _names("particles"), taichi),
        run.mean("irregular loops, against Taichi", 4.5, _names("irregular"), taichi),
        run.mean("irregular loops, against Numba", 2.3, _names("irregular"), _speed(NUMBA)),
        run.mean("dense nests, against the libraries", 0.8, _names("dense"), _speed(LIBRARY)),
        run.worst("any regular loop, against the better of Taichi and Numba", _NOISE, main, _speed(TAICHI, NUMBA)),
        run.worst("one thread, against ISPC's better width", 0.8, _names("ceiling"), _speed(ISPC_8, ISPC_16)),
        run.worst("bandwidth, against a plain copy", 0.9, streams, _speed(COPY)),
        run.worst("a call, against Taichi", 20, calls, taichi),
        run.worst("a call, against Numba", 0.5, calls, _speed(NUMBA)),
        run.worst("many small kernels, against Taichi", 15, _names("overhead"), taichi),
        run.worst("`field[i]` from Python, against Taichi", 10, ["field_access"], taichi),
        run.worst("whole fields, against `numpy.copy`", _NOISE, ["to_numpy", "from_numpy"], _speed(NUMPY)),
        run.mean("first calls with an empty cache, against Taichi", 2, main, _saving("first_call")),
        run.worst("any first call, against Taichi", 0.5, main, _saving("first_call")),
        run.worst("start to first result with a warm cache, against Taichi", 3, _names("start"), taichi),
        run.worst("Taichi's peak memory over ours", 1, main, _saving("peak_bytes")),
        run.mean("speed with memory guards, against without", 0.95, main, _speed(UNGUARDED)),
        run.growth("compile time, from 100 to 1,000 statements", 15, "unrolled_100", "unrolled_1000"),
        run.growth("compile time, from 1,000 to 10,000 statements", 15, "unrolled_1000", "unrolled_10000"),
        run.growth("compile time, from 9x9 to 19x19 products (9.4x the body)", 14, "product_9x9", "product_19x19"),
        run.worst("autodiff, against Taichi", 3, _names("autodiff"), taichi),
        run.worst("autodiff, Taichi's peak memory over ours", 1, _names("autodiff"), _saving("peak_bytes")),
        run.worst("sparse, against Taichi", 2, _names("sparse"), taichi),
        run.worst("sparse, Taichi's peak memory over ours", 1, _names("sparse"), _saving("peak_bytes")),
        *(
            run.growth(f"{name}, {what} at ten times the size", 15, name, f"{name}_x10", memory=what == "peak memory")
            for name in ("sparse_mpm", "narrow_band")
            for what in ("time", "peak memory")
        ),
    ]


def _names(*kinds: str) -> list[str]:
    return [case.name for case in CASES if case.kind in kinds]


def _speed(*peers: str) -> Figure:
    """The median ratio against the best of those `peers` that have a version of the case."""

    def figure(outcome: Outcome) -> float | None:
        ratios = [outcome.ratios(peer) for peer in peers if peer in outcome.case.peers]
        return min(map(statistics.median, ratios)) if all(ratios) else None

    return figure


def _saving(attribute: str) -> Figure:
    def figure(outcome: Outcome) -> float | None:
        ours, theirs = outcome.sound(OURS), outcome.sound(TAICHI)
        return float(getattr(theirs, attribute) / getattr(ours, attribute)) if ours and theirs else None

    return figure


class _Run:
    def __init__(self, outcomes: list[Outcome]) -> None:
        self._outcomes = {outcome.case.name: outcome for outcome in outcomes}

    def mean(self, what: str, target: float, names: list[str], figure: Figure) -> Verdict:
        values = self._figures(names, figure)
        measured = statistics.geometric_mean(values.values()) if values else None
        return Verdict(what, target, measured, f"geometric mean of {len(values)}", len(values) == len(names))

    def worst(self, what: str, target: float, names: list[str], figure: Figure) -> Verdict:
        values = self._figures(names, figure)
        name = min(values, key=values.__getitem__, default="")
        note = f"worst of {len(values)}: {name}" if len(names) > 1 else name
        return Verdict(what, target, values.get(name), note, len(values) == len(names))

    def growth(self, what: str, target: float, small: str, large: str, memory: bool = False) -> Verdict:
        def cost(outcome: Outcome) -> float | None:
            ours = outcome.sound(OURS)
            if not ours or not any(outcome.ratios(peer) for peer in outcome.records if peer != OURS):
                return None
            return ours.peak_bytes if memory else statistics.median(ours.seconds)

        values = self._figures([small, large], cost)
        measured = values[large] / values[small] if len(values) == 2 else None
        return Verdict(what, target, measured, "", complete=True, at_most=True)

    def _figures(self, names: Iterable[str], figure: Figure) -> dict[str, float]:
        values = {name: figure(self._outcomes[name]) for name in names if name in self._outcomes}
        return {name: value for name, value in values.items() if value is not None}
