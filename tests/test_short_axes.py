"""Arrays with an axis of colours or coordinates get code of their own, which must give the same answers."""

import re

import numpy as np
import pytest

import taichi_go as ti


@ti.kernel
def tint(image: ti.types.ndarray(), weights: ti.types.ndarray(), result: ti.types.ndarray()) -> ti.i32:
    total = 0
    for row, column, channel in image:
        if image[row, column, channel] % 5 == channel:
            continue
        result[row, column, channel] = image[row, column, channel] * weights[channel] + image.shape[2]
        total += channel
    return total


@pytest.mark.parametrize("view", [np.s_[...], np.s_[:, ::2, ::-1]], ids=["contiguous", "strided"])
def test_one_kernel_serves_every_length_in_any_order(runtime, view):
    random = np.random.default_rng(0)
    for columns, channels in [(37, 3), (37, 9), (37, 1), (50, 3), (2, 4), (37, 0), (2, 5), (37, 4), (9, 9), (9, 3)]:
        image = random.integers(0, 99, (7, columns, channels), dtype=np.int32)[view]
        weights, result = np.arange(2, 2 + channels, dtype=np.int32), np.full(image.shape, -1, np.int32)
        kept = image % 5 != np.arange(channels)
        assert tint(image, weights, result) == (kept * np.arange(channels)).sum()
        assert np.array_equal(result, np.where(kept, image * weights + channels, -1))


def test_lanes_run_along_the_points_and_not_their_coordinates(fresh):
    @ti.kernel
    def lengths(points: ti.types.ndarray(), result: ti.types.ndarray()):
        for p in result:
            for axis in range(points.shape[1]):
                result[p] += points[p, axis] ** 2

    points, result = np.arange(300, dtype=np.float32).reshape(100, 3), np.zeros(100, np.float32)
    lengths(points, result)
    assert np.array_equal(result, (points**2).sum(axis=1))
    assert re.match(r".*all threads, \d+ lanes\n", lengths.compile(points, result).explain())


def test_gradients_follow_the_length(runtime):
    @ti.kernel
    def energy(x: ti.types.ndarray(needs_grad=True), total: ti.types.ndarray(needs_grad=True)):
        for p, axis in x:
            total[0] += x[p, axis] ** 2 * x.shape[1]

    for length in (3, 6, 2):
        x, total = (ti.ndarray(ti.f32, shape, needs_grad=True) for shape in ((21, length), 1))
        x.from_numpy(np.arange(21 * length, dtype=np.float32).reshape(21, length))
        total.grad.fill(1)
        energy.grad(x, total)
        assert np.array_equal(x.grad.to_numpy(), 2 * length * x.to_numpy())
