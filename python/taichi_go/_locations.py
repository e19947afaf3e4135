"""Shows where in the source something happened: the lines, with carets under the span."""

import linecache
import unicodedata

from taichi_go import _warnings
from taichi_go._schema import Site

_TAB_WIDTH = 4
_MAX_FRAMES = 16
_MAX_LINES = 12

compiled_lines: dict[tuple[str, str], list[str]] = {}
"""The text that was last compiled for each file and function, which errors quote even if the file has changed."""


def format(site: Site | None) -> str:
    """Return a block for each function from the kernel inwards, with a newline before and after."""
    sites = []
    while site:
        sites.append(site)
        site = site["caller"]
    sites.reverse()
    half, skipped = _MAX_FRAMES // 2, len(sites) - _MAX_FRAMES
    if skipped <= 0:
        return "\n" + "".join(map(_block, sites))
    return "".join(["\n", *map(_block, sites[:half]), f"[{skipped} more calls]\n", *map(_block, sites[-half:])])


def users_site(site: Site) -> Site:
    """Return the innermost frame that is not in one of this package's own functions."""
    while site["caller"] is not None and _warnings.is_internal(site["file"]):
        site = site["caller"]
    return site


def _block(site: Site) -> str:
    block = [f'File "{site["file"]}", line {site["line"]}, in {site["function"]}:']
    first, last = site["line"], site["end_line"]
    source = compiled_lines.get((site["file"], site["function"])) or linecache.getlines(site["file"])
    lines = source[first - 1 : last][:_MAX_LINES]
    for number, line in enumerate(lines, first):
        text = line.rstrip()
        raw = text.encode()
        start = site["column"] if number == first else len(raw) - len(raw.lstrip())
        end = site["end_column"] if number == last else len(raw)
        margin = _width(raw[:start])
        block += [text.expandtabs(_TAB_WIDTH), " " * margin + "^" * (_width(raw[:end]) - margin)]
    return "\n".join(block) + "\n"


def _width(raw: bytes) -> int:
    """Count the cells of a terminal that the start of a line fills."""
    text = raw.decode(errors="ignore").expandtabs(_TAB_WIDTH)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
