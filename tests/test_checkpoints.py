"""What lets a run go on exactly: the state of the random numbers, and pickles of sparse fields."""

import copy
import json
import pickle

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


@ti.kernel
def draw() -> ti.types.vector(2, ti.i32):
    total = 0
    for _ in range(1000):
        total += ti.random(ti.i32) >> 12
    return [total, ti.random(ti.i32)]


def draws():
    return [draw().to_list() for _ in range(2)]


def test_seed_restarts_random_numbers_and_keeps_fields(fresh):
    kept = ti.field(ti.i32, shape=())
    kept[None] = 5
    ti.seed(11)
    first = draws()
    ti.seed(np.int64(-12))
    other = draws()
    ti.seed(11)
    assert draws() == first != other and first[0] != first[1] and kept[None] == 5
    fresh(random_seed=11)
    assert draws() == first


def test_the_state_outlives_the_runtime(fresh):
    fresh(random_seed=-3)
    draws()
    saved, expected = json.dumps(ti.get_random_state()), draws()
    fresh(cpu_max_num_threads=1)
    ti.set_random_state(json.loads(saved))
    assert draws() == expected


@pytest.mark.parametrize("misuse", [lambda: ti.seed(0.5), lambda: ti.seed(None), lambda: ti.set_random_state(7)])
def test_bad_states(misuse):
    with pytest.raises(TypeError, match="integer"):
        misuse()


@ti.data_oriented
class Colony:
    def __init__(self):
        self.cells = ti.types.struct(age=ti.i32, place=ti.math.vec2).field()
        self.food, self.log = ti.field(ti.f64), ti.field(ti.i16)
        self.blocks = ti.root.pointer(ti.ij, 4)
        self.mask = self.blocks.bitmasked(ti.ij, 4)
        self.mask.place(self.cells, self.food, offset=(-8, -8))
        self.blocks.dynamic(ti.k, 100, chunk_size=4).place(self.log)

    @ti.kernel
    def step(self):
        ti.loop_config(serialize=True)
        for _ in range(12):
            i, j = ti.random(ti.i32) % 12, ti.random(ti.i32) % 16
            self.food[i - 8, j - 8] += 1
            self.log[i // 4, j // 4].append(ti.i16(i))
            ti.deactivate(self.mask, [ti.random(ti.i32) % 12, j])
        for i, j in self.cells:
            self.cells[i, j].age += 1
            self.cells[i, j].place += [ti.random(), i]

    def run(self):
        for _ in range(20):
            self.step()
        lengths = [self.log[index].length() for index in np.ndindex(4, 4)]
        return self.cells.to_numpy(), self.food.to_numpy(), self.log.to_numpy(), lengths, ti.sparse.usage(self.food)


def test_a_sparse_simulation_goes_on_exactly(fresh):
    colony = Colony()
    colony.run()
    saved = pickle.dumps((colony, ti.get_random_state()))
    expected = colony.run()
    fresh()
    colony, state = pickle.loads(saved)
    ti.set_random_state(state)
    np.testing.assert_equal(colony.run(), expected)
    ti.deactivate_all_snodes()
    assert ti.sparse.usage(colony.food) == 0


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda field: pickle.loads(pickle.dumps(field))])
def test_a_huge_field_brings_its_gradient_and_leaves_quantised_neighbours(duplicate):
    field, small, word = ti.Vector.field(2, ti.f32), ti.field(ti.types.quant.int(5)), ti.BitpackedFields(32)
    word.place(small)
    ti.root.pointer(ti.ij, 1024).pointer(ti.ij, 64).dense(ti.ij, 16).place(field, field.grad, word)
    field[900_000, 5], field.grad[900_000, 5] = [1, -0.0], [3, 4]
    twin = duplicate(field)
    field[900_000, 5] = 9
    assert (str(twin[900_000, 5].to_list()), twin.grad[900_000, 5].to_list()) == ("[1.0, -0.0]", [3, 4])
    ti.ad.clear_all_gradients()
    assert twin.grad[900_000, 5].to_list() == [0, 0]
    with pytest.raises(pickle.PicklingError, match="quantised"):
        duplicate(small)


def test_the_second_pickle_format_opens():
    from taichi_go._data.pickling import restore

    node = {
        "kind": "bitmasked",
        "parent": None,
        "axes": (0,),
        "sizes": (4,),
        "chunk_size": None,
        "active": np.array([2]),
    }
    place = {"kind": "place", "parent": 0, "dtype": "i16", "name": "", "offset": (-1,)}
    branch = restore(2, {"kind": "branch", "nodes": [node, place | {"cells": np.array([2]), "values": np.array([7])}]})
    state = {"kind": "sparse field", "element": {"shape": (), "dtype": "i16"}, "name": "", "values": [(branch, 1)]}
    field = restore(2, state | {"grad": [None], "dual": [None]})
    assert (field[1], ti.sparse.usage(field)) == (7, 0.25)
    assert restore(2, {"kind": "snode", "place": (branch, 0)}) == field.parent()
