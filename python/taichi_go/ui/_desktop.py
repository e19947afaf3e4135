"""Real windows, through SDL."""

import os
import weakref
from typing import Any

import numpy as np

from taichi_go import _system
from taichi_go._extras import require
from taichi_go._media.pixels import Array

from . import constants as keys
from ._input import Input

_KEY_NAMES = {
    **{f"{side} shift": keys.SHIFT for side in ("left", "right")},
    **{f"{side} ctrl": keys.CTRL for side in ("left", "right")},
    **{f"{side} alt": keys.ALT for side in ("left", "right")},
    "space": keys.SPACE,
    "enter": keys.RETURN,
    "backspace": keys.BACKSPACE,
    "caps lock": keys.CAPSLOCK,
}
_BUTTONS = {1: keys.LMB, 2: keys.MMB, 3: keys.RMB}
_WHEEL_NOTCH = 120
_INVISIBLE_DRIVERS = ("offscreen", "dummy", "evdev")

# SDL has one event queue for all windows.
_open_windows: "weakref.WeakValueDictionary[int, Desktop]" = weakref.WeakValueDictionary()


class NoDisplay(Exception):
    """There is nowhere to open a window."""


def _start_sdl() -> Any:
    if _system.HAS_DISPLAY_SERVER:
        if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise NoDisplay("there is no display")
        if not os.environ.get("WAYLAND_DISPLAY"):
            # X11 takes pixels as they are. Going through OpenGL would be slower, and can load a second LLVM.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SDL would swallow SIGTERM.
    pygame = require("pygame", "Opening a window (TI_GUI_SHOW=0 draws without one)")
    if not hasattr(pygame, "Window"):
        raise ImportError("Opening a window needs pygame-ce 2.5.2: pip uninstall pygame && pip install -U pygame-ce")
    try:
        pygame.display.init()
    except pygame.error as error:
        raise NoDisplay(f"the display cannot be opened ({error})") from None
    if pygame.display.get_driver() in _INVISIBLE_DRIVERS:
        pygame.display.quit()
        raise NoDisplay("the display cannot be opened")
    return pygame


class Desktop:
    def __init__(
        self, title: str, size: tuple[int, int], position: tuple[int, int] | None, fullscreen: bool, target: Input
    ) -> None:
        self._pygame = pygame = _start_sdl()
        self._input = target
        self.close_clicked = False
        try:
            place = position or pygame.WINDOWPOS_UNDEFINED
            self._window = pygame.Window(title, size, place, fullscreen_desktop=fullscreen)
        except pygame.error as error:  # as in a Windows service, which has a driver and no desktop
            raise NoDisplay(f"the display refuses one ({error})") from None
        self._picture = pygame.Surface(size, 0, 32, (0xFF0000, 0xFF00, 0xFF, 0))
        _open_windows[self._window.id] = self

    def show(self, words: Array) -> None:
        np.asarray(self._picture.get_view("2"))[...] = words.T
        surface, area, picture = self._window.get_surface(), self._picture_area(), self._picture
        if area.size != picture.get_size():
            picture = self._pygame.transform.smoothscale(picture, area.size)
        if area.size != surface.get_size():
            surface.fill(0)
        surface.blit(picture, area)
        self._window.flip()

    def set_title(self, title: str) -> None:
        self._window.title = title

    def close(self) -> None:
        del _open_windows[self._window.id]
        self._window.destroy()

    def poll(self) -> None:
        for event in self._pygame.event.get():
            window = getattr(event, "window", None)
            if window is not None and (owner := _open_windows.get(window.id)):
                owner._receive(event)

    def _picture_area(self) -> Any:
        """The window may be larger than the picture: full screen, or under a tiling window manager."""
        return self._picture.get_rect().fit(self._pygame.Rect((0, 0), self._window.size))

    def _receive(self, event: Any) -> None:
        pygame, target = self._pygame, self._input
        if event.type == pygame.WINDOWCLOSE:
            self.close_clicked = True
        elif event.type == pygame.MOUSEMOTION:
            target.move(self._relative(event.pos))
        elif event.type == pygame.MOUSEWHEEL:
            target.post(keys.MOTION, keys.WHEEL, (event.x * _WHEEL_NOTCH, event.y * _WHEEL_NOTCH))
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in _BUTTONS:
            target.cursor = self._relative(event.pos)
            (target.press if event.type == pygame.MOUSEBUTTONDOWN else target.release)(_BUTTONS[event.button])
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and (name := pygame.key.name(event.key)):
            name = name[1:-1] if len(name) == 3 and name[0] == "[" else name  # The keypad's 1 is "[1]".
            name = _KEY_NAMES.get(name, name if len(name) == 1 else name.title().replace(" ", "_"))
            (target.press if event.type == pygame.KEYDOWN else target.release)(name)

    def _relative(self, position: tuple[int, int]) -> tuple[float, float]:
        area = self._picture_area()
        return (position[0] + 0.5 - area.left) / area.width, (area.bottom - position[1] - 0.5) / area.height
