"""Arguments and results. Each call is made twice where it matters: Go checks the first, and C serves the second."""

import array
import inspect
import mmap

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def echo_of(dtype):
    @ti.kernel
    def echo(value: dtype) -> dtype:
        return value

    return echo


def doubler(**annotation):
    @ti.kernel
    def double(values: ti.types.ndarray(**annotation)):
        for index in ti.grouped(values):
            values[index] *= 2

    return double


def count_general_launches(kernel):
    launches, launch = [], kernel._launch
    kernel._launch = lambda *args, **kwargs: launches.append(None) or launch(*args, **kwargs)
    return launches


def outcome(kernel, *args):
    try:
        return repr(kernel(*args))
    except ti.TaichiRuntimeTypeError as error:
        return str(error)


@pytest.mark.parametrize(
    ("dtype", "given", "expected"),
    [
        (ti.i8, -128, -128),
        (ti.i8, 255, -1),
        (ti.u8, -1, 255),
        (ti.i32, np.uint8(7), 7),
        (ti.i32, True, 1),
        (ti.i64, -(2**63), -(2**63)),
        (ti.u64, 2**64 - 1, 2**64 - 1),
        (ti.u1, np.True_, 1),
        (ti.u1, 2, 1),
        (ti.f16, 0.1, float(np.float16(0.1))),
        (ti.f32, 0.1, float(np.float32(0.1))),
        (ti.f32, np.int16(3), 3.0),
        (ti.f64, np.float32(0.5), 0.5),
        (ti.f64, 2**70, 2.0**70),
    ],
)
def test_scalars_are_converted(dtype, given, expected):
    echo = echo_of(dtype)
    assert [repr(echo(given)) for _ in range(2)] == [repr(expected)] * 2


@pytest.mark.parametrize("dtype", [ti.u1, ti.i8, ti.u8, ti.i32, ti.u32, ti.i64, ti.u64, ti.f16, ti.f32, ti.f64])
def test_both_paths_agree_on_every_edge(dtype):
    echo = echo_of(dtype)
    edges = [sign * 2**bits + step for bits in (0, 7, 8, 31, 32, 63, 64) for sign in (1, -1) for step in (-1, 0, 1)]
    for value in [
        *edges,
        65519.9,
        65520,
        2049,
        2049.0001,
        3e-8,
        -1e-9,
        1.5,
        1e300,
        float("nan"),
        np.float32(2),
        np.uint64(2**63),
        np.int8(-1),
        "1",
        None,
        1j,
    ]:
        echo(0)
        fast = outcome(echo, value)
        echo._drop_routes()
        assert fast == outcome(echo, value), value


@pytest.mark.parametrize(("given", "named"), [(2.5, "float"), ("2", "str"), (2**32, "4294967296"), (2**99, "100 bits")])
def test_a_wrong_scalar_names_the_parameter_and_both_types(given, named):
    with pytest.raises(ti.TaichiRuntimeTypeError, match=f"`value`.*`echo`.*i32.*{named}"):
        echo_of(ti.i32)(given)


def test_keywords_and_defaults_stay_on_the_fast_path():
    @ti.kernel
    def digits(a: int, b: int = 2, c: int = 3) -> int:
        return a * 100 + b * 10 + c

    launches = count_general_launches(digits)
    assert [digits(1), digits(4), digits(1, c=7), digits(c=1, b=5, a=9)] == [123, 423, 127, 951]
    assert len(launches) == 1
    for args, kwargs in [((), {}), ((1, 2, 3, 4), {}), ((1,), {"a": 1}), ((1,), {"d": 1})]:
        with pytest.raises(ti.TaichiSyntaxError):
            digits(*args, **kwargs)


def test_a_kernel_looks_like_its_function():
    @ti.kernel
    def named(size: int):
        """Does nothing."""

    named.note = 1
    assert (named.__name__, named.__doc__, named.note) == ("named", "Does nothing.", 1)
    assert list(inspect.signature(named).parameters) == ["size"]


def test_matrices_and_structs_are_passed_by_value():
    pair = ti.types.struct(weight=ti.f32, counts=ti.types.vector(2, ti.i32))

    @ti.kernel
    def combine(m: ti.types.matrix(2, 2, ti.f32), v: ti.types.vector(2, ti.f32), p: pair) -> ti.types.vector(2, ti.f32):
        return m @ v * p.weight + p.counts

    extra = pair(weight=2, counts=[100, 200])
    for make_matrix, make_vector in [(list, tuple), (np.array, np.array), (ti.Matrix, ti.Vector)]:
        assert combine(make_matrix([[1, 2], [3, 4]]), make_vector([1, 10]), extra).to_list() == [142, 286]
    for wrong in ([1, 2, 3], 5, [1, "2"]):
        with pytest.raises(ti.TaichiRuntimeTypeError, match="`v"):
            combine(np.eye(2), wrong, extra)
    with pytest.raises(ti.TaichiRuntimeTypeError, match="members"):
        combine(np.eye(2), [1, 2], ti.Struct(weight=1.0))


