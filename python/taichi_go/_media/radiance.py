"""A reader for Radiance pictures (.hdr), which Pillow does not open. The format is Greg Ward's RGBE."""

import re

import numpy as np

from .pixels import Array

MAGIC = b"#?"
_HEADER = re.compile(rb"(.*?)\r?\n\r?\n([-+])([XY]) +(\d+) +([-+])([XY]) +(\d+) *\r?\n", re.DOTALL)
_RUN_LENGTH_WIDTHS = range(8, 32768)
_LONGEST_RUN = 127


def decode(data: bytes) -> Array:
    """Linear RGB values, as rows from the top. Raises ValueError if `data` is damaged."""
    header = _HEADER.match(data)
    if header is None or header[3] == header[6]:
        raise ValueError("its Radiance header gives no size")
    if b"FORMAT=32-bit_rle_xyze" in header[1]:
        raise ValueError("Radiance pictures in XYZ colours are not supported, only RGB")
    count, length = int(header[4]), int(header[7])
    if not 0 < count * length <= len(data) * _LONGEST_RUN:
        raise ValueError(f"it is too short for {length} x {count} pixels")

    lines, position = [], header.end()
    for _ in range(count):
        line, position = _scanline(data, position, length)
        lines.append(line)
    rgbe = np.stack(lines)
    exponent = rgbe[..., 3:].astype(np.int32)
    rows = np.where(exponent > 0, np.ldexp(rgbe[..., :3].astype(np.float32), exponent - 136), 0)

    signs = {header[3]: header[2], header[6]: header[5]}
    if header[3] == b"X":
        rows = rows.swapaxes(0, 1)
    return rows[:: 1 if signs[b"Y"] == b"-" else -1, :: 1 if signs[b"X"] == b"+" else -1]


def _scanline(data: bytes, position: int, length: int) -> tuple[Array, int]:
    if length not in _RUN_LENGTH_WIDTHS or not data.startswith(b"\2\2" + length.to_bytes(2, "big"), position):
        return np.frombuffer(_take(data, position, 4 * length), np.uint8).reshape(length, 4), position + 4 * length
    position += 4
    planes = bytearray()
    while len(planes) < 4 * length:
        (code,) = _take(data, position, 1)
        if code > 128:
            planes += _take(data, position + 1, 1) * (code - 128)
            position += 2
        else:
            planes += _take(data, position + 1, code)
            position += 1 + code
    if len(planes) != 4 * length:
        raise ValueError("a run of pixels overflows its line")
    return np.frombuffer(planes, np.uint8).reshape(4, length).T, position


def _take(data: bytes, position: int, count: int) -> bytes:
    if position + count > len(data):
        raise ValueError("it is cut short")
    return data[position : position + count]
