"""The widgets of `ti.GUI`: a column in the upper right corner."""

from dataclasses import dataclass

from . import _widgets as widgets
from ._screen import Screen
from ._widgets import GAP, ROW, Box
from .constants import PRESS

_WIDTH = 200


class WidgetValue:
    """The number that a slider or a label shows. Read or assign `value`."""

    def __init__(self, value: float) -> None:
        self.value = value


@dataclass(eq=False)
class Slider:
    text: str
    number: WidgetValue
    minimum: float
    maximum: float
    step: float

    def move_to(self, fraction: float) -> None:
        offset = fraction * (self.maximum - self.minimum)
        # Taichi ignores `step`, so programs leave it at 1 for ranges such as 0 to 0.5. Those must still slide.
        if 0 < self.step < abs(self.maximum - self.minimum) and 0 < fraction < 1:
            offset = round(offset / self.step) * self.step
        low, high = sorted((self.minimum, self.maximum))
        self.number.value = float(min(max(self.minimum + offset, low), high))


@dataclass
class Label:
    text: str
    number: WidgetValue


@dataclass
class Button:
    text: str
    event_name: str


class Toolbar:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._mouse = widgets.Mouse(screen.input, screen.frame.size)
        self._rows: list[tuple[Slider | Label | Button, Box]] = []

    def add(self, widget: Slider | Label | Button) -> None:
        width, height = self._screen.frame.size
        left = max(width - _WIDTH - GAP, 0)
        self._rows.append((widget, Box(left, height - (len(self._rows) + 1) * (ROW + GAP), width - GAP - left, ROW)))

    def paint(self) -> None:
        frame = self._screen.frame
        for widget, box in self._rows:
            if isinstance(widget, Button):
                widgets.paint_button(
                    frame, box, widget.text, widgets.HOVER if self._mouse.hovers(box) else widgets.ACCENT
                )
                continue
            value = float(widget.number.value)
            if isinstance(widget, Slider):
                fraction = widgets.fraction_of(value, widget.minimum, widget.maximum)
                widgets.paint_slider(frame, box, f"{widget.text}: {value:g}", fraction)
            else:
                widgets.paint_button(frame, box, f"{widget.text}: {value:g}", widgets.PANEL)

    def respond(self) -> None:
        for widget, box in self._rows:
            if isinstance(widget, Button) and self._mouse.clicked(box):
                self._screen.input.post(PRESS, widget.event_name)
            elif isinstance(widget, Slider) and (fraction := self._mouse.slid(widget, box)) is not None:
                widget.move_to(fraction)
