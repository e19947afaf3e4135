"""Arrays, indices and launch contexts, from the kernel's side."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")


@pytest.mark.parametrize("view", [np.s_[::2, 1:], np.s_[::-1, ::-3], np.s_[:, :]])
def test_array_views_are_updated_in_place(view):
    @ti.kernel
    def double(a: ti.types.ndarray()):
        for i, j in a:
            a[i, j] *= 2

    actual = np.arange(40 * 50, dtype=np.float32).reshape(40, 50).T
    expected = actual.copy()
    double(actual[view])
    expected[view] *= 2
    np.testing.assert_array_equal(actual, expected)


def test_an_index_made_from_nan_or_infinity_harms_nothing():
    grid, neighbour = ti.field(ti.f32, shape=64), ti.field(ti.f32, shape=64)

    @ti.kernel
    def deposit(at: ti.types.ndarray()):
        for p in at:
            grid[int(at[p] * 64) + 1] += 1.0

    with pytest.warns(RuntimeWarning):
        deposit(np.array([0.5, np.nan, np.inf, -np.inf, 1e30, 7.0] * 100, np.float32))
    assert grid[33] == 100
    assert not neighbour.to_numpy().any()


def test_launch_context_can_be_filled_by_hand_and_reused():
    @ti.kernel
    def scale(n: ti.i32, factor: ti.f32) -> ti.f32:
        return n * factor

    compiled = scale.compile(0, 0.0)
    context = compiled.make_launch_context()
    context.set_arg_int(0, 6)
    context.set_arg_float(1, 0.5)
    assert compiled(context) == 3.0
    context.set_arg_int(0, 8)
    assert compiled(context) == 4.0
    with pytest.raises(ti.TaichiRuntimeTypeError):
        context.set_arg_float(0, 1.5)


def test_the_address_of_an_element_through_its_field_or_its_node():
    cells = ti.field(ti.i32, shape=(3, 4), offset=(-1, 5))

    @ti.kernel
    def distances() -> tuple[int, int]:
        first = ti.get_addr(cells.parent(), [0, 0])
        return ti.get_addr(cells.snode, [-1, 6]) - first, ti.get_addr(cells, [0, 5]) - first

    assert distances() == (4, 16)


def test_an_index_is_rescaled_between_levels():
    cells = ti.field(ti.f32)
    blocks = ti.root.dense(ti.ij, (2, 3))
    blocks.dense(ti.ij, (4, 2)).place(cells)

    @ti.kernel
    def there_and_back(i: int, j: int) -> tuple[ti.math.ivec2, ti.math.ivec2]:
        block = ti.rescale_index(cells, blocks, [i, j])
        return block, ti.rescale_index(blocks, cells, block)

    assert [index.to_list() for index in there_and_back(7, 5)] == [[1, 2], [4, 4]]
