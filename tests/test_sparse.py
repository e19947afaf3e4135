import numpy as np
import pytest

import taichi_go as ti

LAYOUTS = {
    "pointer": lambda: ti.root.pointer(ti.ij, (3, 2)).dense(ti.ij, (8, 16)),
    "narrow": lambda: ti.root.pointer(ti.ij, 2).pointer(ti.ij, (3, 4)).dense(ti.ij, 4),
    "odd": lambda: ti.root.dense(ti.j, 2).pointer(ti.ij, (8, 4)).dense(ti.ij, (3, 4)),
    "bitmasked": lambda: ti.root.pointer(ti.ij, (3, 2)).bitmasked(ti.ij, (8, 16)),
    "lists": lambda: ti.root.pointer(ti.i, 24).dynamic(ti.j, 32, chunk_size=4),
}


@ti.kernel
def count(cells: ti.template()) -> ti.i32:
    total = 0
    for _ in ti.grouped(cells):
        total += 1
    return total


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_stencil_reads_zero_from_inactive_neighbours(runtime, layout):
    old, new = ti.field(ti.i32), ti.field(ti.i32)
    LAYOUTS[layout]().place(old, new, offset=(-8, 5))
    values = np.zeros((24, 32), np.int32)
    for i, j in np.random.default_rng(1).integers(0, (24, 32), (60, 2)).tolist():
        old[i - 8, j + 5] = values[i, j] = i * 32 + j + 1

    @ti.kernel
    def blur():
        for i, j in old:
            new[i, j] = 1 + old[i - 1, j] + 2 * old[i, j + 1] + 3 * old[i + 1, j - 1]

    with pytest.warns(RuntimeWarning, match="out of range"):
        blur()
    np.testing.assert_array_equal(old.to_numpy(), values)
    blurred, padded = new.to_numpy(), np.pad(values, 1)
    expected = 1 + padded[:-2, 1:-1] + 2 * padded[1:-1, 2:] + 3 * padded[2:, :-2]
    assert np.count_nonzero(blurred) == count(old) and blurred[values != 0].all()
    np.testing.assert_array_equal(blurred[blurred != 0], expected[blurred != 0])


def test_a_stencil_that_stays_inside_draws_no_warning(fresh, recwarn):
    x, y = ti.field(ti.f32), ti.field(ti.f32)
    ti.root.pointer(ti.i, 2).dense(ti.i, 16).place(x, y)
    x[0], x[15], x[16] = 1, 2, 3

    @ti.kernel
    def shift():
        for i in x:
            if i > 0:
                y[i] = x[i - 1]

    shift()
    assert not recwarn and np.flatnonzero(y.to_numpy()).tolist() == [1, 16, 17]


def test_particles_scatter_to_a_grid_and_gather_from_it(runtime):
    grid = ti.Vector.field(2, ti.i32)
    blocks = ti.root.pointer(ti.ijk, 4).pointer(ti.ijk, 2)
    blocks.dense(ti.ijk, 4).place(grid)
    corners = np.random.default_rng(2).integers(0, 14, (3000, 3), np.int32)

    @ti.kernel
    def scatter_then_gather(corners: ti.types.ndarray(ti.math.ivec3, 1)) -> ti.i32:
        for p in corners:
            for hop in ti.static(ti.grouped(ti.ndrange(3, 3, 3))):
                grid[corners[p] + hop] += ti.Vector([1, hop[0]])
        total = 0
        for p in corners:
            for hop in ti.static(ti.grouped(ti.ndrange(3, 3, 3))):
                total += grid[corners[p] + hop][1]
        return total

    expected = np.zeros((32, 32, 32, 2), np.int32)
    for hop in np.ndindex(3, 3, 3):
        np.add.at(expected, tuple((corners + hop).T), (1, hop[0]))
    for _ in range(2):
        assert scatter_then_gather(corners) == expected.prod(axis=-1).sum()
        np.testing.assert_array_equal(grid.to_numpy(), expected)
        assert count(blocks) == 4**3
        blocks.deactivate_all()
        assert count(grid) == 0


def test_each_axis_is_guarded(runtime):
    x = ti.field(ti.i32)
    blocks = ti.root.pointer(ti.ij, 2)
    blocks.dense(ti.ij, 3).place(x)
    x[1, 0] = 5

    @ti.kernel
    def stray(i: ti.i32, j: ti.i32) -> ti.i32:
        x[i, j] = 9
        ti.activate(blocks, [i, j])
        ti.deactivate(blocks, [i, j])
        return x[i, j] + ti.is_active(blocks, [i, j])

    with pytest.warns(RuntimeWarning, match="out of range"):
        assert [stray(*index) for index in [(0, 6), (-1, 0), (2**31 - 1, 0), (0, -(2**31))]] == [0] * 4
    assert count(x) == 9 and x.to_numpy().sum() == 5


