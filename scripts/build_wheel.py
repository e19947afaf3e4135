"""Builds the sdist, and from it a wheel that carries its own libLLVM, into dist/.

Needs LLVM's static archives (Debian's llvm-22-dev; LLVM_CONFIG names another), and build, wheel and auditwheel.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SIZE_LIMIT = 30_000_000
TARGETS = {"x86_64": "X86", "aarch64": "AArch64"}
# The C library has this function only from 2.36 on, which would shut out Ubuntu 22.04 and RHEL 9.
ARC4RANDOM = """
#include <sys/random.h>
extern "C" unsigned arc4random() {
    unsigned value = 0;
    return getrandom(&value, sizeof value, 0) == sizeof value ? value : 0;
}
"""


def output(*command: str | Path) -> str:
    # auditwheel looks for patchelf on PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def exported_functions(target: str) -> list[str]:
    called = re.findall(r"^\s+F\([^,]+, (\w+)", (ROOT / "llvmjit/llvm/api.h").read_text(), re.MULTILINE)
    parts = ("TargetInfo", "Target", "TargetMC", "AsmPrinter")
    return [f"LLVM{name}" for name in ("GetVersion", *called, *(f"Initialize{target}{part}" for part in parts))]


def link_llvm(llvm_config: str, library: Path, scratch: Path) -> None:
    """Link one target's code generator, and keep only what the exported functions reach."""
    target = TARGETS[os.uname().machine]
    functions = exported_functions(target)
    script = scratch / "exports.map"
    script.write_text(f"{{ global: {'; '.join(functions)}; local: *; }};")
    shim = scratch / "arc4random.cc"
    shim.write_text(ARC4RANDOM)
    components = ("orcjit", "passes", "irreader", f"{target.lower()}codegen")
    archives = output(llvm_config, "--link-static", "--libfiles", *components).split()
    output(
        *(os.environ.get("CXX", "g++"), "-shared", "-s", "-o", library, "-static-libstdc++", shim),
        *(f"-Wl,--require-defined={function}" for function in functions),
        *("-Wl,--gc-sections,--no-undefined,-z,noexecstack", f"-Wl,--version-script={script}"),
        *("-Wl,--start-group", *archives, "-Wl,--end-group", "-l:libzstd.a", "-lz", "-pthread"),
    )


def copy_licences(llvm_config: str, folder: Path) -> None:
    """Gather the licence of everything that is linked into the wheel."""
    major = output(llvm_config, "--version").partition(".")[0]
    go_root = Path(output("go", "env", "GOROOT"))
    licences = {
        "llvm": Path(f"/usr/share/doc/llvm-{major}-dev/copyright"),
        "apache-2.0": Path("/usr/share/common-licenses/Apache-2.0"),
        "zstd": Path("/usr/share/doc/libzstd-dev/copyright"),
        # conda-forge keeps Go's licence above its root.
        "go": next(path for path in (go_root / "LICENSE", go_root.parent / "LICENSE") if path.exists()),
    }
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    modules = output("go", "list", "-deps", "-f", template, "./bindings", "github.com/go-python/gopy/gopyh")
    for line in set(modules.splitlines()):
        module, source = line.split(" ", 1)
        for path in Path(source).glob("*LICEN[CS]E*"):
            licences[f"{module.replace('/', '_')}_{path.stem}"] = path
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in licences.items():
        shutil.copyfile(path, folder / f"{name}.txt")


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.glob(pattern)
    return found


def main() -> None:
    llvm_config, python, dist = os.environ.get("LLVM_CONFIG", "llvm-config-22"), sys.executable, ROOT / "dist"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        output(python, "-m", "build", "--outdir", scratch / "plain")
        output(python, "-m", "wheel", "unpack", "--dest", scratch / "open", only(scratch, "plain/*.whl"))
        contents = only(scratch, "open/*")
        bundled = contents / "taichi_go" / "_llvm"
        bundled.mkdir()
        link_llvm(llvm_config, bundled / "libLLVM.so", scratch)
        copy_licences(llvm_config, only(contents, "*.dist-info") / "licenses" / "bundled")
        output(python, "-m", "wheel", "pack", "--dest-dir", scratch, contents)
        output(python, "-m", "auditwheel", "repair", "--wheel-dir", scratch / "audited", only(scratch, "*.whl"))
        wheel = only(scratch, "audited/*.whl")
        size = wheel.stat().st_size
        if size >= SIZE_LIMIT:
            sys.exit(f"The wheel has {size} bytes, and may have {SIZE_LIMIT}.")
        dist.mkdir(exist_ok=True)
        for product in (only(scratch, "plain/*.tar.gz"), wheel):
            shutil.copy(product, dist)
        print(f"dist/{wheel.name}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
