"""Small kernels built around one habit of real programs, in all its spellings and their near misses.

The free grammar of `generator/` would seldom write these. Whether one is race-free, or has an answer only because it
runs in order, is left to the dice: the reference throws out the rest.
"""

from . import irregular, launches, neighbours, nests, numerics, ordered, tiles
from .sketch import family

__all__ = ["family", "irregular", "launches", "neighbours", "nests", "numerics", "ordered", "tiles"]
