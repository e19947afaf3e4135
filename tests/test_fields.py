"""Fields as Python sees them, and their agreement with kernels on every layout."""

import copy
import gc
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import taichi_go as ti

SHAPE = (6, 8)


def placed(make, build):
    field = make()
    build(field)
    return field


def scattered(field):
    ti.root.dense(ti.ij, SHAPE).place(field.get_scalar_field(0))
    ti.root.dense(ti.j, 8).dense(ti.i, 6).place(field.get_scalar_field(1))
    ti.root.dense(ti.ij, 2).dense(ti.ij, (3, 4)).place(field.get_scalar_field(2))


def scalars():
    return ti.field(ti.i32)


def vectors():
    return ti.Vector.field(3, ti.i32)


# name: (maker, whether NumPy can view it)
LAYOUTS = {
    "plain": (lambda: ti.field(ti.i32, SHAPE), True),
    "column_major": (lambda: ti.field(ti.i32, SHAPE, order="ji"), True),
    "interleaved": (lambda: placed(scalars, lambda f: ti.root.dense(ti.ij, SHAPE).place(ti.field(ti.f64), f)), True),
    "split_rows": (lambda: placed(scalars, ti.root.dense(ti.i, 2).dense(ti.ij, (3, 8)).place), True),
    "blocked": (lambda: placed(scalars, ti.root.dense(ti.ij, 2).dense(ti.ij, (3, 4)).place), False),
    "vector_aos": (lambda: ti.Vector.field(3, ti.i32, SHAPE), True),
    "vector_soa": (lambda: ti.Vector.field(3, ti.i32, SHAPE, layout=ti.Layout.SOA), True),
    "vector_blocked": (lambda: placed(vectors, ti.root.dense(ti.ij, 2).dense(ti.ij, (3, 4)).place), False),
    "vector_scattered": (lambda: placed(vectors, scattered), False),
    "matrix_soa": (lambda: ti.Matrix.field(2, 3, ti.i32, SHAPE, order="ji", layout=ti.Layout.SOA), True),
    "member": (lambda: ti.Struct.field({"a": ti.u8, "b": ti.types.matrix(2, 2, ti.i32)}, shape=SHAPE).b, True),
}


def numbered(field):
    values = np.arange(field.to_numpy().size).reshape(field.to_numpy().shape)
    field.from_numpy(values)
    return values


@pytest.mark.parametrize("layout", LAYOUTS)
def test_elements_arrays_and_fills_agree(fresh, layout):
    field = LAYOUTS[layout][0]()
    assert field.shape == SHAPE and not field.to_numpy().any()
    expected = numbered(field)
    for index in np.ndindex(SHAPE):
        np.testing.assert_array_equal(field[index], expected[index])
    field[4, 5] = expected[4, 5] = -expected[4, 5]
    np.testing.assert_array_equal(field.to_numpy(), expected)
    field.fill(expected[1, 1])
    np.testing.assert_array_equal(field.to_numpy(), np.broadcast_to(expected[1, 1], expected.shape))
    field.fill(0)
    assert not field.to_numpy().any()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_kernels_see_the_same_elements(runtime, layout):
    @ti.kernel
    def mark(field: ti.template()):
        for i, j in field:
            field[i, j] = field[i, j] * 100 + i * 10 + j

    field = LAYOUTS[layout][0]()
    before = numbered(field)
    mark(field)
    marks = np.add.outer(np.arange(6) * 10, np.arange(8)).reshape(SHAPE + (1,) * (before.ndim - 2))
    np.testing.assert_array_equal(field.to_numpy(), before * 100 + marks)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_memory_is_shared_where_the_layout_allows(fresh, layout):
    make, is_strided = LAYOUTS[layout]
    field = make()
    expected = numbered(field)
    np.testing.assert_array_equal(np.asarray(field), expected)
    np.testing.assert_array_equal(np.from_dlpack(field), expected)
    if is_strided:
        field.to_numpy(copy=False)[2, 3] = 77
        assert np.all(np.array(field[2, 3]) == 77)
        assert np.shares_memory(np.from_dlpack(field), np.asarray(field))
    else:
        with pytest.raises(ValueError, match="without a copy"):
            field.to_numpy(copy=False)
    assert not np.shares_memory(field.to_numpy(), np.asarray(field))


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name.startswith("vector")])
def test_an_element_is_a_live_view(fresh, layout):
    field = LAYOUTS[layout][0]()
    element = field[1, 2]
    element[0] = 4
    element.zy = [6, 5]
    assert field.to_numpy()[1, 2].tolist() == [4, 5, 6]
    field[1, 2] = field[1, 2].zyx
    assert element.to_list() == [6, 5, 4]