def test_vectors_stay_on_the_fast_path_and_wrong_ones_leave_it():
    @ti.kernel
    def digits(n: ti.i32, v: ti.types.vector(2, ti.u8), m: ti.types.matrix(1, 2, ti.f32)) -> ti.i32:
        return n * 10_000 + v[0] * 1000 + v[1] * 100 + int(m[0, 0] * 10 + m[0, 1])

    launches = count_general_launches(digits)
    for v, m in [([2, 3], [[4, 5]]), (ti.Vector([2, 3]), ti.Matrix([[4.0, 5.0]])), (np.array([2, 3]), ((4, 5),))]:
        assert digits(1, v, m) == digits(1, v, m) == 12345
    assert len(launches) == 3
    for v, m in [
        ([2.0, 3], [[4, 5]]),
        ([2, 256], [[4, 5]]),
        ([2], [[4, 5]]),
        ([2, 3], [4, 5]),
        (np.array(2), [[4, 5]]),
    ]:
        with pytest.raises(ti.TaichiRuntimeTypeError):
            digits(1, v, m)


def test_gradients_of_ndarrays_are_passed_on_both_paths():
    @ti.kernel
    def seed(values: ti.types.ndarray(needs_grad=True)):
        for i in values:
            values.grad[i] += i

    first, second = (ti.ndarray(ti.f32, size, needs_grad=True) for size in (2, 3))
    launches = count_general_launches(seed)
    seed(first), seed(second)
    assert (first.grad.to_numpy().tolist(), second.grad.to_numpy().tolist(), len(launches)) == ([0, 1], [0, 1, 2], 1)
    second.grad = first.grad
    for values in (second, ti.ndarray(ti.f32, 2)):
        with pytest.raises(ValueError, match="gradient"):
            seed(values)


def test_more_slots_than_fit_on_the_stack():
    @ti.kernel
    def corner(m: ti.types.matrix(17, 17, ti.i32)) -> int:
        return m[16, 15]

    assert [corner(np.arange(289).reshape(17, 17) * n) for n in (1, 2)] == [287, 574]


def test_an_argument_pack_carries_arrays():
    pack = ti.types.argpack(scale=ti.f32, values=ti.types.ndarray())

    @ti.kernel
    def scale(p: pack):
        for i in p.values:
            p.values[i] *= p.scale

    values = np.ones(5, np.float32)
    scale(pack(scale=3, values=values))
    assert values.tolist() == [3] * 5


class OnlyDLPack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def test_any_cpu_array_is_updated_in_place(tmp_path):
    double = doubler()
    mapped = np.memmap(tmp_path / "data", np.int32, "w+", shape=3)
    mapped[:] = 1, 2, 3
    anonymous = mmap.mmap(-1, 3)
    anonymous[:] = b"\1\2\3"
    for values in (array.array("d", [1, 2, 3]), bytearray([1, 2, 3]), mapped, anonymous):
        double(values)
        double(values)
        assert list(values[:]) == [4, 8, 12]


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="older NumPy makes DLPack views read-only")
def test_dlpack_is_enough():
    values = np.arange(4.0)
    doubler()(OnlyDLPack(values))
    assert values.tolist() == [0, 2, 4, 6]


def test_one_kernel_serves_arrays_of_changing_type_shape_and_layout():
    double, random = doubler(), np.random.default_rng(0)
    views = [np.s_[:], np.s_[::2], np.s_[::-1], np.s_[:0], np.s_[..., 1:]]
    for _ in range(60):
        shape = random.integers(1, 12, random.integers(1, 3))
        actual = random.integers(0, 50, shape).astype(random.choice(["f4", "u1"]), order=random.choice(["C", "F"]))
        expected, view = actual.copy(), views[random.integers(len(views))]
        double(actual[view])
        expected[view] *= 2
        np.testing.assert_array_equal(actual, expected)


def test_arrays_stay_on_the_fast_path_whatever_their_extents():
    double = doubler()
    launches = count_general_launches(double)
    for size in (1, 5, 300):
        double(np.ones(size, np.float32))
        double(ti.ndarray(ti.f32, size))
    assert len(launches) == 2


def test_an_ndarray_of_vectors_is_not_mistaken_for_one_of_scalars():
    @ti.kernel
    def rank(values: ti.types.ndarray()) -> int:
        return len(values.shape)

    kinds = [ti.ndarray(ti.f32, (4, 3)), ti.Vector.ndarray(3, ti.f32, 4), ti.Matrix.ndarray(4, 3, ti.f32, ())]
    assert [rank(values) for values in kinds * 2] == [2, 1, 0] * 2


