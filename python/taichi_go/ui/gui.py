"""`ti.GUI`: a window for images and 2-D shapes."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from taichi_go import _compat
from taichi_go._media.image_files import FileName
from taichi_go._media.pixels import Array, as_array, as_image, to_bytes
from taichi_go._render import flat, images
from taichi_go._render.frame import Frame, unpack
from taichi_go._render.text import draw_text

from . import _geometry as geometry
from . import _input, _toolbar, constants
from ._screen import Screen, environment_flag

__all__ = ["GUI", "hex_to_rgb", "rgb_to_hex"]

_WHITE = 0xFFFFFF
_LONGEST_FIELD_ARROW = 0.1
_LARGEST_FONT = 2048


def hex_to_rgb(color: Any) -> tuple[Any, Any, Any]:
    """0xRRGGBB, or an array of such, as (red, green, blue) from 0 to 1."""
    return (color >> 16 & 255) / 255, (color >> 8 & 255) / 255, (color & 255) / 255


def rgb_to_hex(c: Any) -> Any:
    """(red, green, blue) from 0 to 1, each a number or an array, as 0xRRGGBB."""
    red, green, blue = (to_bytes(as_array(c[k]).astype(np.float64)).astype(np.int32) for k in range(3))
    color = red << 16 | green << 8 | blue
    return color if color.ndim else int(color)


def _color(color: Any) -> tuple[float, float, float]:
    try:
        return hex_to_rgb(int(color))
    except (TypeError, ValueError):
        raise TypeError(f"a colour is a number such as 0xFF8000, not {color!r}; see ti.rgb_to_hex") from None


def _colors(color: Any, count: int, corners: int = 1) -> Array:
    """A row for each corner of each shape, or one for all."""
    codes = geometry.one_or_each(color, "color", count)
    if len(codes) > 1 and corners > 1:
        codes = codes.repeat(corners)
    return unpack(codes.astype(np.int64)) * np.float32(1 / 255)


def _field_points(values: Array, name: str, ndim: int, bound: float) -> Array:
    if values.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} axes, but its shape is {values.shape}")
    return geometry.grid(*(np.linspace(bound / side, 1 - bound / side, side) for side in values.shape[:2]))


class GUI:
    """A window of `res` pixels: one number, or (width, height).

    Positions run from (0, 0) at the lower left to (1, 1); radii are in pixels; colours are 0xRRGGBB. With
    `show_gui=False`, or where there is no display, frames are still drawn and can be saved. Every window is as fast
    as one with `fast_gui`, which only changes the form of `img`.
    """

    Event = _input.Event
    WidgetValue = _toolbar.WidgetValue

    PRESS, RELEASE, MOTION = constants.PRESS, constants.RELEASE, constants.MOTION
    SHIFT, CTRL, ALT, CAPSLOCK = constants.SHIFT, constants.CTRL, constants.ALT, constants.CAPSLOCK
    ESCAPE, RETURN, TAB = constants.ESCAPE, constants.RETURN, constants.TAB
    BACKSPACE, SPACE = constants.BACKSPACE, constants.SPACE
    UP, DOWN, LEFT, RIGHT = constants.UP, constants.DOWN, constants.LEFT, constants.RIGHT
    LMB, MMB, RMB = constants.LMB, constants.MMB, constants.RMB
    EXIT, WHEEL, MOVE = constants.EXIT, constants.WHEEL, constants.MOVE

    EventFilter = _compat.inner_method("GUI.EventFilter")
    get_bool_environ = _compat.inner_method("GUI.get_bool_environ")

    def __init__(
        self,
        name: str = "Taichi",
        res: Any = 512,
        background_color: int = 0x000000,
        show_gui: bool = True,
        fullscreen: bool = False,
        fast_gui: bool = False,
    ) -> None:
        _color(background_color)
        self._screen = Screen(name, res, show_gui, environment_flag("TI_GUI_FULLSCREEN", fullscreen))
        self._screen.fps_limit = 60
        self._toolbar = _toolbar.Toolbar(self._screen)
        self._shows_widgets = show_gui
        # Single circles and lines wait here, to be drawn by one launch: (x, y, x, y, radius, red, green, blue).
        self._queued: list[tuple[float, ...]] = []
        self.name = name
        self.res = self._screen.frame.size
        self.background_color = background_color
        self.fast_gui = fast_gui
        self.frame = 0
        self.event: Any = None
        """What `get_event` found last."""
        self.clear()

    def __enter__(self) -> "GUI":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the window."""
        self._screen.close()

    @property
    def running(self) -> bool:
        """False once the window was closed. It can be assigned."""
        return self._screen.running

    @running.setter
    def running(self, value: bool) -> None:
        self._screen.running = value

    @property
    def fps_limit(self) -> float | None:
        """The most frames that a visible window shows in a second, or None for no limit."""
        return self._screen.fps_limit

    @fps_limit.setter
    def fps_limit(self, value: float | None) -> None:
        self._screen.fps_limit = value

    def show(self, file: FileName | None = None) -> None:
        """Show the frame, save it to `file` if given, and begin an empty one."""
        self._draw_queued()
        if self._shows_widgets:
            self._toolbar.paint()
        if file:
            self._screen.save(file)
        self._screen.present()
        self._toolbar.respond()
        self.frame += 1
        self.clear()

    def clear(self, color: int | None = None) -> None:
        """Fill the frame with `color`, by default the background's."""
        self._screen.frame.clear(_color(self.background_color if color is None else color))
        self._queued.clear()

    def set_image(self, img: Any) -> None:
        """Cover the frame with a field or array of the window's size: grey, or 2 to 4 channels."""
        image = as_image(img)
        if image.shape[:2] != self.res:
            sizes = "the image is {} x {}, but the window is {} x {}".format(*image.shape[:2], *self.res)
            raise ValueError(f"{sizes}; ti.tools.imresize can scale it")
        self._queued.clear()
        images.draw_image(self._screen.frame, image)

    def get_image(self) -> Array:
        """The frame so far, as float32 with the shape (width, height, 4)."""
        return self._draw_queued().rgba()

    @property
    def img(self) -> Array:
        """`get_image()`, or with `fast_gui` the frame's rows from the top as one run of 0xRRGGBB."""
        return self._draw_queued().packed().reshape(-1) if self.fast_gui else self.get_image()

    def cook_image(self, img: Any) -> Array:
        """An image as float32 with four channels and white at 1."""
        image = as_image(img)
        levels = image / np.iinfo(image.dtype).max if image.dtype.kind == "u" else image
        cooked = np.zeros((*image.shape[:2], 4), np.float32)
        cooked[..., : 4 if image.shape[2] == 1 else image.shape[2]] = levels
        return cooked

    def contour(self, scalar_field: Any, normalize: bool = False) -> None:
        """Cover the frame with a 2-D field in the colours of "plasma": values from 0 to 1, unless `normalize`."""
        levels = images.contour_levels(scalar_field, normalize)
        self._queued.clear()
        images.draw_contour(self._screen.frame, levels, images.color_map("plasma"))

    def circle(self, pos: Any, color: int = _WHITE, radius: float = 1) -> None:
        """Draw a disc."""
        x, y = self._pixel(pos)
        self._queued.append((x + 0.5, y + 0.5, x + 0.5, y + 0.5, float(radius), *_color(color)))

    def circles(
        self, pos: Any, radius: Any = 1, color: Any = _WHITE, palette: Any = None, palette_indices: Any = None
    ) -> None:
        """Draw discs. `radius` and `color` are one for all or one for each, or `palette_indices` index `palette`."""
        centers = self._pixels(pos, "pos") + 0.5  # Taichi centres a disc on the pixel whose corner it is given.
        if palette is None:
            colors = _colors(color, len(centers))
        elif palette_indices is None:
            raise ValueError("palette needs palette_indices")
        else:
            choices = geometry.one_or_each(palette_indices, "palette_indices", len(centers))
            if len(choices) and not 0 <= choices.min() <= choices.max() < len(palette):
                raise ValueError(f"palette_indices must be from 0 to {len(palette) - 1}")
            colors = _colors(palette, len(palette)).take(choices.astype(np.intp), axis=0)
        flat.draw_circles(self._draw_queued(), centers, geometry.one_or_each(radius, "radius", len(centers)), colors)

    def line(self, begin: Any, end: Any, radius: float = 1, color: int = _WHITE) -> None:
        """Draw a line with round ends."""
        self._queued.append((*self._pixel(begin), *self._pixel(end), float(radius), *_color(color)))

    def lines(self, begin: Any, end: Any, radius: Any = 1, color: Any = _WHITE) -> None:
        """Draw lines. `radius` and `color` are one for all or one for each."""
        begin, end = self._pixels(begin, "begin"), self._pixels(end, "end")
        geometry.same_length(begin=begin, end=end)
        radii, colors = geometry.one_or_each(radius, "radius", len(begin)), _colors(color, len(begin), 2)
        flat.draw_strokes(self._draw_queued(), np.hstack([begin, end]).reshape(-1, 2), radii, colors)

    def rect(self, topleft: Any, bottomright: Any, radius: float = 1, color: int = _WHITE) -> None:
        """Draw the outline of a rectangle."""
        corners = [topleft, (bottomright[0], topleft[1]), bottomright, (topleft[0], bottomright[1])]
        for k in range(4):
            self.line(corners[k - 1], corners[k], radius, color)

    def triangle(self, a: Any, b: Any, c: Any, color: int = _WHITE) -> None:
        """Draw a filled triangle."""
        corners = np.array([self._pixel(corner) for corner in (a, b, c)])
        flat.draw_triangles(self._draw_queued(), corners, np.array([_color(color)]))

    def triangles(self, a: Any, b: Any, c: Any, color: Any = _WHITE) -> None:
        """Draw filled triangles. `color` is one for all or one for each."""
        a, b, c = self._pixels(a, "a"), self._pixels(b, "b"), self._pixels(c, "c")
        geometry.same_length(a=a, b=b, c=c)
        flat.draw_triangles(self._draw_queued(), np.hstack([a, b, c]).reshape(-1, 2), _colors(color, len(a), 3))

    def arrow(self, orig: Any, direction: Any, radius: float = 1, color: int = _WHITE, **kwargs: float) -> None:
        """Draw an arrow; see `arrows`."""
        self.arrows([orig[0], orig[1]], [direction[0], direction[1]], radius, color, **kwargs)

    def arrows(self, orig: Any, direction: Any, radius: Any = 1, color: Any = _WHITE, **kwargs: float) -> None:
        """Draw arrows. The keywords `tip_scale` (0.2 of the shaft) and `angle` (45 degrees) shape their heads."""
        orig, direction = geometry.vectors(orig, "orig", 2), geometry.vectors(direction, "direction", 2)
        geometry.same_length(orig=orig, direction=direction)
        radii = geometry.one_or_each(radius, "radius", len(orig)).repeat(3)
        ends = flat.arrow_strokes(orig, direction, **kwargs) * self.res
        flat.draw_strokes(self._draw_queued(), ends, radii, _colors(color, len(orig), 6))

    def point_field(self, radius: Any, color: Any = _WHITE, bound: float = 0.5) -> None:
        """Draw a grid of discs from a 2-D array of radii. The margin is `bound` cells."""
        radii = as_array(radius)
        self.circles(_field_points(radii, "radius", 2, bound), radii, color)

    def arrow_field(
        self, direction: Any, radius: Any = 1, color: Any = _WHITE, bound: float = 0.5, **kwargs: float
    ) -> None:
        """Draw a grid of arrows from a 2-D array of vectors. The margin is `bound` cells."""
        directions = as_array(direction)
        self.arrows(_field_points(directions, "direction", 3, bound), directions, radius, color, **kwargs)

    def vector_field(self, vector_field: Any, arrow_spacing: int = 5, color: Any = _WHITE) -> None:
        """Draw every `arrow_spacing`-th vector of a 2-D field. The longest spans a tenth of the window."""
        self.arrows(*geometry.sampled_arrows(vector_field, arrow_spacing, _LONGEST_FIELD_ARROW), color=color)

    def text(self, content: str, pos: Any, font_size: float = 15, color: int = _WHITE) -> None:
        """Draw text whose upper left corner is at `pos`."""
        if not 0 < font_size <= _LARGEST_FONT:
            raise ValueError(f"font_size must be above 0 and at most {_LARGEST_FONT}, not {font_size}")
        x, y = self._pixel(pos)
        if math.isfinite(x + y):
            draw_text(self._draw_queued(), str(content), round(x), round(y), font_size, _color(color))

    def slider(self, text: str, minimum: float, maximum: float, step: float = 1) -> _toolbar.WidgetValue:
        """Add a slider, at `minimum`. It moves freely if `step` is 0 or spans its whole range."""
        number = _toolbar.WidgetValue(float(minimum))
        self._toolbar.add(_toolbar.Slider(text, number, float(minimum), float(maximum), float(step)))
        return number

    def label(self, text: str) -> _toolbar.WidgetValue:
        """Add a label that shows a number."""
        number = _toolbar.WidgetValue(0.0)
        self._toolbar.add(_toolbar.Label(text, number))
        return number

    def button(self, text: str, event_name: str | None = None) -> str:
        """Add a button. Returns the key of the PRESS event that a click on it sends."""
        event_name = event_name or f"WidgetButton_{text}"
        self._toolbar.add(_toolbar.Button(text, event_name))
        return event_name

    def get_event(self, *e_filter: Any) -> bool:
        """Put the next matching event in `self.event`, dropping those before it; False if there is none.

        A filter is a type, a key or a (type, key) pair. With no filter every event matches.
        """
        event = next(self.get_events(*e_filter), None)
        if event is not None:
            self.event = event
        return event is not None

    def get_events(self, *e_filter: Any) -> Iterator[_input.Event]:
        """Take all waiting events, and yield those that match a filter; see `get_event`."""
        filters = {tuple(entry) if isinstance(entry, list) else entry for entry in e_filter}

        def wanted(event: _input.Event) -> bool:
            return not filters or not filters.isdisjoint((event.type, event.key, (event.type, event.key)))

        while event := self._screen.next_event(wanted):
            yield event

    def has_key_event(self) -> bool:
        """Whether an event is waiting."""
        self._screen.poll()
        return bool(self._screen.input.events)

    def get_key_event(self) -> _input.Event:
        """Wait for the next event. Where none can come, for lack of a window, it is EXIT."""
        while not self.has_key_event():
            if not self._screen.takes_input:
                return _input.Event(self.PRESS, self.EXIT)
            time.sleep(0.005)
        return self._screen.input.events.popleft()

    def is_pressed(self, *keys: str) -> bool:
        """Whether any of these keys or mouse buttons is down."""
        return self._screen.input.is_pressed(keys)

    def get_cursor_pos(self) -> tuple[float, float]:
        """The cursor's position."""
        return self._screen.input.cursor

    def _pixel(self, point: Any) -> tuple[float, float]:
        return float(point[0]) * self.res[0], float(point[1]) * self.res[1]

    def _pixels(self, points: Any, name: str) -> Array:
        return geometry.in_pixels(geometry.vectors(points, name, 2), self.res)

    def _draw_queued(self) -> Frame:
        frame = self._screen.frame
        if self._queued:
            rows = np.array(self._queued)
            self._queued.clear()
            flat.draw_strokes(frame, rows[:, :4].reshape(-1, 2), rows[:, 4], rows[:, 5:].repeat(2, axis=0))
        return frame
