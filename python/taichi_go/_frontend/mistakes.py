"""Turns what went wrong in a compilation into the exception that the user sees."""

import os
import traceback

from taichi_go import _errors
from taichi_go._frontend import locations

_PACKAGE = os.path.dirname(_errors.__file__) + os.sep


def located(class_name: str, message: str, site: locations.Site | None) -> Exception:
    """Return the exception for a mistake that the transformer found."""
    return _locate(getattr(_errors, class_name), message, site)


def wrapped(error: Exception, site: locations.Site | None, chain: bool) -> Exception:
    """Return the exception for one that Python code raised on the transformer's behalf."""
    if getattr(error, "_is_located", False):
        return error
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_PACKAGE)]
    text = "".join(traceback.format_list(frames))
    if isinstance(error, _errors.TaichiCompilationError | _errors.TaichiRuntimeError):
        kind = next(base for base in type(error).__mro__ if base.__module__ == _errors.__name__)
        text += str(error)
    else:
        kind = _errors.TaichiTypeError if isinstance(error, TypeError) else _errors.TaichiCompilationError
        text += f"{type(error).__name__}: {error}{_suggestion(error)}"
    result = _locate(kind, text, site)
    result.__cause__ = error if chain else None
    return result


def _locate(kind: type[Exception], message: str, site: locations.Site | None) -> Exception:
    error = kind(locations.format(site) + message)
    vars(error)["_is_located"] = True
    error.__suppress_context__ = True
    return error


def _suggestion(error: Exception) -> str:
    if not isinstance(error, AttributeError) or error.name is None or "Did you mean" in str(error):
        return ""
    sentence = _errors.suggest(error.name, dir(error.obj))
    return sentence and "." + sentence
