"""Immediate-mode widgets: a program declares them anew in each frame, and gets back what the user made of them."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from taichi_go._render.images import draw_box
from taichi_go._render.text import text_width

from . import _geometry as geometry
from . import _widgets as widgets
from ._input import Input
from ._sheet import Sheet
from ._widgets import FONT_SIZE, GAP, ROW, Box

__all__ = ["Gui"]

_DEFAULT_PANEL = ("Controls", 0.02, 0.02, 0.4, 0.0)
_PANEL_OPACITY = 0.9
_CONTROL_SHARE = 0.6  # Of a row's width; its label takes the rest.


@dataclass
class _Panel:
    name: str
    left: int
    top: int
    width: int
    height: int
    used: int = ROW + GAP  # From the top; the title comes first.
    commands: list[tuple[Any, ...]] = field(default_factory=list)


def _caption(text: str) -> str:
    """What follows "##" only tells widgets of one name apart."""
    return str(text).partition("##")[0]


class Gui:
    """Panels of widgets over a window. Get it from `Window.get_gui`.

    A click on a panel's title folds it away. A widget outside any panel goes in a default one.
    """

    def __init__(self, _sheet: Sheet, _input: Input) -> None:
        self._sheet = _sheet
        self._mouse = widgets.Mouse(_input, _sheet.size)
        self._panels: dict[str, _Panel] = {}
        self._open: list[_Panel] = []
        self._folded: set[str] = set()

    @contextlib.contextmanager
    def sub_window(self, name: str, x: float, y: float, width: float, height: float) -> Iterator["Gui"]:
        """`begin` and `end` as a `with` block."""
        self.begin(name, x, y, width, height)
        try:
            yield self
        finally:
            self.end()

    def begin(self, name: str, x: float, y: float, width: float, height: float) -> None:
        """Begin a panel. Measures are fractions of the window, from its upper left corner. It grows to fit its rows."""
        self._open.append(self._panel(name, x, y, width, height))

    def end(self) -> None:
        """End the panel begun last."""
        if not self._open:
            raise RuntimeError("end() has no begin() to match")
        self._open.pop()

    def text(self, text: str, color: Any = None) -> None:
        """Show text."""
        ink = widgets.INK if color is None else geometry.rgb(color)
        for line in str(text).splitlines() or [""]:
            self._paint(widgets.paint_label, self._next_row(FONT_SIZE), line, ink)

    def button(self, text: str) -> bool:
        """Show a button; True in the frame after a click on it."""
        row = self._next_row()
        box = row._replace(width=min(text_width(_caption(text), FONT_SIZE) + 4 * GAP, row.width))
        self._paint(
            widgets.paint_button, box, _caption(text), widgets.HOVER if self._mouse.hovers(box) else widgets.ACCENT
        )
        return self._mouse.clicked(box)

    def checkbox(self, text: str, old_value: bool) -> bool:
        """Show a checkbox, and return its new state."""
        row = self._next_row()
        value = bool(old_value) != self._mouse.clicked(row)
        self._paint(draw_box, row.left, row.bottom, ROW, ROW, widgets.WELL)
        if value:
            self._paint(draw_box, row.left + GAP, row.bottom + GAP, ROW - 2 * GAP, ROW - 2 * GAP, widgets.HOVER)
        self._label_after(row, ROW, text)
        return value

    def slider_float(self, text: str, old_value: float, minimum: float, maximum: float) -> float:
        """Show a slider, and return its new value."""
        return self._slider(self._control(text), float(old_value), minimum, maximum, float, "{:.4g}")

    def slider_int(self, text: str, old_value: int, minimum: int, maximum: int) -> int:
        """Show a slider of whole numbers, and return its new value."""
        return int(self._slider(self._control(text), int(old_value), minimum, maximum, round, "{}"))

    def color_edit_3(self, text: str, old_value: Any) -> tuple[float, float, float]:
        """Show sliders for red, green and blue, and return the new colour."""
        control = self._control(text)
        width = max(control.width - ROW, 0) // 3
        boxes = [control._replace(left=control.left + k * width, width=width - 2) for k in range(3)]
        levels = zip(boxes, geometry.rgb(old_value, "old_value"), strict=True)
        red, green, blue = (self._slider(box, level, 0, 1, float, "{:.2f}") for box, level in levels)
        self._paint(
            draw_box, control.left + control.width - ROW, control.bottom, ROW, control.height, (red, green, blue)
        )
        return red, green, blue

    def _slider(
        self, box: Box, value: float, minimum: float, maximum: float, snap: Callable[[float], float], form: str
    ) -> float:
        fraction = self._mouse.slid((self._current().name, box), box)
        if fraction is not None:
            value = snap(minimum + (maximum - minimum) * fraction)
        self._paint(widgets.paint_slider, box, form.format(value), widgets.fraction_of(value, minimum, maximum))
        return value

    def _control(self, text: str) -> Box:
        row = self._next_row()
        control = row._replace(width=round(row.width * _CONTROL_SHARE))
        self._label_after(row, control.width, text)
        return control

    def _label_after(self, row: Box, taken: int, text: str) -> None:
        rest = row._replace(left=row.left + taken + GAP, width=row.width - taken - GAP)
        self._paint(widgets.paint_label, rest, _caption(text))

    def _panel(self, name: str, x: float, y: float, width: float, height: float) -> _Panel:
        if name not in self._panels:
            across, up = self._sheet.size
            panel = _Panel(name, round(x * across), round((1 - y) * up), round(width * across), round(height * up))
            self._panels[name] = panel
            if self._mouse.clicked(Box(panel.left, panel.top - ROW, panel.width, ROW)):
                self._folded ^= {name}
            self._sheet.add_widget(_paint_panel, panel, name in self._folded)
        return self._panels[name]

    def _current(self) -> _Panel:
        return self._open[-1] if self._open else self._panel(*_DEFAULT_PANEL)

    def _next_row(self, height: int = ROW) -> Box:
        panel = self._current()
        panel.used += height + GAP
        reachable = 0 if panel.name in self._folded else height
        return Box(panel.left + 2 * GAP, panel.top - panel.used + GAP, panel.width - 4 * GAP, reachable)

    def _paint(self, *command: Any) -> None:
        self._current().commands.append(command)
        self._sheet.reopen()

    def _end_frame(self) -> None:
        self._panels = {}


def _paint_panel(frame: Any, panel: _Panel, is_folded: bool) -> None:
    if not is_folded:
        height = max(panel.height, panel.used + GAP)
        draw_box(frame, panel.left, panel.top - height, panel.width, height, widgets.PANEL, _PANEL_OPACITY)
        for draw, *arguments in panel.commands:
            draw(frame, *arguments)
    title = Box(panel.left, panel.top - ROW, panel.width, ROW)
    draw_box(frame, *title, widgets.WELL)
    widgets.paint_label(
        frame, title._replace(left=title.left + 2 * GAP, width=title.width - 2 * GAP), _caption(panel.name)
    )
