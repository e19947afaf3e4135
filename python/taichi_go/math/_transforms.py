"""Directions, and matrices that rotate, scale and move points."""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._frontend.functions import pyfunc
from taichi_go._matrix import Matrix
from taichi_go.math._types import mat2, mat4, vec2, vec3
from taichi_go.types._annotations import TemplateHint as Template


@pyfunc
def eye(n: Template) -> Any:
    """Return the `n` by `n` identity matrix."""
    return Matrix.identity(float, n)


@pyfunc
def vdir(ang: Any) -> Any:
    """Return the unit 2-vector at `ang` radians from the x axis."""
    return vec2(ops.cos(ang * 1.0), ops.sin(ang * 1.0))


@pyfunc
def rotation2d(ang: Any) -> Any:
    """Return the 2x2 matrix that turns column vectors counter-clockwise by `ang` radians."""
    cosine, sine = vdir(ang)
    return mat2(cosine, -sine, sine, cosine)


@pyfunc
def translate(dx: Any, dy: Any, dz: Any) -> Any:
    """Return the 4x4 matrix that moves homogeneous column vectors by the given distances."""
    return mat4([1, 0, 0, dx], [0, 1, 0, dy], [0, 0, 1, dz], [0, 0, 0, 1])


@pyfunc
def scale(sx: Any, sy: Any, sz: Any) -> Any:
    """Return the 4x4 matrix that stretches each axis by its factor."""
    return mat4([sx, 0, 0, 0], [0, sy, 0, 0], [0, 0, sz, 0], [0, 0, 0, 1])


@pyfunc
def rot_by_axis(axis: Any, ang: Any) -> Any:
    """Return the 4x4 matrix that turns row vectors counter-clockwise, and so column vectors clockwise, about `axis`."""
    cosine, sine = vdir(ang)
    unit = axis.normalized()
    along, across = (1.0 - cosine) * unit, sine * unit
    return _homogeneous(
        along[0] * unit + vec3(cosine, across[2], -across[1]),
        along[1] * unit + vec3(-across[2], cosine, across[0]),
        along[2] * unit + vec3(across[1], -across[0], cosine),
    )


@pyfunc
def rot_yaw_pitch_roll(yaw: Any, pitch: Any, roll: Any) -> Any:
    """Return `rot_by_axis(z, roll) @ rot_by_axis(x, pitch) @ rot_by_axis(y, yaw)`."""
    heading, climb, bank = vdir(yaw), vdir(pitch), vdir(roll)
    right = vec3(heading[0], 0, -heading[1])
    up = vec3(climb[1] * heading[1], climb[0], climb[1] * heading[0])
    back = vec3(climb[0] * heading[1], -climb[1], climb[0] * heading[0])
    return _homogeneous(bank[0] * right + bank[1] * up, bank[0] * up - bank[1] * right, back)


@pyfunc
def rotation3d(ang_x: Any, ang_y: Any, ang_z: Any) -> Any:
    """Return `rot_yaw_pitch_roll(ang_z, ang_x, ang_y)`."""
    return rot_yaw_pitch_roll(ang_z, ang_x, ang_y)


@pyfunc
def _homogeneous(first: Any, second: Any, third: Any) -> Any:
    return mat4(first, 0, second, 0, third, 0, [0, 0, 0, 1])
