"""Drawing text. Pillow turns it into a mask."""

from functools import lru_cache
from typing import Any

import numpy as np

from taichi_go._extras import require
from taichi_go._media.pixels import Array, from_rows

from .frame import Color, Frame
from .images import draw_mask

_EM_PER_LINE = 0.87  # A size is the height of a line, as in Taichi; Pillow's is that of the em square.

# Pillow's own font has little beyond ASCII. These are tried in turn for other text.
_CJK_FONTS = ("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "PingFang.ttc", "msyh.ttc")
_WIDE_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
_FIRST_CJK = "\u2e80"


@lru_cache(maxsize=32)
def _font(candidates: tuple[str, ...], size: float) -> Any:
    fonts = require("PIL.ImageFont", "Drawing text")
    for name in candidates:
        try:
            return fonts.truetype(name, size)
        except OSError:
            continue
    return fonts.load_default(size)


@lru_cache(maxsize=512)
def _line_mask(line: str, size: float) -> Array:
    candidates = () if line.isascii() else _CJK_FONTS + _WIDE_FONTS if max(line) >= _FIRST_CJK else _WIDE_FONTS
    font = _font(candidates, max(size * _EM_PER_LINE, 1))
    _, _, width, height = font.getbbox(line)
    picture = require("PIL.Image", "Drawing text").new("L", (max(width, 1), max(height, 1)))
    require("PIL.ImageDraw", "Drawing text").Draw(picture).text((0, 0), line, fill=255, font=font)
    return from_rows(np.asarray(picture))


def text_width(line: str, size: float) -> int:
    return len(_line_mask(line, size))


def draw_text(frame: Frame, text: str, left: int, top: int, size: float, color: Color, room: int | None = None) -> None:
    """Draw lines downwards from their top left corner, cut off after `room` pixels."""
    for number, line in enumerate(text.expandtabs(4).splitlines()):
        mask = _line_mask(line, size)[: None if room is None else max(room, 0)]
        draw_mask(frame, mask, left, top - round(number * size * 1.1) - mask.shape[1], color)
