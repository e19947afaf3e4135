"""Runs a program in a process of its own, for tests of what could kill or hang one."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap

PRELUDE = """
import contextlib, os, signal, sys, threading, time
if sys.platform != "win32":
    import resource
import numpy as np
import taichi_go as ti
ti.init(arch=ti.cpu, offline_cache=False)
"""


def run_to_end(folder, *parts, arguments=(), **environment):
    """Returns what the program printed. Whatever it leaves running is stopped."""
    script, log = folder / "program.py", folder / "log"
    script.write_text(PRELUDE + "".join(map(textwrap.dedent, parts)) + "print('reached the end')\n", "utf-8")
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, script, *map(str, arguments)],
            env=os.environ | environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert process.wait(timeout=240) == 0, log.read_text()[:3000]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
    assert "reached the end" in log.read_text()
    return log.read_text()
