"""The drawing commands of one frame of a `ti.ui.Window`."""

from collections.abc import Callable
from typing import Any

from taichi_go._render.frame import Color, Frame
from taichi_go._render.view import View


class Sheet:
    """Commands wait until the picture is needed, since the background colour may be set after them."""

    def __init__(self, frame: Frame) -> None:
        self.size = frame.size
        self.background: Color = (0.0, 0.0, 0.0)
        self.view: View | None = None  # Of the latest scene, to interpret depths.
        self.is_shown = False  # A shown picture stays readable until the next command.
        self._frame = frame
        self._shapes: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        self._widgets: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        self._is_rendered = False

    def add(self, draw: Callable[..., None], *arguments: Any) -> None:
        """Ask for draw(frame, *arguments)."""
        self.reopen()
        self._shapes.append((draw, arguments))

    def add_widget(self, draw: Callable[..., None], *arguments: Any) -> None:
        """As `add`, in front of all shapes."""
        self.reopen()
        self._widgets.append((draw, arguments))

    def reopen(self) -> None:
        self.is_shown = self._is_rendered = False

    def render(self) -> Frame:
        if not self._is_rendered:
            self._frame.clear(self.background)
            for draw, arguments in self._shapes + self._widgets:
                draw(self._frame, *arguments)
            self._is_rendered = True
        return self._frame

    def mark_shown(self) -> None:
        self._shapes.clear()
        self._widgets.clear()
        self.is_shown = True