def test_debug_mode_checks_the_index_of_a_node(fresh):
    fresh(debug=True)
    blocks = ti.root.pointer(ti.i, 4)
    blocks.place(ti.field(ti.i32))

    @ti.kernel
    def activate(i: ti.i32):
        ti.activate(blocks, [i])

    with pytest.raises(ti.TaichiAssertionError, match="index 4 is out of bounds"):
        activate(4)


def test_a_deactivated_block_comes_back_zeroed_and_a_bitmasked_cell_keeps_its_value(runtime):
    x, y = ti.field(ti.i32), ti.field(ti.i32)
    blocks, flags = ti.root.pointer(ti.i, 4), ti.root.bitmasked(ti.i, 4)
    blocks.pointer(ti.i, 2).dense(ti.i, 2).place(x)
    flags.place(y)

    @ti.kernel
    def recycle() -> ti.i32:
        x[1], y[1] = 5, 6
        ti.deactivate(blocks, [0])
        ti.deactivate(flags, [1])
        x[8] = 1
        return x[1] + 10 * x[9] + 100 * y[1] + 1000 * ti.is_active(flags, [1])

    assert recycle() == 600
    assert (count(x), count(y)) == (2, 0)


def test_no_activate_drops_writes_to_inactive_blocks(runtime):
    x = ti.field(ti.i32)
    blocks = ti.root.pointer(ti.i, 8)
    blocks.dense(ti.i, 4).place(x)
    x[5] = 0

    @ti.kernel
    def paint():
        ti.no_activate(blocks)
        for i in range(32):
            x[i] += 1

    paint()
    assert x.to_numpy().tolist() == [0] * 4 + [1] * 4 + [0] * 24 and x[20] == 0


def test_a_loop_visits_the_blocks_that_were_active_when_it_began(runtime):
    x = ti.field(ti.i32)
    ti.root.pointer(ti.i, 8).dense(ti.i, 8).place(x)
    x[0] = 0

    @ti.kernel
    def grow():
        for i in x:
            x[i + 8] += 1

    for blocks in (2, 3):
        grow()
        assert count(x) == 8 * blocks


def test_serial_and_nested_loops_over_a_sparse_field(fresh):
    x, sums = ti.field(ti.i32), ti.field(ti.i32, 3)
    ti.root.pointer(ti.i, 8).bitmasked(ti.i, 8).place(x)
    x[3], x[20], x[41] = 1, 2, 4

    @ti.kernel
    def first_above(least: ti.i32) -> ti.i32:
        for k in sums:
            for i in x:
                sums[k] += k * x[i]
        found = -1
        ti.loop_config(serialize=True)
        for i in x:
            if found < 0 and x[i] > least:
                found = i
        return found

    assert first_above(1) == 20 and sums.to_numpy().tolist() == [0, 7, 14]


def test_a_run_time_index_picks_an_entry_of_a_sparse_vector(runtime):
    v = ti.Vector.field(3, ti.f32)
    ti.root.pointer(ti.i, 4).dense(ti.i, 4).place(v)

    @ti.kernel
    def mark():
        for i in range(4, 12):
            v[i][i % 3] += i

    mark()
    expected = np.zeros((16, 3))
    expected[range(4, 12), np.arange(4, 12) % 3] = range(4, 12)
    np.testing.assert_array_equal(v.to_numpy(), expected)


def test_a_real_func_activates_what_it_is_given_by_reference(fresh):
    x = ti.field(ti.i32)
    ti.root.pointer(ti.i, 4).dense(ti.i, 4).place(x)

    @ti.real_func
    def bump(value: ti.ref(ti.i32)):
        value += 3

    @ti.kernel
    def run():
        bump(x[9])

    run()
    assert (x[9], x[1], count(x)) == (3, 0, 4)


def test_lists_of_structs(runtime):
    items = ti.Struct.field({"id": ti.u8, "at": ti.types.vector(2, ti.f64)})
    lists = ti.root.dense(ti.i, 5).dynamic(ti.j, 5000, chunk_size=3)
    lists.place(items)
    item = ti.types.struct(id=ti.u8, at=ti.types.vector(2, ti.f64))

    @ti.kernel
    def sort_into_lists() -> ti.i32:
        for n in range(9000):
            items[n % 3].append(item(n % 3, [n, -n]))
        items[1].deactivate()
        return items[0].length() + items[1].length()

    assert sort_into_lists() == 3000
    found = items.to_numpy()
    assert sorted(found["at"][2, :3000, 0]) == list(range(2, 9000, 3)) and (found["id"][2, :3000] == 2).all()
    assert not found["at"][1].any() and count(items) == 6000


def test_a_full_list_raises_at_the_append_and_keeps_its_entries(runtime):
    x = ti.field(ti.i32)
    ti.root.dynamic(ti.i, 1000, chunk_size=16).place(x)

    @ti.kernel
    def push(many: ti.i32):
        for n in range(many):
            x.append(n + 1)

    with pytest.raises(ti.TaichiRuntimeError, match=r"(?s)x.append\(n \+ 1\).*full"):
        push(50_000)
    assert count(x) == len(set(x.to_numpy().tolist()) - {0}) == 1000
    x.parent().deactivate_all()
    push(3)
    assert x.to_numpy()[:4].tolist() == [1, 2, 3, 0]


