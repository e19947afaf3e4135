"""`fast_math` may change the last bits of a result and nothing else, and lanes change no conversion."""

import math

import numpy as np
import pytest

import taichi_go as ti

NAN, INF = math.nan, math.inf
FLOATS = [(ti.f32, np.float32), (ti.f64, np.float64)]


def mapped(function, values, *arguments, result=None):
    """Applies a `ti.func` to each value in a parallel loop."""

    @ti.kernel
    def apply(values: ti.types.ndarray(), out: ti.types.ndarray(), extra: ti.types.ndarray()):
        for i in values:
            out[i] = function(values[i], *[extra[k] for k in ti.static(range(len(arguments)))])

    out = np.zeros(len(values), result or values.dtype)
    apply(values, out, np.array([*arguments, 0], values.dtype))
    return out


@pytest.mark.parametrize("dtype, kind", FLOATS)
@pytest.mark.parametrize("spelling", ["atomic", "atomic on a field", "serial", "inner loop", "scattered"])
def test_a_maximum_passes_over_nans(runtime, dtype, kind, spelling):
    cells = ti.field(dtype, shape=2)

    @ti.kernel
    def peak(values: ti.types.ndarray(), start: dtype) -> dtype:
        best = start
        cells[0] = cells[1] = start
        if ti.static(spelling == "atomic"):
            for i in values:
                ti.atomic_max(best, values[i])
        elif ti.static(spelling == "serial"):
            ti.loop_config(serialize=True)
            for i in range(values.shape[0]):
                best = max(best, values[i])
        else:
            if ti.static(spelling == "inner loop"):
                for row in range(1):
                    for i in range(values.shape[0]):
                        cells[row] = max(values[i], cells[row])
            else:
                for i in values:
                    ti.atomic_max(cells[i % 2 if ti.static(spelling == "scattered") else 0], values[i])
            best = max(cells[0], cells[1])
        return best

    values = np.ones(1000, kind)
    values[[0, 64, 999]] = 7, NAN, NAN
    assert peak(values, 0) == peak(values, NAN) == 7
    assert peak(np.full(1000, NAN, kind), 3) == 3
    assert math.isnan(peak(np.full(1000, NAN, kind), NAN))
    assert peak(np.full(1000, -INF, kind), NAN) == -INF


def test_min_and_max_pass_over_a_nan_on_either_side(runtime):
    @ti.func
    def bounded(x, y):
        return ti.max(0.25, x) + ti.max(x, 0.25) + ti.min(y, x) + ti.min(x, y) + ti.Vector([x, y, x]).max()

    assert set(mapped(bounded, np.full(50, NAN, np.float32), 0.25)) == {1.25}


@pytest.mark.parametrize("width", [3, 7, 41, 49, 107])
def test_a_whole_quotient_is_exact(runtime, width):
    @ti.func
    def by_constant(x):
        return x / width

    @ti.func
    def by_argument(x, by):
        return (ti.Vector([x, 2 * x, 3 * x]) / by).sum() / 6

    multiples = np.arange(1000, dtype=np.float32) * width
    assert mapped(by_constant, multiples).tolist() == list(range(1000))
    assert mapped(by_argument, multiples, width).tolist() == list(range(1000))


def test_nothing_overflows_through_a_reciprocal(runtime):
    @ti.func
    def over(x, by):
        return x / by

    @ti.func
    def inverse_square(x):
        return x**-2.0

    assert set(mapped(over, np.full(50, 1e38, np.float32), 1e38)) == {1}
    assert mapped(inverse_square, np.full(50, 1e-19, np.float32)) == pytest.approx(1e38)


def test_a_product_with_zero_keeps_a_nan(runtime):
    @ti.func
    def nothing_of(x):
        return x * 0.0

    assert np.isnan(mapped(nothing_of, np.array([NAN, INF] * 20, np.float32))).all()


def test_a_difference_from_zero_keeps_its_sign(runtime):
    @ti.func
    def angle(y):
        return ti.atan2(0.0 - y, -1.0)

    assert mapped(angle, np.zeros(50, np.float32)) == pytest.approx(math.pi)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["u8", "i16", "u32", "i32", "u64", "i64"])
def test_a_float_becomes_the_same_integer_in_lanes_and_alone(fresh, kind, name):
    target = getattr(ti, name)

    @ti.kernel
    def convert(values: ti.types.ndarray(), together: ti.types.ndarray(), alone: ti.types.ndarray()):
        for i in values:
            together[i] = ti.cast(values[i], target)
        ti.loop_config(vectorize=False)
        for i in values:
            alone[i] = ti.cast(values[i], target)

    values = np.array([-3.5, 100.5, 3e9, 5e9, -3e9, 1e19, 1e30, NAN, INF, -INF] * 8, kind)
    together, alone = (np.zeros(80, name[0] + str(int(name[1:]) // 8)) for _ in range(2))
    convert(values, together, alone)
    assert together.tolist() == alone.tolist()
    fits = np.isfinite(values) & (values >= np.iinfo(alone.dtype).min) & (values <= np.iinfo(alone.dtype).max)
    assert alone[fits].tolist() == [int(value) for value in values[fits]]
