"""The look and the mouse handling that the widgets of `ti.GUI` and `ti.ui` share."""

from collections.abc import Hashable
from typing import NamedTuple

from taichi_go._render.frame import Color, Frame
from taichi_go._render.images import draw_box
from taichi_go._render.text import draw_text, text_width

from ._input import Input, Point

FONT_SIZE = 15
ROW = 20
GAP = 4

INK = (0.94, 0.95, 0.96)
PANEL = (0.09, 0.10, 0.12)
WELL = (0.20, 0.23, 0.28)
ACCENT = (0.11, 0.44, 0.52)
HOVER = (0.16, 0.56, 0.65)


class Box(NamedTuple):
    """In pixels from the lower left corner."""

    left: int
    bottom: int
    width: int
    height: int


class Mouse:
    """The input as widgets see it, in pixels."""

    def __init__(self, source: Input, size: tuple[int, int]) -> None:
        self._input, self._size = source, size
        self._grabbed: Hashable = None

    def hovers(self, box: Box) -> bool:
        return self._inside(self._input.cursor, box)

    def clicked(self, box: Box) -> bool:
        return self._inside(self._input.gesture.click, box)

    def slid(self, widget: Hashable, box: Box) -> float | None:
        """While a drag that began in `box` lasts, how far across it the cursor is, from 0 to 1."""
        gesture = self._input.gesture
        if self.clicked(box):
            self._grabbed = widget
        elif gesture.click is not None and self._grabbed == widget:
            self._grabbed = None
        if self._grabbed != widget or gesture.drag is None:
            return None
        return min(max((gesture.drag[0] * self._size[0] - 0.5 - box.left) / max(box.width - 1, 1), 0.0), 1.0)

    def _inside(self, point: Point | None, box: Box) -> bool:
        if point is None:
            return False
        x, y = point[0] * self._size[0], point[1] * self._size[1]
        return 0 <= x - box.left < box.width and 0 <= y - box.bottom < box.height


def fraction_of(value: float, minimum: float, maximum: float) -> float:
    """Where `value` lies in its range, from 0 to 1; 0 for NaN."""
    return min(max(0.0, (value - minimum) / (maximum - minimum)), 1.0) if maximum != minimum else 0.0


def paint_label(frame: Frame, box: Box, text: str, color: Color = INK) -> None:
    draw_text(frame, text, box.left, box.bottom + (box.height + FONT_SIZE) // 2 + 1, FONT_SIZE, color, box.width)


def paint_button(frame: Frame, box: Box, text: str, color: Color) -> None:
    draw_box(frame, *box, color)
    _paint_centered(frame, box, text)


def paint_slider(frame: Frame, box: Box, text: str, fraction: float) -> None:
    draw_box(frame, *box, WELL)
    draw_box(frame, *box._replace(width=round(box.width * fraction)), ACCENT)
    _paint_centered(frame, box, text)


def _paint_centered(frame: Frame, box: Box, text: str) -> None:
    margin = max((box.width - text_width(text, FONT_SIZE)) // 2, 0)
    paint_label(frame, box._replace(left=box.left + margin, width=box.width - margin), text)
