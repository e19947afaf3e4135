"""Scalar types, literals and operators in kernels, against NumPy and Python."""

import operator

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")

INTEGER_OPERATORS = "add sub mul floordiv mod and_ or_ xor lt le gt ge eq ne".split()


@pytest.mark.parametrize("dtype", [ti.i8, ti.u16, ti.i32, ti.u64], ids=str)
def test_integer_operators_wrap_and_round_as_numpy_does(dtype):
    operators = [getattr(operator, name) for name in INTEGER_OPERATORS]

    @ti.kernel
    def combine(a: ti.types.ndarray(), b: ti.types.ndarray(), out: ti.types.ndarray()):
        for i in a:
            for k, apply in ti.static(enumerate(operators)):
                out[k, i] = apply(a[i], b[i])

    limits = np.iinfo(dtype.numpy)
    a, b = np.random.default_rng(1).integers(limits.min, limits.max, (2, 77), dtype.numpy)
    b[b == 0] = 3
    out = np.zeros((len(operators), 77), dtype.numpy)
    combine(a, b, out)
    np.testing.assert_array_equal(out, [apply(a, b).astype(dtype.numpy) for apply in operators])


def test_arithmetic_on_python_numbers_is_pythons():
    pairs = [(a, b) for a in (-7, 7, 2**53 + 1, 2**70, -2.5, True) for b in (-3, 2, 0.1, 2**40)]
    found = []

    @ti.kernel
    def fold():
        for a, b in ti.static(pairs):
            found.append((a + b, a - b, a * b, a / b, a // b, a % b, a < b, a == b, -a))

    fold()
    assert repr(found) == repr([(a + b, a - b, a * b, a / b, a // b, a % b, a < b, a == b, -a) for a, b in pairs])


def test_literals_take_the_default_type_unless_given_one(runtime):
    @ti.kernel
    def tenths() -> tuple[ti.f64, ti.f64, ti.u32]:
        mask: ti.u32 = 0xFFFFFFFF
        return ti.cast(0.1, ti.f64), ti.f64(0.1), mask

    assert tenths() == (float(np.float32(0.1)), 0.1, 0xFFFFFFFF)
    runtime(default_fp=ti.f64)
    assert tenths()[0] == 0.1


def test_atomics_return_the_old_value():
    cell = ti.field(ti.i32, shape=())

    @ti.kernel
    def history() -> ti.types.vector(9, ti.i32):
        cell[None] = 6
        return [
            ti.atomic_add(cell[None], 4),
            ti.atomic_sub(cell[None], 3),
            ti.atomic_mul(cell[None], 2),
            ti.atomic_min(cell[None], 13),
            ti.atomic_max(cell[None], 15),
            ti.atomic_and(cell[None], 10),
            ti.atomic_or(cell[None], 1),
            ti.atomic_xor(cell[None], 2),
            cell[None],
        ]

    assert history().to_list() == [6, 10, 7, 14, 13, 15, 10, 11, 9]


def test_functions_agree_in_kernels_and_in_python():
    @ti.pyfunc
    def results(n, x):
        fraction, exponent = ti.frexp(x)
        whole = [ti.raw_div(n, 2), ti.raw_mod(n, 4), ti.bit_shr(n, 28), ti.floor(x, int), ti.ceil(x, int), exponent]
        return ti.Vector([*whole, fraction, ti.rsqrt(-x), ti.atan2(x, n), ti.max(n, x, -9), ti.select(n, x, 1)])

    @ti.kernel
    def in_kernel(n: int, x: float) -> ti.types.vector(11, float):
        return results(n, x)

    expected = [-3, -3, 15, -7, -6, 3, -0.78125, 0.4, np.arctan2(-6.25, -7), -6.25, -6.25]
    assert in_kernel(-7, -6.25).to_list() == pytest.approx(expected)
    assert results(-7, -6.25).to_list() == pytest.approx(expected)


def test_storing_a_float_in_an_integer_is_noted(capsys):
    @ti.kernel
    def total(x: float) -> int:
        result = 0
        result += x
        return result

    assert total(2.5) == 2
    assert "result += x" in capsys.readouterr().err


def test_typed_arguments_arrive_and_the_result_comes_back():
    @ti.kernel
    def blend(a: ti.i8, b: ti.u64, c: ti.f32, d: ti.f64) -> ti.f64:
        return ti.cast(a, ti.f64) + ti.cast(b >> 60, ti.f64) + c + d

    assert blend(-3, 2**64 - 1, 0.5, 2) == 14.5
    assert blend(d=2, c=np.float32(0.5), b=0, a=np.int8(1)) == 3.5


def test_float32_literals_are_rounded_to_nearest():
    @ti.kernel
    def tenth() -> ti.f32:
        return 0.1

    assert tenth() == float(np.float32(0.1))


def test_u64_result_above_signed_range_stays_positive():
    @ti.kernel
    def merge_bits(high: ti.u64, low: ti.u64) -> ti.u64:
        return high | low

    assert merge_bits(0xF << 60, 0x2A) == (0xF << 60) | 0x2A


def test_floor_division_of_large_integers_matches_python():
    @ti.kernel
    def buckets(amount: ti.i32, size: ti.i32) -> ti.i32:
        return amount // size

    for amount, size in [(599_999, 200_000), (-599_999, 200_000), (2_000_000_001, 70_001), (2_000_000_001, -70_001)]:
        assert buckets(amount, size) == amount // size


def test_atomic_max_over_only_negative_floats():
    @ti.kernel
    def warmest(readings: ti.types.ndarray(dtype=ti.f32, ndim=1)) -> ti.f32:
        best = -273.0
        for day in range(readings.shape[0]):
            ti.atomic_max(best, readings[day])
        return best

    assert warmest(np.array([-31.0, -7.5, -12.0, -40.0], np.float32)) == -7.5


def test_sign_of_negative_value_is_minus_one():
    @ti.kernel
    def direction(speed: ti.f32) -> ti.f32:
        return ti.math.sign(speed)

    assert [direction(s) for s in (-3.25, 0.0, 12.0)] == [-1.0, 0.0, 1.0]


def test_a_guarded_division_is_safe_in_the_lanes_that_skip_it():
    out = ti.field(ti.i32, shape=1000)

    @ti.kernel
    def shares():
        for i in out:
            if i % 4 != 0:
                out[i] = -25 // (i % 4)

    shares()
    assert out.to_numpy().tolist() == [-25 // (i % 4) if i % 4 else 0 for i in range(1000)]


def test_random_numbers_depend_on_the_seed_alone():
    def draw(**options):
        ti.init(arch=ti.cpu, **options)
        noise = ti.field(ti.f32, shape=50_000)

        @ti.kernel
        def fill():
            for i in noise:
                for _ in range(i % 3 + 1):
                    noise[i] = ti.random()

        fill()
        return noise.to_numpy()

    tuned = draw(random_seed=7)
    np.testing.assert_array_equal(tuned, draw(random_seed=7, simd_width=1, cpu_max_num_threads=1))
    assert (tuned != draw(random_seed=8)).mean() > 0.99
    assert tuned.mean() == pytest.approx(0.5, abs=0.01)
