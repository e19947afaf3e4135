"""Where a window's finished frames go, and when the window closes."""

import functools
import operator
import os
import sys
import time
import weakref
from collections.abc import Callable
from typing import Any

from taichi_go._media import image_files, recording
from taichi_go._render.frame import Frame, unpack

from . import _notebook
from ._desktop import Desktop, NoDisplay
from ._input import Event, Input
from .constants import EXIT, PRESS

_LONGEST_SIDE = 16384
_GRACE_FRAMES = 5  # A program that shows this many frames in a closed window is not going to notice.


def _parse_size(res: Any) -> tuple[int, int]:
    try:
        sides = list(res) if hasattr(res, "__len__") else [res, res]
        width, height = (int(side) if int(side) == side else operator.index(side) for side in sides)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a window's res is a whole number or a (width, height) pair, not {res!r}") from None
    if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE):
        raise ValueError(f"a window's sides are from 1 to {_LONGEST_SIDE} pixels, not {width} x {height}")
    return width, height


def _frame_limit() -> int | None:
    text = os.environ.get("TI_GUI_FRAMES", "").strip()
    if text and not (text.isdecimal() and int(text) > 0):
        raise ValueError(f"TI_GUI_FRAMES must be a positive whole number, not {text!r}")
    return int(text) if text else None


def environment_flag(name: str, default: bool) -> bool:
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", "0", "1", "false", "true"):
        raise ValueError(f"{name} must be 0 or 1, not {text!r}")
    return text in ("1", "true") if text else default


@functools.cache
def _announce_headless(reason: str) -> None:
    advice = "" if _frame_limit() else " Set TI_GUI_FRAMES=N to stop after N frames."
    print(f"[taichi_go] Drawing without a window: {reason}.{advice}", file=sys.stderr)


class Screen:
    """A frame, the desktop window or notebook that shows it if there is one, and the user's input."""

    def __init__(
        self, title: str, res: Any, visible: bool, fullscreen: bool = False, position: tuple[int, int] | None = None
    ) -> None:
        self.frame = Frame(*_parse_size(res))
        self.input = Input()
        self.fps_limit: float | None = None
        self._title = str(title)
        self._frames_left = _frame_limit()
        self._running = True
        self._ignored_frames: int | None = None  # Counts from the moment that the window is closed from outside.
        self._due = self._counted_since = time.perf_counter()
        self._counted_frames = 0
        self._output = self._open(fullscreen, position) if visible else None
        self._identity = object()  # What a recording holds, so that it keeps no window alive.
        self._release = weakref.finalize(self, _release, self._output, self._identity)
        self._release.atexit = False  # SDL may be gone by then.

    def _open(self, fullscreen: bool, position: tuple[int, int] | None) -> Desktop | _notebook.Notebook | None:
        try:
            if not environment_flag("TI_GUI_SHOW", True):
                raise NoDisplay("TI_GUI_SHOW is 0")
            if shell := _notebook.current_shell():
                return _notebook.Notebook(shell)
            return Desktop(self._title, self.frame.size, position, fullscreen, self.input)
        except NoDisplay as reason:
            _announce_headless(str(reason))
            return None

    @property
    def takes_input(self) -> bool:
        return isinstance(self._output, Desktop)

    @property
    def running(self) -> bool:
        return self._running

    @running.setter
    def running(self, value: bool) -> None:
        # A program may refuse the close button, but not the frame limit.
        self._running = bool(value) and self._frames_left != 0 and self._release.alive
        if self._running:
            self._ignored_frames = None

    def present(self) -> None:
        """Show and record the frame, then gather the input for the next."""
        if self._ignored_frames is not None:
            self._ignore_frame()
            return
        video = recording.current
        if video is not None and not video.follows(self._identity):
            video = None
        if self._output is not None or video is not None:
            words = self.frame.packed()
            if video is not None:
                video.add(words)
            if self._output is not None:
                self._keep_pace()
                self._output.show(words)
        self.poll()
        self.input.begin_frame()
        if self._frames_left:
            self._frames_left -= 1
            if self._frames_left == 0:
                self._stop()

    def poll(self) -> None:
        if isinstance(self._output, Desktop):
            self._output.poll()
            if self._output.close_clicked:
                self._output.close_clicked = False
                self._stop()

    def next_event(self, wanted: Callable[[Event], bool]) -> Event | None:
        self.poll()
        return self.input.take(wanted)

    def save(self, filename: image_files.FileName) -> None:
        image_files.write(unpack(self.frame.packed()), filename)

    def close(self) -> None:
        self._release()
        self._output, self._running = None, False

    def _stop(self) -> None:
        self._running = False
        self._ignored_frames = self._ignored_frames or 0
        self.input.post(PRESS, EXIT)
        _stop_recording(self._identity)

    def _ignore_frame(self) -> None:
        self._ignored_frames = (self._ignored_frames or 0) + 1
        if self._ignored_frames >= _GRACE_FRAMES:
            print(f"[taichi_go] The window '{self._title}' was closed; ending the program.", file=sys.stderr)
            self.close()
            raise SystemExit(0)
        self.input.post(PRESS, EXIT)  # The first may have been dropped by a filter meant for other events.

    def _keep_pace(self) -> None:
        now = time.perf_counter()
        if self.fps_limit:
            time.sleep(max(self._due - now, 0))
            self._due = max(self._due, now) + 1 / self.fps_limit
        self._counted_frames += 1
        if isinstance(self._output, Desktop) and now - self._counted_since >= 1:
            self._output.set_title(f"{self._title} ({self._counted_frames / (now - self._counted_since):.0f} FPS)")
            self._counted_since, self._counted_frames = now, 0


def _stop_recording(identity: object) -> None:
    if recording.current is not None:
        recording.current.forget(identity)


def _release(output: Desktop | _notebook.Notebook | None, identity: object) -> None:
    _stop_recording(identity)
    if output is not None:
        output.close()
