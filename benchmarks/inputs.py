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


def sorted_discs(count: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres on a square of so many unit cells a side, sorted by cell, and where each cell's run of them starts."""
    centres = uniform((count, 2), 0, cells * 0.9999)
    keys = centres.astype(np.int32) @ np.array([cells, 1], np.int32)
    order = np.argsort(keys, kind="stable")
    return centres[order], np.searchsorted(keys[order], np.arange(cells * cells + 1)).astype(np.int32)


def kd_tree(depth: int) -> np.ndarray:
    """Points of a plane as a complete tree in heap order, from 1 on, whose levels split by x and y in turn."""
    nodes, groups = [np.zeros((1, 2), np.float32)], uniform((1, 2**depth - 1, 2))
    for level in range(depth):
        groups = np.take_along_axis(groups, np.argsort(groups[..., level % 2], axis=1)[..., None], axis=1)
        half = groups.shape[1] // 2
        nodes.append(groups[:, half])
        groups = np.delete(groups, half, axis=1).reshape(2 * len(groups), half, 2)
    return np.concatenate(nodes)


def local_shuffle(count: int) -> np.ndarray:
    """A permutation that moves each index only a little, as a list does that was sorted a few steps ago."""
    return np.argsort(np.arange(count) + uniform(count, 0, 200)).astype(np.int32)


def dominant_matrix(order: int) -> np.ndarray:
    """A matrix whose elimination needs no pivoting."""
    return uniform((order, order), -1, 1) + order * np.eye(order, dtype=np.float32)


def photograph(height: int, width: int) -> np.ndarray:
    return noise_image(height, 3 * width).reshape(height, width, 3)
