"""`ti.ui.Window`."""

from typing import Any

import numpy as np

from taichi_go._media.image_files import FileName
from taichi_go._media.pixels import Array
from taichi_go._render.frame import Frame

from ._input import Event
from ._screen import Screen
from ._sheet import Sheet
from .canvas import Canvas
from .constants import MOTION, PRESS, RELEASE
from .imgui import Gui
from .scene import Scene

__all__ = ["Window", "check_ggui_availability"]

_VSYNC_FPS = 60


def check_ggui_availability() -> None:
    """Returns, because `ti.ui` needs no GPU. In Taichi it raises where Vulkan is missing."""


class Window:
    """A window of `res` = (width, height) pixels, at `pos` on the desktop. `vsync` limits it to 60 frames a second.

    With `show_window=False` there is no need to call `show`: saving or reading the picture ends the frame.
    """

    def __init__(
        self,
        name: str,
        res: Any,
        vsync: bool = False,
        show_window: bool = True,
        fps_limit: float = 1000,
        pos: tuple[int, int] = (100, 100),
    ) -> None:
        self._screen = Screen(name, res, show_window, position=(int(pos[0]), int(pos[1])))
        self._screen.fps_limit = min(fps_limit or _VSYNC_FPS, _VSYNC_FPS) if vsync else fps_limit
        self._is_hidden = not show_window
        self._sheet = Sheet(self._screen.frame)
        self._canvas, self._scene, self._gui = Canvas(self._sheet), Scene(), Gui(self._sheet, self._screen.input)
        self.event: Any = None
        """What `get_event` found last."""

    @property
    def running(self) -> bool:
        """False once the window was closed. It can be assigned."""
        return self._screen.running

    @running.setter
    def running(self, value: bool) -> None:
        self._screen.running = value

    def get_canvas(self) -> Canvas:
        """The canvas that covers the window."""
        return self._canvas

    def get_scene(self) -> Scene:
        """The window's 3-D scene."""
        return self._scene

    def get_gui(self) -> Gui:
        """The window's widgets."""
        return self._gui

    @property
    def GUI(self) -> Gui:
        """The same as `get_gui()`."""
        return self._gui

    def get_window_shape(self) -> tuple[int, int]:
        """(width, height) in pixels."""
        return self._sheet.size

    def show(self) -> None:
        """Show the frame and begin an empty one."""
        if not self._sheet.is_shown:
            self._finish_frame()
        self._sheet.reopen()

    def destroy(self) -> None:
        """Close the window."""
        self._screen.close()

    def get_event(self, tag: str | None = None) -> bool:
        """Put the next event of type `tag` in `self.event`, dropping those before it; False if there is none.

        Without a `tag` presses and releases match.
        """
        event = self._next_event(tag)
        if event is not None:
            self.event = event
        return event is not None

    def get_events(self, tag: str | None = None) -> list[Event]:
        """Take all waiting events, and return those that match; see `get_event`."""
        events = []
        while event := self._next_event(tag):
            events.append(event)
        return events

    def is_pressed(self, *keys: str) -> bool:
        """Whether any of these keys or mouse buttons is down."""
        return self._screen.input.is_pressed(keys)

    def get_cursor_pos(self) -> tuple[float, float]:
        """The cursor's position, from (0, 0) at the lower left to (1, 1)."""
        return self._screen.input.cursor

    def save_image(self, filename: FileName) -> None:
        """Save the frame so far. Call it before `show`."""
        self._picture()
        self._screen.save(filename)

    def get_image_buffer_as_numpy(self) -> Array:
        """The frame so far, as float32 from 0 to 1 with the shape (width, height, 4)."""
        return np.fmin(np.fmax(self._picture().rgba(), 0), 1)

    def get_depth_buffer_as_numpy(self) -> Array:
        """The scene's depths, with the shape (width, height): 1 at the near plane, 0 at the far one or beyond."""
        frame, view = self._picture(), self._sheet.view
        return np.zeros(frame.size, np.float32) if view is None else view.device_depth(frame.distances())

    def get_depth_buffer(self, depth: Any) -> None:
        """Copy `get_depth_buffer_as_numpy()` into a field or ndarray of the window's shape."""
        if tuple(depth.shape) != self._sheet.size:
            raise ValueError(f"depth has the shape {tuple(depth.shape)}, but the window is {self._sheet.size}")
        if isinstance(depth, np.ndarray):
            depth[...] = self.get_depth_buffer_as_numpy()
        else:
            depth.from_numpy(self.get_depth_buffer_as_numpy())

    def _next_event(self, tag: str | None) -> Event | None:
        if tag not in (None, PRESS, RELEASE, MOTION):
            raise ValueError(f"tag must be ti.ui.PRESS, ti.ui.RELEASE, ti.ui.MOTION or None, not {tag!r}")
        return self._screen.next_event(lambda event: event.type == tag if tag else event.type != MOTION)

    def _picture(self) -> Frame:
        if self._is_hidden and not self._sheet.is_shown:
            self._finish_frame()
        return self._sheet.render()

    def _finish_frame(self) -> None:
        self._sheet.render()
        self._sheet.mark_shown()
        self._gui._end_frame()
        self._screen.present()
