"""Runs scripts in a child process, many in a row, so that a crash or a hang is a finding like any other."""

import importlib
import itertools
import multiprocessing
import os
import runpy
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from . import harness

# Under QEMU, compiling takes some sixteen times as long.
_PATIENCE_SECONDS = 60 * (16 if sys.executable.endswith("emulated-python") else 1)


@dataclass(frozen=True)
class Fault:
    kind: str
    """What the shrinker must preserve: "wrong result", "stray store", "crash", "hang", or an exception's class."""
    detail: str


class Sandbox:
    def __init__(self, package):
        self.package = package
        self._folder = tempfile.TemporaryDirectory()
        self._child = self._pipe = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop()
        self._folder.cleanup()

    def run(self, program, configuration, written):
        """The script's `RESULTS`, or a Fault. `written` is that of an Expectation."""
        if not self._child:
            context = multiprocessing.get_context("spawn")
            self._pipe, other_end = context.Pipe()
            self._child = context.Process(target=_serve, args=(other_end, self.package, self._folder.name), daemon=True)
            self._child.start()
            other_end.close()
        try:
            names = {"DATA": program.data, "WRITTEN": written}
            self._pipe.send((program.script(), names, configuration, program.in_range))
            if self._pipe.poll(_PATIENCE_SECONDS):
                return self._pipe.recv()
            fault = Fault("hang", f"no result in {_PATIENCE_SECONDS} s")
        except (EOFError, ConnectionError):
            self._child.join()
            output = Path(self._folder.name, "output").read_text(errors="replace")
            fault = Fault("crash", f"status {self._child.exitcode}\n{output[:1500]}")
        self._stop()
        return fault

    def _stop(self):
        if self._child:
            self._child.kill()
            self._child.join()
            self._pipe.close()
            self._child = None


def _serve(pipe, package, folder):
    output = os.open(Path(folder, "output"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    # Eager threads split even the tiny loops that the reference can afford.
    os.environ.setdefault("TI_EAGER_THREADS", "1")
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    warnings.simplefilter("ignore")
    ti = importlib.import_module(package)
    running = None
    for number in itertools.count():
        script, names, configuration, in_range = pipe.recv()
        os.ftruncate(output, 0)
        # A new name each time, since source lines are cached by file name.
        path = Path(folder, f"program_{os.getpid()}_{number}.py")
        path.write_text(script, "utf-8")
        warnings.filterwarnings("error" if in_range else "ignore", ".*out of range", RuntimeWarning)
        try:
            with mock.patch.dict(os.environ, configuration.environment):
                # Starting afresh restarts the random numbers. In Taichi it costs more than a program does.
                if package != "taichi" or configuration != running or number % 50 == 0:
                    ti.init(arch=ti.cpu, offline_cache=False, **configuration.options)
                running = configuration
                pipe.send(_execute(path, vars(harness) | names | {"ti": ti}))
        except Exception as error:
            running = None
            pipe.send(Fault(type(error).__name__, str(error)[-3000:]))
        path.unlink()


def _execute(path, names):
    return runpy.run_path(str(path), names)["RESULTS"]
