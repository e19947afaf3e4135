"""Usage: python scripts/wheels [TARGET]

Builds the sdist, and from it a wheel, into dist/. A target is another system, whose Python scripts/fetch-python has
fetched. Needs build, and what finish.py does.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import libllvm
from commands import ROOT, only, output
from finish import finish


class Target(NamedTuple):
    platform: str  # as sysconfig names it
    suffix: str  # of an extension, given the version of Python
    variables: dict[str, str]


TARGETS = {
    "win_amd64": Target(
        "win-amd64", ".cp{}-win_amd64.pyd", {"GOOS": "windows", "GOARCH": "amd64", "CC": "x86_64-w64-mingw32-gcc-posix"}
    ),
    "manylinux_aarch64": Target(
        "linux-aarch64",
        ".cpython-{}-aarch64-linux-gnu.so",
        {"GOOS": "linux", "GOARCH": "arm64", "CC": "aarch64-linux-gnu-gcc"},
    ),
}


def build_for(name: str, folder: Path) -> None:
    target, prefix = TARGETS[name], ROOT / "build" / f"_{name}" / "prefix"
    version = "".join(only(prefix, "conda-meta/python-3*.json").name.split("-")[1].split(".")[:2])
    variables = {
        "TI_TARGET_PYTHON": str(prefix),
        "_PYTHON_HOST_PLATFORM": target.platform,
        "SETUPTOOLS_EXT_SUFFIX": target.suffix.format(version),
    }
    output(sys.executable, "-m", "build", "--outdir", folder, **variables, **target.variables)
    # setuptools names the Python that it runs in.
    tags = ("--python-tag", f"cp{version}", "--abi-tag", f"cp{version}")
    output(sys.executable, "-m", "wheel", "tags", "--remove", *tags, only(folder, "*.whl"))


def main(target: str = "") -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if target:
            build_for(target, scratch)
        else:
            output(sys.executable, "-m", "build", "--outdir", scratch)
            if only(scratch, "*.whl").stem.endswith("linux_x86_64"):
                libllvm.main()
        wheel = finish(only(scratch, "*.whl"), ROOT / "dist")
        shutil.copy(only(scratch, "*.tar.gz"), ROOT / "dist")
    print(f"{os.path.relpath(wheel)}: {wheel.stat().st_size / 1e6:.1f} MB")


main(*sys.argv[1:])