def test_overlap_is_noticed_after_calls_without_it():
    @ti.kernel
    def running_sum(source: ti.types.ndarray(), target: ti.types.ndarray()):
        for i in range(1, 300):
            target[i] += source[i - 1]

    running_sum(np.ones(300, np.int32), np.ones(300, np.int32))
    shared = np.ones(300, np.int32)
    running_sum(shared, shared)
    assert shared.tolist() == list(range(1, 301))


def test_an_array_that_views_a_field_is_an_overlap():
    sums = ti.field(ti.i32, shape=300)

    @ti.kernel
    def running_sum(source: ti.types.ndarray()):
        for i in range(1, 300):
            sums[i] = source[i - 1] + 1

    running_sum(np.zeros(300, np.int32))
    running_sum(sums.to_numpy(copy=False))
    assert sums.to_numpy().tolist() == list(range(300))


def read_only():
    values = np.ones(8, np.float32)
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (read_only(), "read-only"),
        (np.ones(8, ">f4"), "byte order"),
        (np.zeros(33, np.uint8)[1:].view(np.float32), "aligned"),
        (np.ones(8, np.float64), "f32.*f64"),
        (np.ones(8, np.complex64), "complex64"),
        (np.ones((2, 4), np.float32), "ndim=1"),
        (np.lib.stride_tricks.as_strided(np.ones(1, np.float32), (2**31,), (0,)), r"2\*\*31"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsuitable_arrays_are_refused_on_both_paths(values, reason):
    double = doubler(dtype=ti.f32, ndim=1)
    for _ in range(2):
        with pytest.raises(ValueError, match=f"`values`.*{reason}"):
            double(values)
        double(np.ones(8, np.float32))


def test_what_is_not_an_array_is_refused():
    for value in ([1.0], 1.0, np.float32(1), None, ti.field(ti.f32, shape=2)):
        with pytest.raises(ti.TaichiRuntimeTypeError, match="needs an array"):
            doubler()(value)


def test_a_read_only_array_can_be_read():
    @ti.kernel
    def total(values: ti.types.ndarray()) -> float:
        result = 0.0
        for i in values:
            result += values[i]
        return result

    assert [total(read_only()), total(read_only()), total(b"\1\2")] == [8, 8, 3]


def test_each_short_axis_is_served_in_c_from_its_second_call(fresh):
    @ti.kernel
    def width(points: ti.types.ndarray()) -> ti.i32:
        return points.shape[1]

    launches = count_general_launches(width)
    for count, length in [(10, 8), (10, 3), (10, 2), (2, 3), (11, 9), (500, 2)]:
        assert width(np.zeros((count, length))) == length
    assert len(launches) == 3


def test_a_launch_context_keeps_its_array_and_checks_its_use():
    @ti.kernel
    def pick(values: ti.types.ndarray(), at: ti.u8) -> ti.i64:
        return values[at]

    compiled = pick.compile(np.zeros(1, np.int64), 0)
    context = compiled.make_launch_context()
    context.set_arg_ndarray(0, np.arange(100_000)[::-1])
    with pytest.raises(ti.TaichiRuntimeError, match="`at`.*not been set"):
        compiled(context)
    context.set_arg_uint(1, 9)
    for error, setter, index, value in [
        (ti.TaichiRuntimeTypeError, context.set_arg_uint, 1, -1),
        (ti.TaichiRuntimeTypeError, context.set_arg_int, 1, 1.0),
        (ti.TaichiRuntimeTypeError, context.set_arg_float, 1, 1),
        (ti.TaichiRuntimeTypeError, context.set_arg_int, 0, 1),
        (ValueError, context.set_arg_ndarray, 0, np.zeros(3)),
        (IndexError, context.set_arg_int, 2**70, 1),
    ]:
        with pytest.raises(error):
            setter(index, value)
    assert compiled(context) == 99_990
    with pytest.raises(ti.TaichiRuntimeError, match="another instance"):
        echo_of(ti.i32).compile(0)(context)


def test_a_compiled_kernel_shows_each_stage_without_running():
    values = np.ones(100, np.float32)
    compiled = doubler().compile(values)
    assert "values" in compiled.ir and "define" in compiled.llvm_ir and "ret" in compiled.asm
    assert "lanes" in compiled.explain()
    assert (values == 1).all()


def test_the_element_shape_of_an_array_is_a_list():
    @ti.kernel
    def has_shape(values: ti.types.ndarray(), rows: ti.template()) -> bool:
        return ti.static(values.element_shape() == [rows, 3])

    matrices = ti.Matrix.ndarray(2, 3, ti.f32, 4)
    assert has_shape(matrices, 2) and not has_shape(matrices, 3)
