"""Runs a Taichi program on taichi_go, as `python` itself would run it."""

import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from taichi_go import _alias


def run_script(path: str, arguments: Sequence[str], name: str = "__main__") -> ModuleType:
    """Run a file as the module of that name, and return the module."""
    sys.argv[:] = [path, *arguments]
    if sys.path and not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    _alias.install()
    # Unlike runpy, leave the module in place afterwards: threads, exit handlers and pickles may still need it.
    loader = SourceFileLoader(name, os.path.abspath(path))
    main = sys.modules[name] = ModuleType(name)
    vars(main).update(__file__=loader.path, __loader__=loader)
    exec(compile(loader.get_data(loader.path), loader.path, "exec", dont_inherit=True), vars(main))
    return main


def run_module(name: str, arguments: Sequence[str]) -> None:
    """Run a module as `__main__`."""
    sys.argv[:] = [name, *arguments]
    if sys.path and not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.getcwd()  # Under the `taichi-go` command it is the command's own folder.
    _alias.install()
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def report(error: Exception) -> None:
    """Show an exception that the program did not catch, from the program's own first frame."""
    package = os.path.dirname(__file__)
    frames: TracebackType | None = error.__traceback__
    while frames is not None and (
        os.path.dirname(frames.tb_frame.f_code.co_filename) == package or frames.tb_frame.f_globals is vars(runpy)
    ):
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)