def test_a_write_far_down_a_list_activates_the_entries_before_it(runtime):
    x = ti.field(ti.i32)
    ti.root.dynamic(ti.i, 100, chunk_size=8).place(x)
    x[70] = 5
    assert ti.sparse.usage(x) == 0.71

    @ti.kernel
    def bump():
        for i in x:
            x[i] += 1

    bump()
    assert x.to_numpy().tolist() == [1] * 70 + [6] + [0] * 29


def test_python_scope_activates_single_elements_only(fresh):
    v = ti.Vector.field(2, ti.f32)
    blocks = ti.root.pointer(ti.j, 3)
    blocks.dense(ti.ij, 2).place(v)
    assert v[1, 5][0] == 0 and count(v) == 0
    v[0, 2][1] = 4
    assert v[0, 2].to_list() == [0, 4]
    active = np.zeros((2, 6, 2))
    active[:, 2:4] = 1
    v.from_numpy(np.arange(24).reshape(2, 6, 2))
    np.testing.assert_array_equal(v.to_numpy(), active * np.arange(24).reshape(2, 6, 2))
    v.fill([7, 8])
    np.testing.assert_array_equal(v.to_numpy(), active * [7, 8])
    ti.deactivate_all_snodes()
    assert count(v) == 0 and v[0, 2][1] == 0


def test_deactivate_all_spares_the_nodes_above_and_beside(fresh):
    x, y = ti.field(ti.i32), ti.field(ti.i32)
    top = ti.root.pointer(ti.i, 4)
    inner = top.pointer(ti.i, 4)
    inner.place(x)
    top.bitmasked(ti.i, 4).place(y)
    x[5], y[9] = 1, 2
    inner.deactivate_all()
    assert (count(top), count(x), count(y)) == (2, 0, 1)


def test_grid_and_usage(fresh):
    grid = ti.sparse.grid({"mass": ti.f32, "speed": ti.math.vec3}, (4, 5, 10))
    grid[1, 2, 3].mass = 2
    grid[0, 0, 9].speed = [1, 2, 3]
    assert ti.sparse.usage(grid) == 2 / 200
    with pytest.raises(ValueError, match="2 or 3 axes"):
        ti.sparse.grid({"mass": ti.f32}, (4,))


def test_a_destroyed_tree_raises(fresh):
    builder, x = ti.FieldsBuilder(), ti.field(ti.i32)
    builder.pointer(ti.i, 4).place(x)
    tree = builder.finalize()
    x[1] = 1
    tree.destroy()
    with pytest.raises(ti.TaichiRuntimeError, match="destroyed"):
        x[1]


def test_gradients_flow_through_the_active_cells(runtime):
    x, loss = ti.field(ti.f32), ti.field(ti.f32, (), needs_grad=True)
    ti.root.pointer(ti.i, 8).dense(ti.i, 8).place(x, x.grad)
    x[9], x[50] = 3, -1

    @ti.kernel
    def square():
        for i in x:
            loss[None] += x[i] ** 2

    with ti.ad.Tape(loss):
        square()
    np.testing.assert_array_equal(x.grad.to_numpy(), 2 * x.to_numpy())
    assert loss[None] == 10


@pytest.mark.parametrize("kind", ["pointer", "bitmasked", "dynamic"])
@pytest.mark.parametrize("element", [ti.i32, ti.math.ivec2, ti.types.struct(a=ti.i32)], ids=str)
def test_copy_from_activates_every_cell(fresh, kind, element):
    source, target = ti.field(element, (2, 3, 4)), ti.field(element)
    getattr(ti.root.pointer(ti.i, 2), kind)(ti.j, 3).dense(ti.k, 4).place(target)
    source.fill(7)
    with pytest.raises((ValueError, TypeError)):
        target.copy_from(ti.field(ti.math.vec3, source.shape))
    assert ti.sparse.usage(target) == 0
    target.copy_from(source)
    np.testing.assert_equal(target.to_numpy(), source.to_numpy())


@pytest.mark.parametrize("rows", [8, 512])
def test_to_numpy_of_a_sparse_field_at_any_size(fresh, rows):
    x = ti.Vector.field(2, ti.i32)
    ti.root.pointer(ti.ij, (rows // 4, 128)).bitmasked(ti.ij, 4).place(x, offset=(-2, 3))

    @ti.kernel
    def mark():
        for i in range(rows):
            x[i - 2, 7 + i % 50] = [i, -1]

    mark()
    wanted = np.zeros((rows, 512, 2), np.int32)
    for i in range(rows):
        wanted[i, 4 + i % 50] = i, -1
    np.testing.assert_array_equal(x.to_numpy(), wanted)