def test_a_field_can_be_assigned_a_shuffle_of_itself(fresh):
    field = ti.Vector.field(3, ti.i32, 50, layout=ti.Layout.SOA)
    expected = numbered(field)
    field.from_numpy(field.to_numpy(copy=False)[::-1, ::-1])
    np.testing.assert_array_equal(field.to_numpy(), expected[::-1, ::-1])


def test_large_fills_cover_every_element(fresh):
    field = ti.Vector.field(3, ti.f32, 100_003)
    field.fill([1, -0.0, 3])
    assert (field.to_numpy() == [1, 0, 3]).all() and np.signbit(field[100_002].y)


def test_offsets_shift_indices_but_not_arrays(fresh):
    field = ti.Vector.field(2, ti.i32, (2, 3), offset=(-5, 10))
    field[-4, 12] = [1, 2]
    assert field.to_numpy()[1, 2].tolist() == [1, 2]
    assert field.get_scalar_field(1)[-4, 12] == 2


@pytest.mark.parametrize(
    ("dtype", "stored", "read"),
    [(ti.u8, -1, 255), (ti.i8, 200, -56), (ti.u64, 2**64 - 1, 2**64 - 1), (ti.i32, -2.9, -2), (ti.u1, 7, 1)]
    + [(ti.f16, 0.1, float(np.float16(0.1))), (ti.f32, np.int64(3), 3.0), (ti.i64, 2**63, -(2**63))],
)
def test_stores_convert_as_kernels_do(fresh, dtype, stored, read):
    scalar, vector = ti.field(dtype, 1), ti.Vector.field(2, dtype, 1)
    for _ in range(2):  # The second round is served in C.
        scalar[0] = vector[0][1] = stored
        assert scalar[0] == vector[0][1] == read and type(scalar[0]) is type(read)


def test_an_index_out_of_range_warns_at_the_users_line_or_raises_in_debug(fresh):
    field = ti.field(ti.i32, 4)
    field.fill(9)
    with pytest.warns(RuntimeWarning, match="outside the shape") as caught:
        field[-1] = 5
        assert field[4] == 0
    assert caught[0].filename == __file__ and (field.to_numpy() == 9).all()
    fresh(debug=True)
    with pytest.raises(ti.TaichiAssertionError):
        ti.Vector.field(2, ti.i32, 4)[4]


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda f: f[0], AssertionError),
        (lambda f: f[0.5, :], TypeError),
        (lambda f: f[0, 0.5], TypeError),
        (lambda f: f.__setitem__((0, 0), "1"), TypeError),
        (lambda f: f.__setitem__((0, 0), float("nan")), ValueError),
        (lambda f: f.fill([1, 2]), ValueError),
        (lambda f: f.from_numpy(np.zeros((8, 6))), ValueError),
        (lambda f: f.from_numpy(np.zeros(SHAPE, complex)), TypeError),
        (lambda f: f.copy_from(ti.field(ti.i32, 48)), ValueError),
        (lambda f: list(f), NotImplementedError),
        (lambda f: ti.root.dense(ti.ij, SHAPE).place(f), ti.TaichiRuntimeError),
        (lambda f: f.parent().dense(ti.k, 2), ti.TaichiRuntimeError),
    ],
)
def test_misuse_is_refused_and_changes_nothing(fresh, misuse, error):
    field = ti.field(ti.i32, SHAPE)
    expected = numbered(field)
    with pytest.raises(error):
        misuse(field)
    np.testing.assert_array_equal(field.to_numpy(), expected)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"shape": 0}, ti.TaichiRuntimeError),
        ({"shape": 2**31}, ti.TaichiRuntimeError),
        ({"shape": (1,) * 13}, ti.TaichiRuntimeError),
        ({"shape": 2.0}, TypeError),
        ({"shape": (2**20, 2**20, 2**20)}, MemoryError),
        ({"shape": (2, 2), "order": "ii"}, ti.TaichiCompilationError),
        ({"shape": 2, "offset": (1, 1)}, ti.TaichiCompilationError),
        ({"shape": 2, "offset": 2**31 - 1}, ti.TaichiCompilationError),
        ({"offset": 1}, ti.TaichiCompilationError),
        ({"shape": 2, "needs_grad": True}, RuntimeError),
    ],
)
def test_bad_declarations(fresh, options, error):
    with pytest.raises(error):
        ti.field(ti.i32, **options)


