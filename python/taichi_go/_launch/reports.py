"""What a running kernel has to say: prints, warnings and failures.

Machine code knows a report only by its number, and hands over raw 64-bit values. The text stays here.
"""

import functools
import itertools
import re
import struct
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from taichi_go import _dtypes, _errors, _locations, _schema, _warnings
from taichi_go._launch import timings

_CONVERSION = re.compile(r"%([-+ #0]*)(\d*)(?:\.(\d*))?[hl]*([a-zA-Z])")
_DEFAULT_CONVERSIONS = dict(each.split() for each in _schema.CONVERSIONS)
_WRITE_LENGTH = 1 << 16  # A short record may stand for a long text.
_WORD, _DOUBLE = struct.Struct("Q"), struct.Struct("d")


class Reporter:
    """Speaks for one `_native.Executable`, which calls it with the GIL held."""

    def __init__(
        self,
        reports: Sequence[_schema.Report],
        kernel_name: str,
        exceptions: Sequence[Any],
        warned_lines: set[tuple[str, int]],
    ) -> None:
        self._kernel_name = kernel_name
        self._lap_starts: dict[int, int] = {}  # in nanoseconds, by thread
        self._reports = reports
        self._exceptions = exceptions
        self._warned_lines = warned_lines  # shared with the other plans of the same kernel

    def __repr__(self) -> str:
        return f"<kernel {self._kernel_name}>"

    def show_prints(self, records: bytes) -> None:
        """Writes out a run of prints, each a report number, a count and that many values."""
        words = memoryview(records).cast("Q").tolist()
        texts, length, position = [], 0, 0
        while position < len(words):
            number, end = words[position], position + 2 + words[position + 1]
            report, values, position = self._reports[number], words[position + 2 : end], end
            if report["kind"] == "lap":
                self._lap(report, *values)
            elif sys.stdout is not None:
                texts.append(self._text(number, values))
                if report["kind"] == "overflow":
                    texts.append(_locations.format(report["site"]))
                length += len(texts[-1])
            if texts and (position >= len(words) or length >= _WRITE_LENGTH):
                sys.stdout.write("".join(texts))
                texts, length = [], 0

    def _lap(self, report: _schema.Report, nanoseconds: int, threads: int) -> None:
        """The lap after a loop has its lanes for a text."""
        thread = threading.get_ident()
        if not report["parts"]:
            self._lap_starts[thread] = nanoseconds
        elif report["site"] is not None:
            seconds, lanes = (nanoseconds - self._lap_starts.pop(thread, nanoseconds)) / 1e9, report["parts"][0]["text"]
            timings.record_loop(self._kernel_name, report["site"], seconds, threads, int(lanes))

    def show_compiler_warnings(self) -> None:
        """Warns of what the passes found."""
        for number, report in enumerate(self._reports):
            if report["kind"] == "warning":
                self.show_warning(number)

    def show_warning(self, number: int) -> None:
        """Gives a warning, such as that of a guard that dropped an access, once for each line."""
        site = self._reports[number]["site"]
        site = site and _locations.users_site(site)
        line = (site["file"], site["line"]) if site else ("<kernel>", 0)
        if line not in self._warned_lines:
            self._warned_lines.add(line)
            _warnings.warn_at(self._text(number, ()), RuntimeWarning, *line)

    def failure(self, number: int, values: bytes) -> BaseException:
        """Returns the exception for the report that ended a launch."""
        report = self._reports[number]
        if report["kind"] == "raised":
            return self._raised(report, memoryview(values).cast("Q").tolist())
        text = self._text(number, memoryview(values).cast("Q").tolist())
        return _errors.from_record(
            {"kind": report["raises"], "message": text, "site": report["site"], "notes": (), "raised": None}
        )

    def _raised(self, report: _schema.Report, words: list[int]) -> BaseException:
        """Returns what the user's `raise` names, with its place in a note so that its arguments stay the user's."""
        (raised, arguments), remaining = self._exceptions[words[0]], iter(words[1:])
        pieces = (
            part["text"] if part["type"] == "void" else _shown(part, next(remaining)) for part in report["parts"][1:]
        )
        values = []
        for name, kind, detail in arguments:
            if kind == "number":
                values.append((name, next(pieces)))
            else:
                values.append((name, "".join(map(str, itertools.islice(pieces, detail))) if kind == "text" else detail))
        if not isinstance(raised, type):
            return raised.with_traceback(None)
        error = raised(*[v for name, v in values if name is None], **{name: v for name, v in values if name})
        if report["site"] is not None:
            vars(error).setdefault("__notes__", []).append(_locations.format(report["site"]).strip("\n"))
        return error

    def _text(self, number: int, words: Sequence[int]) -> str:
        pieces, remaining = [], iter(words)
        for part in self._reports[number]["parts"]:
            if part["type"] == "void":
                pieces.append(part["text"])
            else:
                word = next(remaining, None)  # A failure carries a limited number of values.
                show = part["choices"].__getitem__ if part["choices"] else _formatter(part["type"], part["format"])
                pieces.append("?" if word is None else show(word))
        return "".join(pieces)


