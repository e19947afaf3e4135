"""Shows where in the source something happened: the lines, with carets under the span."""

import unicodedata
from typing import Any

from taichi_go._frontend.source import lines_of

Site = dict[str, Any]
"""An ir.Site as JSON: a span, and under "caller" the site of the call that led to it."""

_TAB_WIDTH = 4
_MAX_FRAMES = 16
_MAX_LINES = 12


def format(site: Site | None) -> str:
    """Return a block for each function from the kernel inwards, with a newline before and after."""
    sites = []
    while site:
        sites.append(site)
        site = site.get("caller")
    sites.reverse()
    half, skipped = _MAX_FRAMES // 2, len(sites) - _MAX_FRAMES
    if skipped <= 0:
        return "\n" + "".join(map(_block, sites))
    return "".join(["\n", *map(_block, sites[:half]), f"[{skipped} more calls]\n", *map(_block, sites[-half:])])


def _block(site: Site) -> str:
    block = [f'File "{site["file"]}", line {site["line"]}, in {site["function"]}:']
    first, last = site["line"], site["end_line"]
    lines = lines_of(site["file"], site["function"])[first - 1 : last][:_MAX_LINES]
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
