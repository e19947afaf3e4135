"""Finds the text of a function that was typed at the prompt of Python before 3.13, or given to `python -c`.

Python keeps neither. A text is taken only if it compiles to the function's very code.
"""

import __future__

import itertools
import sys
import warnings
from collections.abc import Iterator
from types import CodeType

_MOST_REPEATS = 3
_MOST_TRIES = 5000


def lines_of(code: CodeType) -> list[str]:
    """Return the lines of the statement or the command in which a function was defined, or none."""
    if code.co_filename == "<string>" and sys.argv[:1] == ["-c"]:
        candidates: Iterator[list[str]] = (word.splitlines(keepends=True) for word in sys.orig_argv[1:])
    elif code.co_filename == "<stdin>" and "readline" in sys.modules:
        candidates = itertools.islice(_typed_statements(code), _MOST_TRIES)
    else:
        return []
    return next((lines for lines in candidates if _compiles_to(lines, code)), [])


def _typed_statements(code: CodeType) -> Iterator[list[str]]:
    """Yield what may have been typed, the latest first."""
    import readline

    entries = (readline.get_history_item(k + 1) or "" for k in range(readline.get_current_history_length()))
    history = [line + "\n" for entry in entries for line in entry.split("\n")]
    starts = [k for k, line in enumerate(history) if not line[0].isspace()]
    for at in reversed(range(len(history))):
        if history[at].replace("(", " ").split()[:2] != ["def", code.co_name]:
            continue
        # A decorator, an `else` or a closing bracket also starts at the margin.
        firsts = [k for k in starts if k <= at][:-9:-1]
        ends = [*[k for k in starts if k > at], len(history)][:8]
        for repeats, first, end in itertools.product(range(_MOST_REPEATS + 1), firsts, ends):
            if repeats == 0:
                yield history[first:end]
            elif first + code.co_firstlineno - 1 - repeats <= at < first + code.co_firstlineno + 3:
                # The history leaves out a line that equals the one before it.
                for doubled in itertools.combinations_with_replacement(range(first, end), repeats):
                    yield [history[k] for k in sorted([*range(first, end), *doubled])]


def _compiles_to(lines: list[str], code: CodeType) -> bool:
    flags = code.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return _holds(compile("".join(lines), code.co_filename, "exec", flags, dont_inherit=True), code)
        except (SyntaxError, ValueError):
            return False


def _holds(outer: CodeType, code: CodeType) -> bool:
    return any(inner == code or _holds(inner, code) for inner in outer.co_consts if isinstance(inner, CodeType))
