"""Warnings, each given at the user's own line and once."""

import collections
import contextlib
import os
import sys
import warnings
from types import FrameType
from typing import Any

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep
_EXAMPLES_FOLDER = _PACKAGE_FOLDER + "examples" + os.sep

_registries: collections.defaultdict[str, dict[Any, Any]] = collections.defaultdict(dict)


def is_internal(file: str) -> bool:
    """Tell whether a source file is part of this package, whose examples count as the user's."""
    return file.startswith(_PACKAGE_FOLDER) and not file.startswith(_EXAMPLES_FOLDER)


def user_frame() -> tuple[FrameType, int]:
    """Return the innermost frame outside this package, and its stack level as the caller would give it to `warn`."""
    frame, level = sys._getframe(1), 1
    while frame.f_back is not None and (is_internal(frame.f_code.co_filename) or frame.f_globals is vars(contextlib)):
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(text: str, category: type[Warning] = RuntimeWarning) -> None:
    """Warn at the line from which the user called this package."""
    warnings.warn(text, category, user_frame()[1])


def warn_at(text: str, category: type[Warning], file: str, line: int) -> None:
    """Warn at a line of a kernel. Python's filters then show it once, however many instances share the line."""
    warnings.warn_explicit(text, category, file, line, registry=_registries[file])
