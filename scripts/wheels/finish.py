"""Usage: finish.py WHEEL FOLDER

Adds to a plain wheel what it must carry, checks it, and puts it into the folder. Needs wheel, and auditwheel for Linux.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import libllvm
from commands import only, output

SIZE_LIMIT = 30_000_000


def finish(plain: Path, folder: Path) -> Path:
    tag = plain.stem.rpartition("-")[2]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        output(sys.executable, "-m", "wheel", "unpack", "--dest", scratch / "open", plain)
        contents = only(scratch, "open/*")
        licences = go_licences() | (mingw_licences() if tag.startswith("win") else {})
        if tag == "linux_x86_64":  # The others require llvmlite.
            (contents / "taichi_go/_llvm").mkdir()
            shutil.copy(libllvm.FOLDER / "libLLVM.so", contents / "taichi_go/_llvm")
            licences |= {path.stem: path for path in libllvm.FOLDER.glob("*.txt")}
        notices = only(contents, "*.dist-info") / "licenses" / "bundled"
        notices.mkdir(parents=True, exist_ok=True)
        for part, path in licences.items():
            shutil.copyfile(path, notices / f"{part}.txt")
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, contents)
        wheel = only(scratch, "*.whl")
        if tag.startswith("linux"):
            output(sys.executable, "-m", "auditwheel", "repair", "--plat", "auto", "-w", scratch / "audited", wheel)
            wheel = only(scratch, "audited/*.whl")
        if (size := wheel.stat().st_size) >= SIZE_LIMIT:
            sys.exit(f"The wheel has {size} bytes, and may have {SIZE_LIMIT}.")
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(wheel, folder))


def go_licences() -> dict[str, Path]:
    go_root = Path(output("go", "env", "GOROOT"))
    # conda-forge keeps Go's licence above its root.
    licences = {"go": next(path for path in (go_root / "LICENSE", go_root.parent / "LICENSE") if path.exists())}
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    packages = ("./bindings", "github.com/go-python/gopy/gopyh")
    # Windows needs every module that the other systems do, and one more.
    for line in set(
        output("go", "list", "-deps", "-f", template, *packages, GOOS="windows", CGO_ENABLED="1").splitlines()
    ):
        module, source = line.split(" ", 1)
        for path in Path(source).glob("*LICEN[CS]E*"):
            licences[f"{module.replace('/', '_')}_{path.stem}"] = path
    return licences


def mingw_licences() -> dict[str, Path]:
    """Debian keeps them with its documents, and MinGW's own builds beside the compiler."""
    if (debian := Path("/usr/share/doc/mingw-w64-common/copyright")).exists():
        return {"mingw-w64": debian}
    folder = Path(output("gcc", "-print-file-name=libgcc.a")).resolve().parents[4] / "licenses"
    found = {f"{part}_{path.name}": path for part in ("mingw-w64", "winpthreads") for path in folder.glob(f"{part}/*")}
    return found or sys.exit(f"MinGW's licences are not in {folder}.")


if __name__ == "__main__":
    finish(Path(sys.argv[1]), Path(sys.argv[2]))
