"""Starts a program in a process and an empty folder of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import Program

ENVIRONMENT = {
    "MPLBACKEND": "agg",
    "TI_ARCH": "x64" if os.uname().machine == "x86_64" else "arm64",
    "TI_GUI_SHOW": "0",
    "TI_SKIP_VERSION_CHECK": "ON",
}


class Failure(Exception):
    """A program did not end well. The message is its last line of output."""


class Runner:
    """Keeps each run's output and numbers in one folder."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder = folder.resolve()
        self.seconds = seconds
        self.folder.mkdir(parents=True, exist_ok=True)

    def as_a_user_would(self, program: Program) -> None:
        """Run the program through taichi_go's command line, with nothing replaced."""
        self._python(program, "run", "-m", "taichi_go", "run", "--frames", str(program.frames))

    def probe(self, program: Program, compiler: str, precision: str) -> Path:
        """Return the file of the numbers that the program holds after its frames."""
        purpose = f"{compiler}.{precision}"
        result, script = self._file(program, purpose, "npz"), Path(__file__).with_name("probe.py")
        self._python(program, purpose, str(script), compiler, precision, str(result), str(program.frames))
        return result

    def reference(self, program: Program, precision: str) -> Path:
        """Return Taichi's numbers, which are computed once."""
        result = self._file(program, f"taichi.{precision}", "npz")
        return result if result.exists() else self.probe(program, "taichi", precision)

    def _file(self, program: Program, purpose: str, suffix: str) -> Path:
        return self.folder / f"{program.name.replace('/', '.')}.{purpose}.{suffix}"

    def _python(self, program: Program, purpose: str, *arguments: str) -> None:
        log = self._file(program, purpose, "log")
        with tempfile.TemporaryDirectory() as scratch, log.open("wb") as output:
            try:
                status = subprocess.run(
                    [sys.executable, "-u", *arguments, *program.command],
                    cwd=scratch,
                    env=os.environ | ENVIRONMENT,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=self.seconds,
                ).returncode
            except subprocess.TimeoutExpired:
                raise Failure(f"still running after {self.seconds:.0f} s") from None
        if status != 0:
            last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise Failure(f"exit status {status}: {last_line}")
