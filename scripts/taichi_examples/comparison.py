"""Compares the numbers that one program holds under the two compilers."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from probe import SECONDS_A_FRAME

# As a share of an array's largest entry. Hundreds of f32 steps with sums in another order stay well inside it.
TOLERANCE = 1e-3


class Difference(NamedTuple):
    name: str
    share: float  # of the entries that are off by more than the tolerance

    def __str__(self) -> str:
        return f"{self.name} ({self.share:.3%})"


def load(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as arrays:
        return {name.strip(): arrays[name] for name in arrays if name.strip() != SECONDS_A_FRAME}


def differences(ours: dict[str, np.ndarray], theirs: dict[str, np.ndarray]) -> list[Difference]:
    """Return the arrays that differ, the worst first. One that either side lacks differs in all its entries."""
    found = [
        Difference(name, share_off(ours[name], theirs[name]) if name in ours and name in theirs else 1)
        for name in sorted({*ours, *theirs})
    ]
    return sorted((each for each in found if each.share), key=lambda each: -each.share)


def share_off(ours: np.ndarray, theirs: np.ndarray) -> float:
    if ours.shape != theirs.shape or ours.dtype != theirs.dtype:
        return 1
    if ours.size == 0:
        return 0
    if ours.dtype.kind != "f":
        return float(np.mean(ours != theirs))
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return float(np.mean(~np.isclose(ours, theirs, rtol=0, atol=TOLERANCE * scale, equal_nan=True)))
