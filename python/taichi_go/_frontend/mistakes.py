"""Tells of an exception that Python code raised on the transformer's behalf, at the kernel's line."""

import os
import traceback

from taichi_go import _errors, _schema

_PACKAGE = os.path.dirname(_errors.__file__) + os.sep


def wrapped(error: Exception, site: _schema.Site | None, chain: bool) -> Exception:
    """Return the exception that the user is to see."""
    record = _errors.record_of(error)
    if record is not None and record["site"] is not None:
        return error
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_PACKAGE)]
    text = "".join(traceback.format_list(frames))
    if isinstance(error, _errors.TaichiCompilationError | _errors.TaichiRuntimeError):
        kind = next(base for base in type(error).__mro__ if base.__module__ == _errors.__name__)
        text += str(error)
    else:
        kind = _errors.TaichiTypeError if isinstance(error, TypeError) else _errors.TaichiCompilationError
        text += f"{type(error).__name__}: {error}{_suggestion(error)}"
    result = _errors.from_record({"kind": kind.__name__, "message": text, "site": site, "notes": (), "raised": None})
    result.__cause__ = error if chain else None
    return result


def _suggestion(error: Exception) -> str:
    if not isinstance(error, AttributeError) or error.name is None or "Did you mean" in str(error):
        return ""
    sentence = _errors.suggest(error.name, dir(error.obj))
    return sentence and "." + sentence
