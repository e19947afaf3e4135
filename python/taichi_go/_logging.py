"""Messages from taichi_go itself, filtered by level and written to standard error."""

import sys

TRACE = "trace"
"""The most talkative level of logging."""
DEBUG = "debug"
"""The level of logging that adds details to the notices."""
INFO = "info"
"""The default level of logging, which shows notices."""
WARN = "warn"
"""The level of logging that shows warnings and errors."""
ERROR = "error"
"""The level of logging that shows only errors."""
CRITICAL = "critical"
"""The quietest level of logging."""

_LEVELS = (TRACE, DEBUG, INFO, WARN, ERROR, CRITICAL)
_threshold = _LEVELS.index(INFO)


def rank(level: str) -> int:
    """Return a number that grows with the severity of `level`."""
    if level not in _LEVELS:
        raise ValueError(f"{level!r} is not a logging level; the levels are {', '.join(_LEVELS)}")
    return _LEVELS.index(level)


def set_logging_level(level: str) -> None:
    """Show only messages of `level` and above: ti.TRACE, ti.DEBUG, ti.INFO, ti.WARN, ti.ERROR or ti.CRITICAL."""
    global _threshold
    _threshold = rank(level)


def is_logging_effective(level: str) -> bool:
    """Tell whether messages of `level` are shown."""
    return rank(level) >= _threshold


def _log(level: str, message: str, args: tuple[object, ...]) -> None:
    if is_logging_effective(level):
        print("[taichi_go]", message.format(*args) if args else message, file=sys.stderr)


def trace(message: str, *args: object) -> None:
    """Log at the level TRACE; `args` fill the braces of `message`."""
    _log(TRACE, message, args)


def debug(message: str, *args: object) -> None:
    """Log at the level DEBUG."""
    _log(DEBUG, message, args)


def info(message: str, *args: object) -> None:
    """Log at the level INFO."""
    _log(INFO, message, args)


def warn(message: str, *args: object) -> None:
    """Log at the level WARN."""
    _log(WARN, message, args)


def error(message: str, *args: object) -> None:
    """Log at the level ERROR, then raise RuntimeError as Taichi does."""
    _log(ERROR, message, args)
    raise RuntimeError(message.format(*args) if args else message)
