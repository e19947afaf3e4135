"""Links a slim libLLVM for x86-64 Linux into build/_llvm, with the licences of what is in it.

Needs LLVM's static archives: Debian's llvm-22-dev, or those of the llvm-config that LLVM_CONFIG names.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path

from commands import ROOT, output

FOLDER = ROOT / "build" / "_llvm"
# The C library has this function only from 2.36 on, which would shut out Ubuntu 22.04 and RHEL 9.
ARC4RANDOM = """
#include <sys/random.h>
extern "C" unsigned arc4random() {
    unsigned value = 0;
    return getrandom(&value, sizeof value, 0) == sizeof value ? value : 0;
}
"""


def exported_functions() -> list[str]:
    called = re.findall(r"^\s+F\([^,]+, (\w+)", (ROOT / "llvmjit/llvm/api.h").read_text(), re.MULTILINE)
    parts = ("TargetInfo", "Target", "TargetMC", "AsmPrinter")
    return [f"LLVM{name}" for name in ("GetVersion", *called, *(f"InitializeX86{part}" for part in parts))]


def link_llvm(llvm_config: str, library: Path, scratch: Path) -> None:
    """Link one target's code generator, and keep only what the exported functions reach."""
    functions = exported_functions()
    script = scratch / "exports.map"
    script.write_text(f"{{ global: {'; '.join(functions)}; local: *; }};")
    shim = scratch / "arc4random.cc"
    shim.write_text(ARC4RANDOM)
    components = ("orcjit", "passes", "irreader", "x86codegen")
    archives = output(llvm_config, "--link-static", "--libfiles", *components).split()
    output(
        *(os.environ.get("CXX", "g++"), "-shared", "-s", "-o", library, "-static-libstdc++", shim),
        *(f"-Wl,--require-defined={function}" for function in functions),
        *("-Wl,--gc-sections,--no-undefined,-z,noexecstack", f"-Wl,--version-script={script}"),
        *("-Wl,--start-group", *archives, "-Wl,--end-group", "-l:libzstd.a", "-lz", "-pthread"),
    )


def main() -> None:
    llvm_config = os.environ.get("LLVM_CONFIG", "llvm-config-22")
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        link_llvm(llvm_config, FOLDER / "libLLVM.so", Path(scratch))
    major = output(llvm_config, "--version").partition(".")[0]
    licences = {
        "llvm": f"/usr/share/doc/llvm-{major}-dev/copyright",
        "apache-2.0": "/usr/share/common-licenses/Apache-2.0",
        "zstd": "/usr/share/doc/libzstd-dev/copyright",
    }
    for name, path in licences.items():
        shutil.copyfile(path, FOLDER / f"{name}.txt")


if __name__ == "__main__":
    main()
