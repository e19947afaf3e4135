"""The command line's `export`."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import taichi_go as ti
from taichi_go import _run
from taichi_go._launch.kernel import Kernel
from taichi_go._placeholders import OpenTypeError
from taichi_go.aot._marks import marks

_DESCRIPTION = """Turn a script's kernels into a library for C and Go. The script runs first, but not as __main__.
If it marks kernels with @ti.aot.export, those are exported; if not, those that need no example. Its global fields
are offered under their names."""


def add_command(subparsers: Any) -> None:
    summary = "turn a script's kernels into a library for C and Go"
    parser = subparsers.add_parser("export", help=summary, description=_DESCRIPTION)
    parser.add_argument("script", type=Path)
    parser.add_argument(
        "-o", "--output", type=Path, help="the folder, which names the library; by default the script's"
    )
    parser.add_argument("--target", help="an architecture, a system or both, such as aarch64-linux")
    parser.add_argument("--instruction-set", action="append", default=[], help="carry code only for this; repeatable")
    parser.add_argument("--compiler", help="the command of a C compiler for the target")
    parser.set_defaults(handler=_export, usage_error=parser.error)


def _export(options: argparse.Namespace) -> int:
    if not options.script.is_file():
        options.usage_error(f"there is no file {options.script}")
    folder = Path(os.path.abspath(options.output or options.script.stem))
    try:
        names = vars(_run.run_script(str(options.script), [], "__export__"))
    except Exception as error:
        _run.report(error)
        return 1
    try:
        module = ti.aot.Module(
            target=options.target, instruction_sets=options.instruction_set, compiler=options.compiler
        )
        kernels = _add_marked(module) or _add_unmarked(module, names)
        if not kernels:
            raise ValueError(f"{options.script} has no kernel that can be exported")
        fields = [name for name, value in _first_names(names, ti.Field) if _add(module.add_field, name, name, value)]
        module.save(folder)
    except (ti.TaichiCompilationError, RuntimeError, ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"{folder}: {', '.join(kernels)}" + (f"; fields {', '.join(fields)}" if fields else ""))
    return 0


def _add_marked(module: Any) -> list[str]:
    for mark in marks:
        module.add_kernel(*mark)
    return [str(mark.name) for mark in marks]


def _add_unmarked(module: Any, names: dict[str, Any]) -> list[str]:
    return [name for name, kernel in _first_names(names, Kernel) if _add(module.add_kernel, name, kernel, None, name)]


def _first_names(names: dict[str, Any], kind: type) -> list[tuple[str, Any]]:
    """Return each public global of a class once."""
    found: dict[int, tuple[str, Any]] = {}
    for name, value in names.items():
        if isinstance(value, kind) and not name.startswith("_"):
            found.setdefault(id(value), (name, value))
    return list(found.values())


def _add(add: Any, name: str, *arguments: Any) -> bool:
    """Add what the script has not asked for by name, or say why not. A mistake in a kernel is still an error."""
    try:
        add(*arguments)
    except (ti.TaichiRuntimeError, OpenTypeError, ValueError) as reason:
        print(f"warning: `{name}` is left out. {reason}", file=sys.stderr)
        return False
    return True
