"""What the user did in one window."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from .constants import ALT, CTRL, LMB, MOTION, MOVE, PRESS, RELEASE, SHIFT

Point: TypeAlias = tuple[float, float]

_QUEUE_LENGTH = 1024  # Many programs never read their events.


@dataclass
class Event:
    """A press, release or motion. `pos` is the cursor, from (0, 0) at the lower left to (1, 1)."""

    type: str
    key: str
    pos: Point = (0.0, 0.0)
    delta: tuple[int, int] = (0, 0)  # Of the wheel, 120 a notch.
    modifier: list[str] = field(default_factory=list)

    @property
    def action(self) -> str:
        """Another name for `type`."""
        return self.type


@dataclass
class Gesture:
    """What happened during one frame, so that a press and release between two frames still counts."""

    pressed: set[str] = field(default_factory=set)
    click: Point | None = None  # Where the left button went down.
    drag: Point | None = None  # The latest place at which it was down.


class Input:
    def __init__(self) -> None:
        self.events: deque[Event] = deque(maxlen=_QUEUE_LENGTH)
        self.cursor: Point = (0.0, 0.0)
        self.held: set[str] = set()
        self.gesture = Gesture()
        self._next_gesture = Gesture()

    def post(self, kind: str, key: str, delta: tuple[int, int] = (0, 0)) -> None:
        if kind == MOTION and key == MOVE and self.events and self.events[-1].key == MOVE:
            self.events.pop()  # A program that takes one event a frame would fall ever further behind.
        modifiers = [name for name in (SHIFT, CTRL, ALT) if name in self.held]
        self.events.append(Event(kind, key, self.cursor, delta, modifiers))

    def move(self, cursor: Point) -> None:
        self.cursor = cursor
        if LMB in self.held:
            self._next_gesture.drag = cursor
        self.post(MOTION, MOVE)

    def press(self, key: str) -> None:
        self.post(PRESS, key)
        self.held.add(key)
        self._next_gesture.pressed.add(key)
        if key == LMB:
            self._next_gesture.click = self._next_gesture.drag = self.cursor

    def release(self, key: str) -> None:
        self.held.discard(key)
        self.post(RELEASE, key)

    def begin_frame(self) -> None:
        self.gesture, self._next_gesture = self._next_gesture, Gesture()

    def is_pressed(self, keys: tuple[str, ...]) -> bool:
        """Whether any of `keys` is down; with none given, any key at all."""
        down = self.held | self.gesture.pressed
        return not down.isdisjoint(keys) if keys else bool(down)

    def take(self, wanted: Callable[[Event], bool]) -> Event | None:
        """The next wanted event. Those before it are dropped."""
        while self.events:
            if wanted(event := self.events.popleft()):
                return event
        return None
