"""The command line's gallery, and its options for programs that open a window."""

import argparse
import ast
import contextlib
import os
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from taichi_go import _extras


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--frames", type=_positive, metavar="N", help="close each window after N frames")
    parser.add_argument("--record", type=Path, metavar="FILE", help="record the window as a .gif or .mp4 file")


@contextlib.contextmanager
def applied(args: argparse.Namespace) -> Iterator[None]:
    """Run a program under the options of `add_options`."""
    if args.frames is not None:
        os.environ["TI_GUI_FRAMES"] = str(args.frames)
    if args.record is None:
        yield
        return
    from taichi_go._media import recording

    try:
        video = recording.Recording(args.record, args.frames)
    except (ValueError, OSError, ImportError) as error:
        raise SystemExit(f"error: {error}") from None
    with recording.active(video):
        yield


def add_example_command(subparsers: Any) -> None:
    parser = subparsers.add_parser("example", help="list or run the programs of the gallery")
    parser.add_argument("name", nargs="?", help="the program to run; leave it out for the list")
    parser.add_argument("arguments", nargs="*", help="passed on to the program")
    parser.add_argument("--source", action="store_true", help="print the program instead of running it")
    add_options(parser)
    parser.set_defaults(handler=_example)


def _gallery() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("examples").glob("[!_]*.py"))}


def _example(args: argparse.Namespace) -> int:
    programs = _gallery()
    if args.name is None:
        for name, path in programs.items():
            summary = (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
            print(f"{name:14}{summary}")
        print("\nRun one with: python -m taichi_go example NAME")
        return 0
    script = programs.get(args.name.removesuffix(".py"))
    if script is None:
        print(f"error: there is no example {args.name!r}; choose from {', '.join(programs)}", file=sys.stderr)
        return 2
    if args.source:
        print(script.read_text(encoding="utf-8"), end="")
        return 0
    sys.argv = [str(script), *args.arguments]
    try:
        with applied(args):
            runpy.run_path(str(script), run_name="__main__")
    except ModuleNotFoundError as error:
        raise SystemExit(f"error: {_extras.lacking(str(error.name), f'the example {script.stem}')}") from None
    return 0
