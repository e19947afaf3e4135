"""Shortcuts of the optimiser, each against the plain answer at the edges of where it applies."""

import warnings

import numpy as np
import pytest

import taichi_go as ti


def warns_of_an_index(kernel, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        kernel(*arguments)
    return any(each.category is RuntimeWarning for each in caught)


@pytest.mark.parametrize("step", [1, -1, 3, 2**30, -(2**31)])
def test_guards_made_ahead_of_a_serial_loop_miss_nothing(fresh, step):
    @ti.kernel
    def chain(cells: ti.types.ndarray(), begin: ti.i32, end: ti.i32, origin: ti.i32):
        ti.loop_config(serialize=True)
        for i in range(begin, end):
            at = origin + step * i
            cells[at] = (cells[at - 1] + 2 * cells[at + 2] + 1) % 1000

    def wrapped(number):
        return (number + 2**31) % 2**32 - 2**31

    size, room = 40, np.zeros(60, np.int32)
    for begin in (0, -3, 2**31 - 20, -(2**31)):
        for count in (0, 1, 4, 5, 9, 13):
            for first in (0, 1, 9, 25, 26, 29, 30, 37, 38):
                room[:] = range(60)
                expected, origin = room.copy(), wrapped(first - step * begin)
                cells = dict(enumerate(expected[10 : 10 + size].tolist()))
                for at in (wrapped(first + step * k) for k in range(count)):
                    if at in cells:
                        expected[10 + at] = cells[at] = (cells.get(at - 1, 0) + 2 * cells.get(at + 2, 0) + 1) % 1000
                warns_of_an_index(chain, room[10 : 10 + size], begin, begin + count, origin)
                assert room.tolist() == expected.tolist(), (begin, count, first)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int16, np.uint8])
def test_division_of_lanes_by_one_argument_is_exact(fresh, dtype):
    @ti.kernel
    def divide(x: ti.types.ndarray(), by: ti.types.ndarray(), results: ti.types.ndarray()):
        for k, i in x:
            results[0, k, i], results[1, k, i] = x[k, i] // by[k], x[k, i] % by[k]

    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    by = np.r_[1:128, limits.max, limits.max - 1, limits.min, -127:0, random.integers(1, limits.max, 200)].astype(dtype)
    by = by[by != 0][:, None]
    anywhere = random.integers(limits.min, limits.max, (len(by), 20), endpoint=True)
    multiples = np.c_[anywhere, np.full((len(by), 2), [limits.min, limits.max])] // by * by
    x = np.c_[anywhere, multiples, multiples - 1, multiples + 1].astype(dtype)
    results = np.zeros((2, *x.shape), dtype)
    divide(x, by.ravel(), results)
    assert np.array_equal(results, np.array(np.divmod(x.astype(np.int64), by)).astype(dtype))


@pytest.mark.parametrize("entries", [2, 16, 17])
@pytest.mark.parametrize("dtype", [ti.u8, ti.f16, ti.f32, ti.i64])
def test_each_lane_reaches_its_own_entry_of_a_local_vector(fresh, entries, dtype):
    @ti.kernel
    def move(picks: ti.types.ndarray(), result: ti.types.ndarray()):
        ti.loop_config(vectorize=True)
        for i in range(picks.shape[0]):
            row = ti.Vector([k + 1 for k in range(entries)], dtype)
            if i % 3 != 0:
                row[picks[i, 0]] = row[picks[i, 1]]
            for k in ti.static(range(entries)):
                result[i, k] = ti.i32(row[k])

    for margin in (0, 2):
        picks = np.random.default_rng(0).integers(-margin, entries + margin, (101, 2), dtype=np.int32)
        result, expected = np.zeros((101, entries), np.int32), np.tile(np.arange(1, entries + 1), (101, 1))
        for i, (target, source) in enumerate(picks):
            if i % 3 != 0 and 0 <= target < entries:
                expected[i, target] = source + 1 if 0 <= source < entries else 0
        assert warns_of_an_index(move, picks, result) == (margin > 0)
        assert np.array_equal(result, expected)
