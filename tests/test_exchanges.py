"""ti.atomic_cas and ti.atomic_exchange."""

import numpy as np
import pytest

import taichi_go as ti


def test_compare_and_swap_lets_one_iteration_claim_each_seat(runtime):
    seats, guests = 7, 50_000
    owner = ti.field(ti.i32, shape=seats)
    found = ti.field(ti.i32, shape=guests)

    @ti.kernel
    def claim():
        for guest in found:
            found[guest] = ti.atomic_cas(owner[guest % seats], -1, guest)

    owner.fill(-1)
    claim()
    expected = owner.to_numpy()[np.arange(guests) % seats]
    expected[owner.to_numpy()] = -1
    assert (owner.to_numpy() % seats).tolist() == list(range(seats))
    assert np.array_equal(found.to_numpy(), expected)


@pytest.mark.parametrize("vectorize", [None, True])
def test_exchange_hands_on_every_value_once(runtime, vectorize):
    nodes = 50_000
    head = ti.field(ti.i32, shape=())
    following = ti.field(ti.i32, shape=nodes)

    @ti.kernel
    def link():
        ti.loop_config(vectorize=vectorize)
        for node in following:
            following[node] = ti.atomic_exchange(head[None], node)

    head[None] = -1
    link()
    assert sorted([head[None], *following.to_numpy().tolist()]) == list(range(-1, nodes))


def test_a_lock_guards_plain_loads_and_stores(runtime):
    locks = ti.field(ti.i32, shape=2)
    pairs = ti.Vector.field(2, ti.i32, shape=2)

    @ti.kernel
    def count(n: ti.i32) -> ti.i32:
        stale = 0
        for i in range(n):
            k = i % 2
            glimpse = pairs[k][0]
            while ti.atomic_cas(locks[k], 0, 1) != 0:
                pass
            stale += ti.i32(pairs[k][0] != pairs[k][1] or glimpse > pairs[k][0])
            pairs[k] = pairs[k] + 1
            ti.atomic_exchange(locks[k], 0)
        return stale

    assert count(200_000) == 0
    assert pairs.to_numpy().tolist() == [[100_000] * 2] * 2


@pytest.mark.parametrize("dtype", [ti.u1, ti.i8, ti.u16, ti.i64, ti.f16, ti.f32, ti.f64], ids=str)
def test_every_type_in_fields_and_in_shared_and_private_variables(fresh, dtype):
    cells, olds = ti.field(dtype, 3), ti.field(dtype, (3, 4))

    @ti.kernel
    def swap(one: dtype, step: ti.i32):
        shared, zero = one, ti.cast(0, dtype)
        for i in range(3):
            own = one
            olds[i, 0] = ti.atomic_cas(cells[i * step], zero, one)
            olds[i, 1] = ti.atomic_exchange(shared, zero)
            olds[i, 2] = ti.atomic_cas(own, zero, zero)
            ti.atomic_cas(own, one, zero)
            olds[i, 3] = own

    swap(1, 0)
    assert olds.to_numpy().tolist() == [[0, 1, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0]]
    assert cells.to_numpy().tolist() == [1, 0, 0]


def test_floats_are_compared_as_numbers_and_matrices_entry_by_entry(runtime):
    cell = ti.Vector.field(3, ti.f32, shape=())

    @ti.kernel
    def swap(expected: ti.math.vec3):
        for i in range(2):
            ti.atomic_cas(cell[None], expected, 5 + i)

    cell[None] = [-0.0, np.nan, 2]
    swap([0, np.nan, 3])
    np.testing.assert_equal(cell.to_numpy(), [5, np.nan, 2])


def test_sparse_and_quantised_cells(runtime):
    marks, small = ti.field(ti.i32), ti.field(ti.types.quant.int(5))
    ti.root.pointer(ti.i, 8).dense(ti.i, 8).place(marks)
    word = ti.BitpackedFields(max_num_bits=32)
    word.place(small)
    ti.root.dense(ti.i, 4).place(word)

    @ti.kernel
    def claim() -> ti.i32:
        won = 0
        for i in range(4000):
            won += ti.i32(ti.atomic_cas(marks[i % 3 * 20], 0, 1) == 0) + 10 * ti.i32(
                ti.atomic_cas(small[i % 4], 0, -3) == 0
            )
        return won

    assert claim() == 43
    assert marks.to_numpy().nonzero()[0].tolist() == [0, 20, 40]
    assert small.to_numpy().tolist() == [-3] * 4


def test_an_index_out_of_range_is_guarded(runtime):
    @ti.kernel
    def swap(cells: ti.types.ndarray(), step: ti.i32):
        for i in range(3):
            ti.atomic_cas(cells[i * step], 0, 7)

    memory = np.zeros(5, np.int32)
    with pytest.warns(RuntimeWarning, match="out of range"):
        swap(memory[:3], 2)
    assert memory.tolist() == [7, 0, 7, 0, 0]


def test_derivatives(runtime):
    x, y, z = (ti.field(ti.f32, 2, needs_grad=True, needs_dual=True) for _ in range(3))

    @ti.kernel
    def move():
        for i in x:
            kept = x[i] * 3
            ti.atomic_cas(kept, 3, x[i] * 5)
            z[i] = 2 * ti.atomic_exchange(y[i], kept)

    x.from_numpy(np.array([1, 2], np.float32))
    move()
    y.grad.fill(1)
    z.grad.fill(10)
    move.grad()
    assert (x.grad.to_numpy().tolist(), y.grad.to_numpy().tolist()) == ([5, 3], [20, 20])
    with ti.ad.FwdMode(y, x, seed=[1, 1]):
        move()
    assert y.dual.to_numpy().tolist() == [5, 3]


def test_a_value_that_is_no_place_is_refused(fresh):
    @ti.kernel
    def swap(n: ti.i32):
        ti.atomic_cas(n + 1, 0, 1)

    with pytest.raises(ti.TaichiSyntaxError, match=r"atomic_cas\(n \+ 1"):
        swap(1)
