"""Windows with a 2-D canvas, a 3-D scene and widgets, drawn on the CPU."""

from taichi_go import _compat

from .camera import Camera, ProjectionMode, make_camera
from .canvas import Canvas
from .constants import (
    ALT,
    BACKSPACE,
    CAPSLOCK,
    CTRL,
    DOWN,
    ESCAPE,
    EXIT,
    LEFT,
    LMB,
    MMB,
    MOTION,
    MOVE,
    PRESS,
    RELEASE,
    RETURN,
    RIGHT,
    RMB,
    SHIFT,
    SPACE,
    TAB,
    UP,
    WHEEL,
)
from .gui import GUI, hex_to_rgb, rgb_to_hex
from .imgui import Gui
from .scene import Scene
from .window import Window, check_ggui_availability

__all__ = [
    "ALT",
    "BACKSPACE",
    "CAPSLOCK",
    "CTRL",
    "DOWN",
    "ESCAPE",
    "EXIT",
    "GUI",
    "LEFT",
    "LMB",
    "MMB",
    "MOTION",
    "MOVE",
    "PRESS",
    "RELEASE",
    "RETURN",
    "RIGHT",
    "RMB",
    "SHIFT",
    "SPACE",
    "TAB",
    "UP",
    "WHEEL",
    "Camera",
    "Canvas",
    "Gui",
    "ProjectionMode",
    "Scene",
    "Window",
    "check_ggui_availability",
    "hex_to_rgb",
    "make_camera",
    "rgb_to_hex",
]

__getattr__ = _compat.fall_back(__name__)
