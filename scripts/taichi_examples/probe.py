"""Runs one program for a few frames, on Taichi or on taichi_go, and saves the numbers that it then holds.

Usage: probe.py taichi|taichi_go f32|f64 RESULT.npz FRAMES PROGRAM [ARGUMENT...]
"""

import importlib
import math
import os
import random
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

SECONDS_A_FRAME = "(seconds a frame)"
DEEPEST_ATTRIBUTE = 3
MOST_CELLS = 2**27


class Enough(BaseException):
    """Ends the program at its last frame."""


class Unattended:
    """A `ti.ui` window, and all that it hands out, with nobody at it. Taichi's own needs a GPU."""

    running = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("slider") or name in ("checkbox", "color_edit_3"):
            return lambda label, old_value, *args, **kwargs: old_value
        answers = {"get_event": False, "get_events": [], "is_pressed": False, "button": False, "get_cursor_pos": (0, 0)}
        return (lambda *args, **kwargs: answers[name]) if name in answers else self

    def __call__(self, *args: Any, **kwargs: Any) -> "Unattended":
        return self

    def __enter__(self) -> "Unattended":
        return self

    def __exit__(self, *exception: Any) -> None:
        pass


def limit_frames(ti: Any, frames: int, source: str) -> list[float]:
    """Raise `Enough` from the last `show`. The list that is returned gathers the processor time at each."""
    times: list[float] = []

    def show(window: Any, *args: Any) -> None:
        times.append(time.process_time())
        if len(times) == frames:
            raise Enough

    if "plt.pause" in source:
        importlib.import_module("matplotlib.pyplot").pause = show  # type: ignore[attr-defined]
    ti.GUI.show = Unattended.show = show  # type: ignore[attr-defined]
    ti.ui.Window = ti.ui.Scene = Unattended
    ti.tools.imshow = Unattended()  # It would wait for someone to close it.
    return times


def share_random_numbers(ti: Any) -> None:
    """Replace `ti.random` with one sequence for both compilers, which is drawn in order by a single thread."""
    init = ti.init

    def init_with_sequence(*args: Any, **kwargs: Any) -> None:
        init(*args, **kwargs, cpu_max_num_threads=1)
        state = ti.field(ti.u64, shape=())

        # A loop that calls this depends on its own earlier iterations, so it gets no SIMD lanes.
        @ti.real_func
        def draw() -> ti.f32:
            state[None] = state[None] * ti.u64(6364136223846793005) + ti.u64(1442695040888963407)
            return ti.cast(ti.cast(state[None] >> ti.u64(40), ti.i32), ti.f32) / 2**24

        @ti.func
        def bell():  # type: ignore[no-untyped-def]
            return (draw() + draw() + draw() - 1.5) * 2

        ti.random = lambda dtype=float: draw()
        ti.randn = bell

    ti.init = init_with_sequence


def double_the_precision(ti: Any) -> None:
    """Make every name for a single-precision type mean double precision."""
    init = ti.init
    ti.init = lambda *args, **kwargs: init(*args, **{**kwargs, "default_fp": ti.f64})
    ti.f32 = ti.float32 = ti.f64
    for size in (2, 3, 4):
        setattr(ti.math, f"vec{size}", ti.types.vector(size, ti.f64))
        setattr(ti.math, f"mat{size}", ti.types.matrix(size, size, ti.f64))


def numbers_in(ti: Any, name: str, value: Any, seen: set[int], depth: int = 0) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the fields, arrays and lists of numbers that can be reached from a variable, each under its path."""
    if id(value) in seen or depth > DEEPEST_ATTRIBUTE or isinstance(value, type | ModuleType | Unattended):
        return
    seen.add(id(value))
    if isinstance(value, ti.Field | ti.Ndarray):
        if can_export(value):
            yield from flattened(name, value.to_numpy())
        if isinstance(value, ti.ScalarField | ti.MatrixField) and can_export(value.grad):
            yield f"{name}.grad", value.grad.to_numpy()
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield name, value
    elif isinstance(value, list | tuple):
        if value and all(isinstance(entry, int | float | np.number) for entry in value):
            yield name, np.array(value)
        else:
            for index, entry in enumerate(value):
                yield from numbers_in(ti, f"{name}[{index}]", entry, seen, depth + 1)
    elif type(value).__module__ == "__main__":
        for attribute, entry in getattr(value, "__dict__", {}).items():
            yield from numbers_in(ti, f"{name}.{attribute}", entry, seen, depth + 1)


def can_export(field: Any) -> bool:
    """Whether the field is placed, and small enough to hold densely."""
    try:
        return math.prod(field.shape) <= MOST_CELLS
    except (AttributeError, RuntimeError):
        return False


def flattened(name: str, contents: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(contents, dict):
        for member, entry in contents.items():
            yield from flattened(f"{name}.{member}", entry)
    else:
        yield name, contents


def run(program: Path) -> dict[str, Any]:
    """Run a program as `__main__`, and return its globals with the locals of the functions that it was ended in."""
    main = ModuleType("__main__")
    main.__file__ = str(program)
    sys.modules["__main__"] = main
    variables = {}
    try:
        exec(compile(program.read_bytes(), program, "exec"), vars(main))
    except Enough as end:
        for frame, _ in traceback.walk_tb(end.__traceback__):
            if frame.f_globals is vars(main) and frame.f_locals is not vars(main):
                variables |= {f"{frame.f_code.co_name}:{name}": value for name, value in frame.f_locals.items()}
    return vars(main) | variables


def probe(compiler: str, precision: str, result: str, frames: str, program: str, *arguments: str) -> None:
    if compiler == "taichi_go":
        importlib.import_module("taichi_go.as_taichi")
    else:
        os.environ["TI_CPU_MAX_NUM_THREADS"] = "1"  # So that the reference is the same on every run.
    ti = importlib.import_module("taichi")
    source = Path(program).read_text(encoding="utf-8")
    times = limit_frames(ti, int(frames), source)
    if precision == "f64":
        double_the_precision(ti)
    if "ti.rand" in source:
        share_random_numbers(ti)
    random.seed(0)
    np.random.seed(0)
    time.perf_counter = lambda: len(times) / 60  # Some programs animate by the clock.
    time.time_ns = lambda: len(times) * 10**9 // 60
    sys.argv[:] = [program, *arguments]

    variables = run(Path(program))
    seen: set[int] = set()
    found = dict(pair for name, value in variables.items() for pair in numbers_in(ti, name, value, seen))
    if len(times) > 1:
        found[SECONDS_A_FRAME] = np.diff(times).min()
    np.savez(result, **{f"{name} ": array for name, array in found.items()})  # No name may be one of savez's own.


if __name__ == "__main__":
    probe(*sys.argv[1:])
