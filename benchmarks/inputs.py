"""Seeded input data, the same for every peer."""

import numpy as np


def uniform(shape: int | tuple[int, ...], low: float = 0.0, high: float = 1.0, seed: int = 0) -> np.ndarray:
    values = np.random.default_rng(seed).random(shape, np.float32)
    # In place, so that temporaries do not set the peak of memory.
    values *= high - low
    values += low
    return values


def bell_curve(count: int) -> np.ndarray:
    """Values in [0, 1) that crowd around the middle."""
    return (uniform(count, seed=1) + uniform(count, seed=2)) * np.float32(0.4999)


def noise_image(height: int, width: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)


def banded_csr(rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row starts, columns and values of a matrix with 4 to 20 entries a row, near the diagonal as in a mesh."""
    random = np.random.default_rng(0)
    lengths = random.integers(4, 21, rows, np.int32)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns: np.ndarray = np.repeat(np.arange(rows, dtype=np.int32), lengths)
    columns += random.integers(-2000, 2000, columns.size, np.int32)
    columns %= rows
    return starts, columns, uniform(columns.size, -1, 1)
