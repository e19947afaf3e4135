"""Recording the frames that a program shows."""

import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .. import _system
from . import encoder
from .pixels import Array

_FRAMERATE = 25  # A GIF's delays are whole hundredths of a second.
_BAR_WIDTH = 30

current: "Recording | None" = None


class Recording:
    """Follows the first window to show a frame, and once that is closed the next."""

    def __init__(self, path: Path, expected_frames: int | None) -> None:
        encoder.check_destination(path)
        self._path = path.absolute()  # The program may change folder.
        self._expected = expected_frames
        self._encoder: encoder.Encoder | None = None
        self._shape = (0, 0)
        self._window: object = None
        self._frames = 0
        self._reported_at = 0.0

    def follows(self, window: object) -> bool:
        if self._window is None:
            self._window = window
        return self._window is window

    def forget(self, window: object) -> None:
        if self._window is window:
            self._window = None

    def add(self, words: Array) -> None:
        height, width = words.shape
        if self._encoder is None:
            self._encoder, self._shape = encoder.Encoder(self._path, _FRAMERATE, (width, height), "bgr0"), words.shape
        if words.shape != self._shape:
            rows, columns = self._shape
            words = words[np.ix_(np.arange(rows) * height // rows, np.arange(columns) * width // columns)]
        self._encoder.write(words)
        self._frames += 1
        if time.perf_counter() - self._reported_at > (0.1 if sys.stderr.isatty() else 5):
            self._report("\r" if sys.stderr.isatty() else "\n")

    def finish(self) -> None:
        if self._encoder is None:
            print(f"[taichi_go] The program showed no frame, so {self._path} was not written.", file=sys.stderr)
            return
        self._report("\n")
        self._encoder.finish()
        print(f"[taichi_go] Wrote {self._path}", file=sys.stderr)

    def _report(self, end: str) -> None:
        progress = str(self._frames)
        if self._expected:
            bar = "#" * min(_BAR_WIDTH * self._frames // self._expected, _BAR_WIDTH)
            progress = f"[{bar:.<{_BAR_WIDTH}}] {self._frames}/{self._expected}"
        print(f"Recording {progress} frames", end=end, file=sys.stderr, flush=True)
        self._reported_at = time.perf_counter()


@contextlib.contextmanager
def active(recording: Recording) -> Iterator[None]:
    """The frames so far are kept however the block ends."""
    global current
    current = recording
    try:
        yield
    finally:
        if current is recording:
            current = None
            recording.finish()


def _leave_to_parent() -> None:
    global current
    current = None


_system.on_fork(after_in_child=_leave_to_parent)
