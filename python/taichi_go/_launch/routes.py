"""Turns a call that has just been checked into a route, by which C serves the next one like it."""

from typing import Any

from taichi_go import _native, _schema
from taichi_go._launch.patterns import Pattern


def make_route(
    executable: _native.Executable,
    launch: _schema.Launch,
    patterns: tuple[Pattern, ...],
    given: tuple[Any, ...],
    pins: Any,
) -> _native.Route | None:
    """Returns a route that holds `pins`, unless it would not give these very arguments the slots that Go gave them."""
    if launch["route"] is None:
        return None
    route = _native.Route(executable, launch["route"], patterns, pins)
    return route if route.slots_for(*given) == launch["slots"] else None
