"""The exceptions that taichi_go raises. Names and bases are Taichi's, so existing handlers keep working."""

import builtins
from collections.abc import Iterable

from taichi_go import _forks, _locations, _schema


class TaichiCompilationError(Exception):
    """A kernel or a declaration could not be compiled."""


class TaichiSyntaxError(TaichiCompilationError, SyntaxError):
    """A construct is not part of the kernel language, or is used in the wrong place."""


class TaichiNameError(TaichiCompilationError, NameError):
    """A name is not defined where a kernel uses it."""


class TaichiTypeError(TaichiCompilationError, TypeError):
    """An operation was given a value of the wrong type or shape."""


class TaichiIndexError(TaichiCompilationError, IndexError):
    """A subscript has the wrong number of indices, or a constant one that is out of range."""


class TaichiRuntimeError(RuntimeError):
    """Something went wrong outside compilation: in a launch, or in the use of a field."""


class TaichiAssertionError(TaichiRuntimeError, AssertionError):
    """An assertion or a bounds check failed under `debug=True`."""


class TaichiRuntimeTypeError(TaichiRuntimeError, TypeError):
    """A kernel was called with an argument of the wrong type."""


class IndexCountError(TaichiIndexError, AssertionError):
    """Python scope got too few or too many indices. Taichi raises either base, depending on the container."""


class UnsupportedError(TaichiRuntimeError, NotImplementedError):
    """A feature of Taichi that taichi_go does not have."""


def from_record(record: _schema.Error) -> Exception:
    """Return the exception for an error of the compiler's or of a running kernel's, with its source quoted."""
    kind = globals().get(record["kind"]) or getattr(builtins, record["kind"])
    quotation = "" if record["site"] is None else _locations.format(record["site"])
    error = kind(quotation + "\n".join((record["message"], *record["notes"])))
    error._record = record
    return error


def record_of(error: BaseException) -> _schema.Error | None:
    """Return what `from_record` made an exception from, or None for any other."""
    return vars(error).get("_record")


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that proposes the known name nearest to `name`, with a leading space, or nothing."""
    with _forks.held_off():
        import difflib  # Slow to import, and only errors need it.

    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
