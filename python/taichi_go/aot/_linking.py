"""Has a C compiler finish a library, and puts the files in their folder."""

import os
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from taichi_go import _limits, _schema
from taichi_go._errors import TaichiRuntimeError

_OBJECTS_AT_ONCE = 200
_DEBIAN_PACKAGES = {
    "aarch64-linux-gnu": "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    "x86_64-linux-gnu": "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
    "x86_64-w64-mingw32": "gcc-mingw-w64-x86-64",
}


def find_compiler(given: str | os.PathLike[str] | None, toolchain: _schema.Toolchain) -> list[str]:
    """Return the command that compiles C for a platform."""
    usual = [f"{toolchain['triple']}-gcc"] if toolchain["is_cross"] else ["cc", "gcc", "clang"]
    named = given or (None if toolchain["is_cross"] else os.environ.get("CC"))
    for candidate in [os.fspath(named)] if named else usual:
        command = [candidate] if shutil.which(candidate) else shlex.split(candidate)
        if command and (program := shutil.which(command[0])):
            return [os.path.abspath(program), *command[1:]]
    package = _DEBIAN_PACKAGES.get(toolchain["triple"]) if toolchain["is_cross"] else "gcc"
    raise TaichiRuntimeError(
        f"Saving a library needs a C compiler to link it, and `{named or usual[0]}` was not found. Install one "
        f"{f'(on Debian: apt-get install {package}), ' if package else ''}or name one with compiler=."
    )


def link(compiler: list[str], recipe: _schema.Recipe, scratch: Path) -> None:
    """Make the two libraries of a recipe, in the folder that has its files."""

    def compile_source(source: str) -> str:
        _run([*compiler, *recipe["compile_flags"], "-c", source, "-o", f"{source}.o"], scratch)
        return f"{source}.o"

    with ThreadPoolExecutor(_limits.usable_cpus()) as pool:
        objects = [*pool.map(compile_source, recipe["sources"]), *recipe["objects"]]
    # A command line would not hold them all on every system.
    (scratch / "objects.txt").write_text("\n".join(objects))
    _run([*compiler, "@objects.txt", "-o", recipe["shared"][0], *recipe["link_flags"]], scratch)
    archiver = shlex.split(os.environ.get("AR", "")) or [_run([*compiler, "-print-prog-name=ar"], scratch)]
    for start in range(0, len(objects), _OBJECTS_AT_ONCE):
        _run([*archiver, "qcs", recipe["static"], *objects[start : start + _OBJECTS_AT_ONCE]], scratch)


def deliver(recipe: _schema.Recipe, scratch: Path, folder: Path) -> None:
    """Move the finished files into a folder, unless that would replace one that the user wrote."""
    for name in recipe["texts"]:
        if (folder / name).exists() and recipe["marker"].encode() not in (folder / name).read_bytes()[:200]:
            raise FileExistsError(f"{folder / name} was not made by an export, and is in the way of one")
    folder.mkdir(parents=True, exist_ok=True)
    for name in (*recipe["shared"], recipe["static"], *recipe["texts"]):
        # Never in place, which would crash a program that has the old library loaded.
        os.replace(shutil.copy(scratch / name, folder / f".{name}.new"), folder / name)


def _run(command: list[str], folder: Path) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise TaichiRuntimeError(f"Saving a library needs `{command[0]}`, which could not be run: {error}") from None
    if done.returncode != 0:
        raise TaichiRuntimeError(
            f"`{command[0]}` could not build the library. Is it a C compiler for the module's target?\n"
            f"{(done.stdout + done.stderr)[-4000:]}"
        )
    return done.stdout.strip()
