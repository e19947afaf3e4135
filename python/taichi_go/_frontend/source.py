"""Finds the source text of a function and parses it."""

from __future__ import annotations

import ast
import linecache
import re
from types import FunctionType

from taichi_go import _ipython, _locations
from taichi_go._errors import TaichiSyntaxError
from taichi_go._frontend import prompt, syntax

_DEF = re.compile(r"\s*(async\s+)?def\b")


def enclosing_class(fn: FunctionType) -> str | None:
    """Return the name of the class in whose body `fn` is defined, if it is."""
    *outer, _ = getattr(fn.__code__, "co_qualname", fn.__qualname__).split(".")
    return outer[-1] if outer and outer[-1] != "<locals>" else None


def _mangling_class(fn: FunctionType) -> str | None:
    """Return the innermost class around `fn`, however many functions lie between."""
    names = getattr(fn.__code__, "co_qualname", fn.__qualname__).split(".")
    classes = [name for name, inner in zip(names, names[1:]) if "<locals>" not in (name, inner)]
    return classes[-1] if classes else None


class Source:
    """The text of a function. It is read at decoration, since the file may be edited before the first call."""

    def __init__(self, fn: FunctionType) -> None:
        self._code = code = fn.__code__
        self.class_name = _mangling_class(fn)
        self._table: bytes | None = None
        self.file, self.name = code.co_filename, code.co_name
        linecache.checkcache(self.file)
        # A function that was unpickled brings its own text: a file of that name here may hold something else.
        brought: list[str] = getattr(fn, "_source_lines", [])
        self._lines = brought or linecache.getlines(self.file, fn.__globals__) or self._interactive_lines()

    def _interactive_lines(self) -> list[str]:
        """The prompt of Python 3.13 and later files what was typed under the code object, not under a file name."""
        # inspect.findsource looks there too, but gives up first on a name such as "<stdin-1>".
        find = getattr(linecache, "_getlines_from_code", None)
        return (find(self._code) if find else []) or prompt.lines_of(self._code) or _ipython.magic_cell_lines()

    def table(self) -> bytes:
        """Return the function's syntax as Go reads it."""
        if self._table is None:
            self._table = syntax.encode(*self._parse(), self.class_name)
        _locations.compiled_lines[self.file, self.name] = self._lines
        return self._table

    def definition(self) -> ast.FunctionDef:
        """Return a new tree of the def, with the line numbers of its file."""
        node, offset = self._parse()
        return ast.increment_lineno(node, offset)

    def _parse(self) -> tuple[ast.FunctionDef, int]:
        """Parse the def alone, which is much quicker than its file; return it and the offset of its line numbers."""
        if self.name == "<lambda>":
            raise TaichiSyntaxError("A lambda cannot be a kernel or a ti.func. Define the function with def.")
        lines = self._lines
        start = next((i for i in range(self._code.co_firstlineno - 1, len(lines)) if _DEF.match(lines[i])), None)
        if start is None:
            raise self._missing()
        indent = _indent(lines[start])
        # Under a header the text keeps its columns, and strings that span lines keep their contents.
        header = "if 1:\n" if indent else "\n"
        for end in range(start + 1, len(lines) + 1):
            if end < len(lines) and not _may_end_block(lines[end], indent):
                continue
            try:
                node = ast.parse(header + "".join(lines[start:end]), self.file).body[0]
            except SyntaxError:
                continue  # the line at `end` is inside brackets or a string
            except (RecursionError, MemoryError):
                raise TaichiSyntaxError(f"The source of {self.name} nests too deeply to be parsed.") from None
            node = node.body[0] if isinstance(node, ast.If) else node
            if isinstance(node, ast.AsyncFunctionDef):
                raise TaichiSyntaxError(f"{self.name} is async, which a kernel or a ti.func cannot be.")
            if isinstance(node, ast.FunctionDef) and node.name == self.name:
                return node, start - 1
            break
        raise self._missing()

    def _missing(self) -> TaichiSyntaxError:
        if self._lines:
            return TaichiSyntaxError(
                f'The source of {self.name} is no longer at line {self._code.co_firstlineno} of "{self.file}". '
                "The file has changed since Python read it: run the program again."
            )
        return TaichiSyntaxError(
            f'Kernels are compiled from their source, and Python kept none for {self.name} (from "{self.file}"). '
            "That happens with exec(), piped input, frozen programs and a prompt that has no history. Put the function "
            "in a .py file. For generated text, write it to a file and call runpy.run_path(path) in place of exec()."
        )


def _indent(line: str) -> int:
    margin = line[: len(line) - len(line.lstrip())]
    return len(margin.rpartition("\f")[2].expandtabs())


def _may_end_block(line: str, indent: int) -> bool:
    return line.lstrip()[:1] not in ("", "#") and _indent(line) <= indent
