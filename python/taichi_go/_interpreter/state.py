"""What every operation of the interpreter has to know of the launch that it is part of."""

import contextlib
import threading
from collections.abc import Iterator

from taichi_go import _tracing


class _State(threading.local):
    is_dry = False
    """Code is being run only to learn types: it reads zeros, changes nothing and cannot fail."""
    checks_nan = False
    checks_bounds = False
    is_debug = False


state = _State()


@contextlib.contextmanager
def changed(**values: bool) -> Iterator[None]:
    """Change some of the state for a while."""
    before = {name: getattr(state, name) for name in values}
    vars(state).update(values)
    try:
        yield
    finally:
        vars(state).update(before)


@contextlib.contextmanager
def python_scope() -> Iterator[None]:
    """Let the package's own code use fields and kernels as Python does."""
    session, _tracing.current.session = _tracing.current.session, None
    try:
        yield
    finally:
        _tracing.current.session = session
