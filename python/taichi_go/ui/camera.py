"""The camera of a 3-D scene."""

import enum
import math
import time
from typing import Any

import numpy as np

from taichi_go._dtypes import f64
from taichi_go._matrix import Vector
from taichi_go._media.pixels import Array, as_array

__all__ = ["Camera", "ProjectionMode", "make_camera"]

_STEEPEST_PITCH = 0.999 * math.pi / 2
_NOMINAL_FPS = 60


class ProjectionMode(enum.Enum):
    """Whether things shrink with distance."""

    Perspective = 0
    Orthogonal = 1


def _unit(vector: Array) -> Array:
    return vector / (math.hypot(*vector) or 1)


class Camera:
    """Starts at the origin, looking along +z with +y up, with a field of view of 45 degrees."""

    def __init__(self) -> None:
        self.position(0, 0, 0)
        self.lookat(0, 0, 1)
        self.up(0, 1, 0)
        self._mode = ProjectionMode.Perspective
        self._fov = 45.0
        self._left, self._right, self._top, self._bottom = -1.0, 1.0, -1.0, 1.0
        self._near, self._far = 0.1, 1000.0
        self._last_cursor: tuple[float, float] | None = None
        self._last_time: float | None = None

    def position(self, x: float, y: float, z: float) -> None:
        """Place the camera. `curr_position` reads it back."""
        self.curr_position = Vector([float(x), float(y), float(z)], f64)

    def lookat(self, x: float, y: float, z: float) -> None:
        """Aim at a point. `curr_lookat` reads it back."""
        self.curr_lookat = Vector([float(x), float(y), float(z)], f64)

    def up(self, x: float, y: float, z: float) -> None:
        """Set the direction that points up in the picture. `curr_up` reads it back."""
        self.curr_up = Vector([float(x), float(y), float(z)], f64)

    def projection_mode(self, mode: ProjectionMode) -> None:
        """Choose perspective, shaped by `fov`, or a parallel projection, shaped by `left`, `right`, `top`, `bottom`."""
        self._mode = ProjectionMode(mode)

    def fov(self, fov: float) -> None:
        """Set the vertical field of view, in degrees."""
        if not 0 < fov < 180:
            raise ValueError(f"fov must lie between 0 and 180 degrees, not {fov}")
        self._fov = float(fov)

    def left(self, left: float) -> None:
        """Set the left side of a parallel projection; -1 at first."""
        self._left = float(left)

    def right(self, right: float) -> None:
        """Set the right side of a parallel projection; 1 at first."""
        self._right = float(right)

    def top(self, top: float) -> None:
        """Set a parallel projection's lower side (the name is Taichi's); -1 at first."""
        self._top = float(top)

    def bottom(self, bottom: float) -> None:
        """Set a parallel projection's upper side; 1 at first."""
        self._bottom = float(bottom)

    def z_near(self, z_near: float) -> None:
        """Hide what is nearer than this; 0.1 at first."""
        self._near = float(z_near)

    def z_far(self, z_far: float) -> None:
        """Hide what is farther than this; 1000 at first."""
        self._far = float(z_far)

    def get_view_matrix(self) -> Array:
        """The 4 x 4 matrix that takes a row vector from the world to the camera's frame."""
        ahead, right, up = self._axes()
        matrix = np.eye(4)
        matrix[:3, :3] = np.column_stack([right, up, -ahead])
        matrix[3, :3] = -as_array(self.curr_position) @ matrix[:3, :3]
        return matrix.astype(np.float32)

    def get_projection_matrix(self, aspect: float) -> Array:
        """The 4 x 4 projection of row vectors, for a picture `aspect` times as wide as high. Near is depth 1, far 0."""
        near, far = self._near, self._far
        if not near < far or (self._mode is ProjectionMode.Perspective and near <= 0):
            raise ValueError(f"z_near ({near}) must be less than z_far ({far}), and above 0 for perspective")
        matrix = np.zeros((4, 4), np.float32)
        if self._mode is ProjectionMode.Perspective:
            zoom = 1 / math.tan(math.radians(self._fov) / 2)
            matrix[0, 0], matrix[1, 1] = zoom / aspect, zoom
            matrix[2, 2:], matrix[3, 2] = (near / (far - near), -1), near * far / (far - near)
            return matrix
        for axis, (low, high) in enumerate([(self._left, self._right), (self._top, self._bottom)]):
            if low == high:
                raise ValueError(f"opposite sides of the projection are both at {low}")
            matrix[axis, axis], matrix[3, axis] = 2 / (high - low), (low + high) / (low - high)
        matrix[2, 2], matrix[3, 2:] = 1 / (far - near), (far / (far - near), 1)
        return matrix

    def track_user_inputs(
        self,
        window: Any,
        movement_speed: float = 1.0,
        yaw_speed: float = 2.0,
        pitch_speed: float = 2.0,
        hold_key: str | None = None,
    ) -> None:
        """Fly with w, a, s, d, and e (up) and q (down); turn with the mouse while `hold_key`, if any, is down.

        Call it once a frame. `movement_speed` is the distance covered in a sixtieth of a second.
        """
        now, cursor = time.perf_counter(), window.get_cursor_pos()
        stride = movement_speed * _NOMINAL_FPS * (now - (self._last_time or now))
        ahead, right, _ = self._axes()
        up = _unit(as_array(self.curr_up))
        moves = {"w": ahead, "s": -ahead, "d": right, "a": -right, "e": up, "q": -up}
        shift = sum((move for key, move in moves.items() if window.is_pressed(key)), np.zeros(3)) * stride

        position = as_array(self.curr_position)
        sight = as_array(self.curr_lookat) - position
        is_turning = hold_key is None or window.is_pressed(hold_key)
        if is_turning and self._last_cursor is not None and cursor != self._last_cursor:
            yaw = (cursor[0] - self._last_cursor[0]) * yaw_speed
            pitch = math.asin(np.clip(ahead @ up, -1, 1)) + (cursor[1] - self._last_cursor[1]) * pitch_speed
            pitch = min(max(pitch, -_STEEPEST_PITCH), _STEEPEST_PITCH)
            level = np.cross(up, right) * math.cos(yaw) + right * math.sin(yaw)
            sight = (level * math.cos(pitch) + up * math.sin(pitch)) * math.hypot(*sight)
        self.position(*(position + shift))
        self.lookat(*(position + shift + sight))
        # The cursor reads (0, 0) until the mouse first enters the window; that jump is no turn.
        self._last_cursor, self._last_time = cursor if is_turning and any(cursor) else None, now

    def _axes(self) -> tuple[Array, Array, Array]:
        """Unit vectors ahead, to the right and up."""
        ahead = _unit(as_array(self.curr_lookat) - as_array(self.curr_position))
        if not ahead.any():
            raise ValueError(f"the camera looks at its own position, {self.curr_position}")
        right = np.cross(ahead, as_array(self.curr_up))
        if not right.any():  # Looking straight up or down: any roll will do.
            right = np.cross(ahead, -np.eye(3)[2 - np.abs(ahead[::-1]).argmin()])
        right = _unit(right)
        return ahead, right, np.cross(right, ahead)


def make_camera() -> Camera:
    """The same as `Camera()`."""
    return Camera()
