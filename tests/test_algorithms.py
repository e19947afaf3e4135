import numpy as np
import pytest

import taichi_go as ti


def filled(values, **options):
    result = ti.field(values.dtype, len(values), **options)
    result.from_numpy(values)
    return result


@pytest.mark.parametrize("count", [1, 7, 300_001])
@pytest.mark.parametrize("threads", [1, 4])
def test_sort(fresh, count, threads):
    fresh(cpu_max_num_threads=threads)
    numbers = np.random.default_rng(count).normal(size=count).astype(np.float32)
    numbers[2::1000] = np.nan
    keys = filled(numbers, offset=-5)
    ti.algorithms.parallel_sort(keys)
    np.testing.assert_array_equal(keys.to_numpy(), np.sort(numbers))


def test_values_follow_their_keys_in_any_layout(fresh):
    numbers = np.random.default_rng(0).integers(0, 5, 64).astype(np.int32)
    keys = ti.field(ti.i32)
    ti.root.dense(ti.i, 8).dense(ti.i, 8).place(keys, ti.field(ti.u8))
    keys.from_numpy(numbers)
    values = ti.Struct.field({"key": ti.i32, "place": ti.math.ivec2}, shape=64)
    values.key.from_numpy(numbers)
    values.place.from_numpy(np.arange(128).reshape(64, 2))
    ti.algorithms.parallel_sort(keys, values)
    assert keys.to_numpy().tolist() == values.key.to_numpy().tolist() == sorted(numbers)
    assert values.place.to_numpy()[:, 0].tolist() == [2 * k for k in sorted(range(64), key=numbers.__getitem__)]

    values.key.from_numpy(numbers)
    ti.algorithms.parallel_sort(values.key, values)
    assert values.key.to_numpy().tolist() == sorted(numbers)


def test_a_refused_sort_changes_nothing(fresh):
    keys = filled(np.array([3, 1, 2], np.int32))
    with pytest.raises(ti.TaichiRuntimeError, match="3 keys, but 2 values"):
        ti.algorithms.parallel_sort(keys, ti.field(ti.i32, 2))
    with pytest.raises(ti.TaichiRuntimeError, match="one axis"):
        ti.algorithms.parallel_sort(ti.field(ti.i32, (2, 2)))
    with pytest.raises(TypeError, match="not list"):
        ti.algorithms.parallel_sort(keys, [1, 2, 3])
    assert keys.to_numpy().tolist() == [3, 1, 2]


@pytest.mark.parametrize("dtype", [np.int32, np.uint8, np.float64])
def test_prefix_sum(runtime, dtype):
    for count in (1, 65_536, 200_003):
        numbers = np.random.default_rng(count).integers(0, 100_000, count + 2).astype(dtype)
        array = filled(numbers, offset=100)
        ti.algorithms.PrefixSumExecutor(count).run(array)
        np.testing.assert_array_equal(array.to_numpy(), [*numbers[:count].cumsum(dtype=dtype), *numbers[count:]])


def test_prefix_sum_of_a_short_array(fresh):
    with pytest.raises(ti.TaichiRuntimeError, match="sums 5 elements, but was given only 4"):
        ti.algorithms.PrefixSumExecutor(5).run(ti.ndarray(ti.i32, 4))
