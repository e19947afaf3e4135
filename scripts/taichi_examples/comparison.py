"""Compares the numbers that one program holds under the two compilers."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from probe import SECONDS_A_FRAME

# As a share of an array's largest entry. Hundreds of f32 steps with sums in another order stay well inside it.
TOLERANCE = 1e-3

Arrays = dict[str, np.ndarray]


class Difference(NamedTuple):
    name: str
    share: float  # of the entries that are off by more than the tolerance

    def __str__(self) -> str:
        return f"{self.name} ({self.share:.3%})"


def load(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return {name.strip(): arrays[name] for name in arrays if name.strip() != SECONDS_A_FRAME}


def differences(ours: Arrays, theirs: Arrays, *coarser: Arrays) -> list[Difference]:
    """Return the arrays that differ, the worst first. One that either side lacks differs in all its entries.

    A strain in free fall or a last residual is nothing but rounding, and has no scale of its own to measure an error
    by. It takes that of the same array in `coarser`, the runs in a lower precision.
    """
    found = []
    for name in sorted({*ours, *theirs}):
        scale = max(largest(arrays[name]) if name in arrays else 0 for arrays in (theirs, *coarser))
        if share := share_off(ours[name], theirs[name], scale) if name in ours and name in theirs else 1:
            found.append(Difference(name, share))
    return sorted(found, key=lambda each: -each.share)


def largest(array: np.ndarray) -> float:
    return float(np.abs(array[np.isfinite(array)]).max(initial=0))


def share_off(ours: np.ndarray, theirs: np.ndarray, scale: float) -> float:
    if ours.shape != theirs.shape or ours.dtype != theirs.dtype:
        return 1
    if ours.size == 0:
        return 0
    if ours.dtype.kind != "f":
        return float(np.mean(ours != theirs))
    return float(np.mean(~np.isclose(ours, theirs, rtol=0, atol=TOLERANCE * scale, equal_nan=True)))
