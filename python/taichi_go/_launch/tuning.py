"""Times other plans for a kernel's loops on its real launches, and keeps the fastest.

The compiler names the rivals of each loop. Each round compiles the next ones on a thread of its own, while the launches
go on, and then lets the launches alternate between the two kernels. Loops are judged one by one.
"""

import threading
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

from taichi_go import _errors, _forks, _native, _schema

Strategies = tuple[_schema.Strategy, ...]
Build = Callable[[Strategies], _native.Executable]

_MODELLED: _schema.Strategy = {"way": "", "lanes": 0, "on_trial": False, "rivals": 0, "gain": 1.0}
# A round starts when the loops have run for so many compilations; each later one waits half as long again.
_PATIENCE = 2
_LEAST_COMPILING = 10**8  # cycles: code that came from the cache says nothing of what a rival will cost
_LEAST_LAUNCHES = 4  # A kernel that is launched less often would end before its trial.
_LONG_LAUNCHES = 32
_LEAST_SHARE = 0.05  # of the kernel's time, for a loop to be worth a trial
_MATCHES = 5
_WINNING, _HOPELESS, _DECISIVE = 1.05, 0.7, 1.3


class _GiveUp(Exception):
    """A rival cannot be built now, as in a forked child or without memory. The launches go on as they were."""


class Tuner:
    """Redirects one executable, which calls it back after a launch. It holds neither that nor any field."""

    def __init__(self, home: _native.Executable, rivals: Sequence[Strategies], build: Build, cycles: int) -> None:
        self.strategies: Strategies = ()  # those of the code that runs, once any has been measured
        self._home = weakref.ref(home)
        self._best: _native.Executable | None = None  # None for the executable itself
        self._build = build
        self._steps = self._tune([list(each) for each in rivals], _PATIENCE * max(cycles, _LEAST_COMPILING))
        next(self._steps)

    def _advance(self) -> None:
        try:
            next(self._steps)
        except (StopIteration, _GiveUp):
            self._executable(None).redirect(self._best, None, 0)

    def _executable(self, stand_in: _native.Executable | None) -> Any:
        return stand_in or self._home()

    def _run(self, stand_in: _native.Executable | None, cycles: int = 0) -> Generator[None, None, list[int]]:
        """Lets launches run some code, once or for so long, and returns what each loop took."""
        before = self._executable(stand_in).loop_cycles()
        self._executable(None).redirect(stand_in, self._advance, sum(before) + cycles)
        yield
        return [end - start for start, end in zip(before, self._executable(stand_in).loop_cycles())]

    def _tune(self, waiting: list[list[_schema.Strategy]], patience: int) -> Iterator[None]:
        best = [_MODELLED] * len(waiting)
        spent = yield from self._run(None, patience)
        for _ in range(_LEAST_LAUNCHES):
            launch = sum((yield from self._run(None)))
        if launch > patience // 8:  # A few launches of a slow rival would cost more than compiling it.
            yield from self._run(None, patience := _LONG_LAUNCHES * launch)
        waiting = [each if cycles >= _LEAST_SHARE * sum(spent) else [] for each, cycles in zip(waiting, spent)]
        while trial := {loop: each.pop(0) for loop, each in enumerate(waiting) if each}:
            tried: list[_schema.Strategy] = [
                {**trial.get(loop, kept), "on_trial": True} for loop, kept in enumerate(best)
            ]
            rival = yield from self._compile(tuple(tried), patience)
            gains = yield from self._compare(rival, list(trial))
            for loop, strategy in trial.items():
                winner, gain = (strategy, gains[loop]) if gains[loop] > _WINNING else (best[loop], 1.0)
                best[loop] = {**winner, "rivals": best[loop]["rivals"] + 1, "gain": best[loop]["gain"] * gain}
            # Its loops are loaded already, so this is quick. It also puts the verdict into the disk cache.
            self._best = yield from self._compile(tuple(best), patience)
            self.strategies = tuple(best)
            if any(waiting):
                yield from self._run(self._best, patience := 3 * patience // 2)

    def _compile(self, strategies: Strategies, patience: int) -> Generator[None, None, _native.Executable]:
        built: list[_native.Executable] = []

        def work() -> None:
            try:
                built.append(self._build(strategies))
            except (MemoryError, _errors.TaichiRuntimeError):
                return

        # Not a daemon: the process must not take LLVM down under it.
        thread = threading.Thread(target=work, name="taichi_go tuning", daemon=False)
        try:
            thread.start()
        except RuntimeError:
            raise _GiveUp from None
        while thread.is_alive():
            yield from self._run(self._best, patience // 1000)
        if not built:
            raise _GiveUp
        return built[0]

    def _compare(self, rival: _native.Executable, loops: list[int]) -> Generator[None, None, dict[int, float]]:
        """Returns the rival's speed over the holder's, by loop. The order of a match cancels a trend in the work."""
        ratios: dict[int, list[float]] = {loop: [] for loop in loops}
        yield from self._run(rival)  # Its first launch learns how many threads to wake.
        for _ in range(_MATCHES):
            times = []
            for contender in (self._best, rival, rival, self._best):
                times.append((yield from self._run(contender)))
            for loop in loops:
                ratios[loop].append((1 + times[0][loop] + times[3][loop]) / (1 + times[1][loop] + times[2][loop]))
            if all(max(each) < _HOPELESS or len(each) > 1 and min(each) > _DECISIVE for each in ratios.values()):
                break
        # A win must not rest on noise: all matches but one must show it.
        median = _forks.import_module("statistics").median
        return {loop: median(each) if sorted(each)[:2][-1] > 1 else 1.0 for loop, each in ratios.items()}
