"""Starting and resetting the runtime, and the configuration in force."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from taichi_go import _arch, _dtypes, _logging, _native, _tracing
from taichi_go._config import Config, make_config
from taichi_go._errors import suggest

TAICHI_VERSION = (1, 7, 4)
"""The version of Taichi whose language taichi_go speaks."""

epoch = 0
"""Counts resets. Fields and compiled kernels belong to the epoch in which they were made."""


class _Override(threading.local):
    config: Config | None = None


_override = _Override()
_config: Config | None = None
_reset_callbacks: list[Callable[[], object]] = []


def config() -> Config:
    """Return the options in force, starting the runtime with the defaults if `init` has not run."""
    return _override.config or _config or _start_unasked()


@contextlib.contextmanager
def using(chosen: Config) -> Iterator[None]:
    """Put other options in force, on this thread only."""
    previous, _override.config = _override.config, chosen
    _dtypes.in_force.defaults = _dtypes.make_defaults(chosen.default_fp, chosen.default_ip)
    try:
        yield
    finally:
        _override.config = previous
        if previous is None:
            del _dtypes.in_force.defaults
        else:
            _dtypes.in_force.defaults = _dtypes.make_defaults(previous.default_fp, previous.default_ip)


def on_reset(callback: Callable[[], object]) -> None:
    """Have `callback` run at every reset, `init` included."""
    _reset_callbacks.append(callback)


def init(
    arch: Any = None,
    default_fp: Any = None,
    default_ip: Any = None,
    _test_mode: bool = False,
    enable_fallback: bool = True,
    require_version: str | None = None,
    **options: Any,
) -> Any:
    """Start afresh with the given options. Earlier fields become invalid, and kernels compile again when next called.

    Args:
        arch: `ti.cpu`, or `ti.python` to step through kernels in a debugger. A GPU back end, or a list of them,
            falls back to the CPU with a notice.
        default_fp: What `float` and float literals mean: `ti.f32` unless given.
        default_ip: What `int` and integer literals mean: `ti.i32` unless given.
        enable_fallback: If false, an arch other than the CPU is an error.
        require_version: The oldest version of Taichi that the program accepts, such as "1.6.0".
        options: Any other option of Taichi's, or one of the manual's page "Options", such as `check_nan`.
            Each defaults to the environment variable of its name in capitals after `TI_`.
    """
    _tracing.require_python_scope("ti.init()")
    # Everything is checked before the reset, so that a mistake costs no fields.
    if require_version is not None:
        _check_version(require_version)
    chosen = make_config({"default_fp": default_fp, "default_ip": default_ip, **options})
    wanted = _wanted_archs(os.environ.get("TI_ARCH") or arch)
    on_cpu = _arch.cpu in wanted or _arch.python in wanted
    _choose_arch(chosen, wanted)
    names = "a GPU" if wanted == _arch.gpu else " or ".join(each.name for each in wanted)
    if not on_cpu and not enable_fallback:
        raise RuntimeError(f"taichi_go runs on the CPU only, but {names} was asked for with enable_fallback=False")
    reset()
    _start(chosen)
    _logging.set_logging_level(chosen.log_level)
    if not on_cpu:
        _logging.warn(f"Running on the CPU ({_arch.cpu.name}) instead of {names}.")
    return chosen if _test_mode else None


def reset() -> None:
    """Free every field and compiled kernel, and forget the options. Decorated functions stay usable."""
    global _config, epoch
    _tracing.require_python_scope("ti.reset()")
    epoch += 1
    _native.forget_routes()
    for callback in _reset_callbacks:
        callback()
    _config = None
    _dtypes.InForce.defaults = _dtypes.make_defaults()


def sync() -> None:
    """Flush what kernels have printed. There is nothing to wait for: a kernel has finished when its call returns."""
    if sys.stdout is not None:
        sys.stdout.flush()


def _start(chosen: Config) -> Config:
    global _config
    _dtypes.InForce.defaults = _dtypes.make_defaults(chosen.default_fp, chosen.default_ip)
    _config = chosen
    return chosen


def _start_unasked() -> Config:
    chosen = make_config({})
    _choose_arch(chosen, [_arch.python] if os.environ.get("TI_ARCH") == _arch.python.name else [])
    return _start(chosen)


def _choose_arch(chosen: Config, wanted: list[_arch.Arch]) -> None:
    chosen.arch = next((each for each in wanted if each in (_arch.cpu, _arch.python)), _arch.cpu)
    if chosen.arch is _arch.python and chosen.check_races:
        raise ValueError("ti.init(): check_races=True needs compiled kernels, and so arch=ti.cpu")


def _wanted_archs(arch: Any) -> list[_arch.Arch]:
    if arch is None:
        return [_arch.cpu]
    if isinstance(arch, _arch.Arch):
        return [arch]
    if isinstance(arch, list | tuple) and arch:
        return [each for item in arch for each in _wanted_archs(item)]
    if isinstance(arch, str) and arch in _arch.BY_NAME:
        return _wanted_archs(_arch.BY_NAME[arch])
    raise ValueError(f"{arch!r} is not an arch such as ti.cpu.{suggest(str(arch), _arch.BY_NAME)}")


def _check_version(required: str) -> None:
    parts = str(required).split(".")[:3]
    if not all(part.isdigit() for part in parts):
        raise ValueError(f"require_version must look like '1.7.0', not {required!r}")
    version = tuple(int(part) for part in parts)
    if version[0] != TAICHI_VERSION[0] or version > TAICHI_VERSION:
        spoken = ".".join(map(str, TAICHI_VERSION))
        raise RuntimeError(f"this program requires Taichi {required}, and taichi_go implements {spoken}")