def test_an_impossible_layout_fails_when_used_and_harms_no_other(fresh):
    huge, small = ti.field(ti.f64), ti.field(ti.i32, ())
    ti.root.dense(ti.ijk, 2**14).place(huge)
    with pytest.raises(MemoryError):
        huge[0, 0, 0]
    assert small[None] == 0


def test_a_launch_names_the_field_that_was_never_placed(fresh):
    @ti.kernel
    def one() -> int:
        return 1

    assert one() == 1
    forgotten = ti.field(ti.f32, needs_grad=True)
    with pytest.raises(RuntimeError, match=Path(__file__).name):
        one()
    ti.root.place(forgotten)
    with pytest.raises(RuntimeError, match="lazy_grad"):
        one()
    ti.root.lazy_grad()
    assert one() == 1


@pytest.mark.filterwarnings("ignore:.*has been compiled")
def test_threads_declare_fields_while_others_launch(fresh):
    @ti.kernel
    def total(field: ti.template()) -> int:
        return field[0].sum()

    def work(value):
        builder, built = ti.FieldsBuilder(), ti.Vector.field(2, ti.i32)
        shaped = ti.Vector.field(2, ti.i32, 1, layout=ti.Layout.SOA)
        builder.dense(ti.i, 1).place(built)
        builder.finalize()
        built[0] = shaped[0] = value
        return total(built) + total(shaped)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(60))) == list(range(0, 240, 4))
    finally:
        sys.setswitchinterval(interval)


def test_lazy_derivatives_reach_shaped_and_placed_float_fields(fresh):
    shaped = ti.Vector.field(2, ti.f32, 4, offset=3)
    mixed = ti.Struct.field({"mass": ti.f32, "id": ti.i32})
    ti.root.dense(ti.i, 5).place(mixed)
    ti.root.lazy_grad()
    ti.root.lazy_dual()
    shaped.grad[6] = [1, 2]
    mixed.dual[4].mass = 3
    assert shaped.grad.to_numpy()[3].tolist() == [1, 2] and not shaped.to_numpy().any()
    assert mixed.mass.dual[4] == 3 and mixed.mass.grad[4] == 0
    assert mixed.id.grad is None and shaped.grad.grad is None


def test_snodes_describe_their_place(fresh):
    outer = ti.root.dense(ti.k, 3)
    inner = outer.dense(ti.axes(2, 0), (2, 5))
    field = ti.field(ti.f32)
    inner.place(field)
    assert (outer.shape, field.shape) == ((3,), (5, 6))
    assert [field.parent(n) for n in (1, 2, 3, 4)] == [inner, outer, ti.root, None]


