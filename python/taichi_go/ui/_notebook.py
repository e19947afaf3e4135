"""Frames shown inline in Jupyter."""

import sys
import time
from typing import Any

from taichi_go import _ipython
from taichi_go._media import image_files
from taichi_go._media.pixels import Array
from taichi_go._render.frame import unpack

_SECONDS_BETWEEN_UPDATES = 0.05  # More would flood the browser.


def current_shell() -> Any:
    """The IPython shell, if it serves a notebook and not a terminal."""
    shell = _ipython.shell()
    return shell if hasattr(shell, "kernel") else None


class Notebook:
    """One picture in each cell that shows frames, updated in place."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._output: Any = None
        self._unsent: Array | None = None
        self._sent_at = 0.0

    def show(self, words: Array) -> None:
        self._unsent = words
        if self._output is None or time.perf_counter() - self._sent_at >= _SECONDS_BETWEEN_UPDATES:
            self._send()

    def close(self, _cell_result: Any = None) -> None:
        """Leave the last frame standing. Also runs when the cell ends."""
        if self._output is not None:
            self._send()
            self._output = None
            self._shell.events.unregister("post_run_cell", self.close)

    def _send(self) -> None:
        if self._unsent is None:
            return
        display = sys.modules["IPython"].display
        picture = display.Image(image_files.encode(unpack(self._unsent), ".png"), format="png")
        if self._output is None:
            self._output = display.display(picture, display_id=True)
            self._shell.events.register("post_run_cell", self.close)
        else:
            self._output.update(picture)
        self._unsent, self._sent_at = None, time.perf_counter()
