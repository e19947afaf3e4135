"""Slices of fields and ndarrays, and the lengths of lists, in Python scope."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def placed(build, element=ti.i32):
    field = ti.field(element)
    build(ti.root).place(field)
    return field


MAKERS = {
    "dense": lambda: ti.field(ti.i32, (24, 16)),
    "ndarray": lambda: ti.ndarray(ti.i32, (24, 16)),
    "blocked": lambda: placed(lambda root: root.dense(ti.ij, (6, 4)).dense(ti.ij, 4)),
    "sparse": lambda: placed(lambda root: root.pointer(ti.ij, (6, 4)).bitmasked(ti.ij, 4)),
    "vectors": lambda: ti.Vector.field(3, ti.i32, (24, 16), layout=ti.Layout.SOA),
    "sparse vectors": lambda: placed(lambda root: root.pointer(ti.ij, (24, 16)), ti.math.ivec3),
    "vector ndarray": lambda: ti.ndarray(ti.math.ivec3, (24, 16)),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_slices_mean_what_they_do_in_numpy(kind):
    container, random, s = MAKERS[kind](), np.random.default_rng(0), np.s_
    model = container.to_numpy()
    for key in [s[2:5], s[::-3, 1], s[-1, 3:4], s[..., 2], s[5:5], s[20:99, ::2], s[...]]:
        model[key] = container[key] = random.integers(9, size=model[key].shape)
        part = container[key]
        assert isinstance(part, np.ndarray) and np.array_equal(part, model[key])
        part += 1
        container[1:3, 1:2] += 2
        model[1:3, 1:2] += 2
        assert np.array_equal(container.to_numpy(), model)


def test_an_axis_with_an_offset_owns_its_negative_bounds():
    field = ti.field(ti.i32, (6, 2), offset=(-3, 0))
    field[:, 0] = range(6)
    field[-9:-2, -1] = 7
    assert (field[-1:2, 0].tolist(), field[0:-9:-1, 0].tolist(), field[-3, :].tolist()) == (
        [2, 3, 4],
        [3, 2, 1, 0],
        [0, 7],
    )


@pytest.mark.parametrize("make", [ti.field, ti.ndarray])
def test_structs_go_by_dicts_and_a_bad_value_changes_nothing(make):
    field = make(ti.types.struct(mass=ti.f32, place=ti.math.vec2), 4)
    field[1:3] = {"mass": [1, 2], "place": [5, 6]}
    with pytest.raises(ValueError, match=r"shape \(3,\) in a slice of shape \(2, 2\)"):
        field[1:3] = {"mass": 9, "place": [1, 2, 3]}
    assert {name: part.tolist() for name, part in field[2:].items()} == {"mass": [2, 0], "place": [[5, 6], [0, 0]]}


def test_a_small_slice_of_a_huge_sparse_field():
    field = placed(lambda root: root.pointer(ti.ij, 1024).pointer(ti.ij, 64).dense(ti.ij, 16))
    field[500_000, 7:10] = [1, 2, 3]
    assert field[499_999:500_001, 8:11].tolist() == [[0, 0, 0], [2, 3, 0]]


@pytest.mark.parametrize(
    "key", [np.s_[:, :, :], np.s_[24, :], np.s_[..., ...], np.s_[[1, 2], :], np.s_[:, 0.5]], ids=str
)
def test_bad_subscripts(key):
    with pytest.raises((IndexError, TypeError), match="index|indices"):
        MAKERS["dense"]()[key]


def test_a_store_on_a_tape_cuts_the_gradient_of_its_slice_alone():
    x, y = (ti.field(ti.f32, 4, needs_grad=True) for _ in range(2))
    loss = ti.field(ti.f32, (), needs_grad=True)

    @ti.kernel
    def double():
        for i in x:
            y[i] = 2 * x[i]

    @ti.kernel
    def total():
        for i in y:
            loss[None] += y[i]

    with ti.ad.Tape(loss):
        double()
        y[1:3] = 5
        total()
    assert (loss[None], x.grad[:].tolist()) == (10, [2, 0, 0, 2])


def test_the_length_of_one_list():
    hits = placed(lambda root: root.dynamic(ti.i, 256, chunk_size=8))

    @ti.kernel
    def collect(count: ti.i32):
        for k in range(count):
            hits.append(k)

    assert hits.length() == 0
    collect(5)
    collect(6)
    assert hits.length() == 11
    with pytest.raises(TypeError, match="dynamic"):
        MAKERS["dense"]().length()


@pytest.mark.parametrize("element", [ti.i32, ti.math.vec2, ti.types.struct(a=ti.i32)], ids=str)
def test_the_lengths_of_many_lists(element):
    lists, field = ti.root.pointer(ti.ij, 2).dense(ti.i, 2).dynamic(ti.k, 5000, chunk_size=2), ti.field(element)
    lists.place(field)

    @ti.kernel
    def grow():
        for i in range(3):
            ti.activate(lists, [i, 1, 2000 * i])

    grow()
    assert [field[i, 1].length() for i in range(4)] == [1, 2001, 4001, 0]
    assert [ti.length(lists, [1, j]) for j in range(2)] == [0, 2001]
    with pytest.warns(RuntimeWarning, match="outside"):
        assert field[4, 0].length() == 0