def _shown(part: _schema.Part, word: int) -> Any:
    """Returns a slot as a Python number, or as text if it has a format."""
    name = part["type"]
    if part["format"]:
        return _formatter(name, part["format"])(word)
    if name[0] == "f":  # With no more digits than its type has.
        return float(str(_dtypes.BY_NAME[name].numpy.type(_as_float(word))))
    return bool(word) if name == "u1" else int(_formatter(name, "")(word))


@functools.lru_cache(maxsize=256)
def _formatter(type_name: str, conversion: str) -> Callable[[int], str]:
    """Returns the function that shows a slot of some type as C's printf would."""
    match = _CONVERSION.fullmatch(conversion or _DEFAULT_CONVERSIONS[type_name])
    if match is None:
        raise _errors.TaichiRuntimeError(f"{conversion!r} is not a format for {type_name}")
    flags, width, precision, letter = match.groups()
    if precision is not None and type_name[0] != "f":
        flags = flags.replace("0", "")  # C pads an integer with spaces once it has a precision.
    pattern = f"%{flags}{width}{'' if precision is None else '.' + precision}{letter}"
    if type_name[0] == "u":
        return lambda word: pattern % word
    if type_name[0] == "i":
        return lambda word: pattern % (word - (word >> 63 << 64))
    if letter in "aA":
        return lambda word: _hexadecimal(_as_float(word), flags, int(width or 0), precision, letter)
    return lambda word: pattern % _as_float(word)


def _as_float(word: int) -> float:
    return _DOUBLE.unpack(_WORD.pack(word))[0]


def _hexadecimal(number: float, flags: str, width: int, precision: str | None, letter: str) -> str:
    """Does printf's %a, which Python's % lacks."""
    text = number.hex()
    sign = "-" if text.startswith("-") else "+" if "+" in flags else " " if " " in flags else ""
    text = text.lstrip("-")
    if text.startswith("0x"):
        significand, exponent = text[2:].split("p")
        whole, fraction = significand.split(".")
        digits = len(fraction.rstrip("0")) if precision is None else int(precision or 0)
        if digits < len(fraction):
            rounded = f"{round(int(whole + fraction, 16) / 16 ** (len(fraction) - digits)):0{digits + 1}x}"
            whole, fraction = rounded[0], rounded[1:]
        text = f"{whole}{'.' if digits else ''}{fraction.ljust(digits, '0')}p{exponent}"
        text = "0x" + (text.zfill(width - len(sign) - 2) if "0" in flags and "-" not in flags else text)
    text = sign + (text.upper() if letter == "A" else text)
    return text.ljust(width) if "-" in flags else text.rjust(width)