def test_destroyed_and_stale_fields_are_refused_but_views_live_on(fresh):
    builder, field = ti.FieldsBuilder(), ti.field(ti.i32)
    builder.dense(ti.i, 1 << 20).place(field)
    with pytest.raises(ti.TaichiRuntimeError, match="finalize"):
        field[0]
    tree = builder.finalize()
    field[0] = field[1] = 8
    view, stale = field.to_numpy(copy=False), ti.Vector.field(2, ti.f32, 3)
    element = stale[0]
    tree.destroy()
    for use in (lambda: field[0], field.to_numpy, tree.destroy):
        with pytest.raises(ti.TaichiRuntimeError, match="destroyed"):
            use()
    fresh()
    with pytest.raises(ti.TaichiRuntimeError, match="ti.init"):
        stale[0]
    element.x = 1
    assert view.sum() == 16 and element.to_list() == [1, 0]


def test_a_dropped_field_is_freed_without_the_collector(fresh):
    gc.disable()
    try:
        field = ti.Struct.field({"x": ti.types.vector(2, ti.f32)}, shape=1 << 18, needs_grad=True)
        rooted = placed(scalars, ti.root.dense(ti.i, 8).place)
        field[0].x[0] = field.grad[0].x[0] = rooted[0] = 1
        blocks = [weakref.ref(each.snode._tree._memory.base) for each in (field, field.grad, rooted)]
        del field, rooted
        assert [block() for block in blocks] == [None, None, None]
    finally:
        gc.enable()


def test_large_fields_start_on_different_cache_sets(fresh):
    fields = [ti.field(ti.f32, 1 << 20) for _ in range(8)]
    starts = [field.to_numpy(copy=False).ctypes.data for field in fields]
    assert len({start % 4096 for start in starts}) == 8 and not any(start % 64 for start in starts)


def test_more_than_two_billion_elements(fresh):
    field = ti.field(ti.u8, (3, 2**30))
    field[2, 2**30 - 1] = 7

    @ti.kernel
    def last(i: int) -> int:
        return field[i, 2**30 - 1]

    assert (last(2), last(1)) == (7, 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fields_pickle_by_value(fresh, layout):
    field = LAYOUTS[layout][0]()
    expected = numbered(field)
    stored = pickle.dumps(field)
    fresh()
    np.testing.assert_array_equal(pickle.loads(stored).to_numpy(), expected)


def test_a_deep_copy_keeps_offsets_and_gradients_and_is_independent(fresh):
    field = ti.Struct.field({"v": ti.types.vector(2, ti.f64), "m": ti.f32}, shape=3, offset=-1, needs_grad=True)
    field[-1].v, field.grad[1].m = [1, 2], 5
    twin = copy.deepcopy(field)
    field.fill(0)
    assert (twin[-1].v.to_list(), twin.grad[1].m, twin.v.dtype) == ([1, 2], 5, ti.f64)


@pytest.mark.parametrize("threads_start", [True, False])
def test_a_large_field_is_copied_whole(fresh, monkeypatch, threads_start):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    fresh(cpu_max_num_threads=3)
    if not threads_start:
        monkeypatch.setattr("threading.Thread.start", refuse)
    values = np.arange(1009 * 3301, dtype=np.int32).reshape(1009, 3301)
    field = ti.field(ti.i32, values.shape)
    field.from_numpy(values)
    assert np.array_equal(np.asarray(field), values) and np.array_equal(field.to_numpy(), values)


def test_the_first_pickle_format_opens_and_a_later_one_is_refused(fresh):
    from taichi_go._data.pickling import restore

    state = {"kind": "field", "element": {"shape": (2,), "dtype": "i16"}, "shape": (1,), "offset": (4,), "name": "p"}
    state |= {"values": [np.array([7]), np.array([8])], "grad": [None, None], "dual": [None, None]}
    assert restore(1, state)[4].to_list() == [7, 8]
    with pytest.raises(pickle.UnpicklingError, match="upgrade"):
        restore(3, state)


def test_python_code_called_by_a_kernel_reads_fields_at_run_time(fresh):
    level = ti.field(ti.i32, ())

    @ti.data_oriented
    class Gauge:
        @property
        def reading(self):
            return level[None]

        @ti.kernel
        def read(self) -> int:
            return self.reading

    gauge = Gauge()
    for value in (1, 2):
        level[None] = value
        assert gauge.read() == value
