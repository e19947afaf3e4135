"""Names the machine code of kernels for Linux's perf, in the file where that looks for the symbols of a JIT."""

import os
from collections.abc import Sequence

from taichi_go import _schema


def append(kernel_name: str, symbols: Sequence[_schema.Symbol]) -> None:
    """Adds a line for the serial code of a kernel and for each of its parallel loops."""
    lines = []
    for symbol in symbols:
        site = symbol["site"]
        place = f" {os.path.basename(site['file'])}:{site['line']}" if site else ""
        lines.append(f"{symbol['address']:x} {symbol['bytes']:x} ti::{kernel_name}{place}\n")
    # Anyone can guess the name, so it must not be followed to another file.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
    with open(os.open(f"/tmp/perf-{os.getpid()}.map", flags, 0o600), "wb") as file:
        file.write(os.fsencode("".join(lines)))
