import copy
import pickle

import numpy as np
import pytest

import taichi_go as ti

ELEMENTS = {(): ti.f32, (3,): ti.types.vector(3, ti.f32), (2, 3): ti.types.matrix(2, 3, ti.f32)}


def numbered(element_shape):
    array = ti.ndarray(ELEMENTS[element_shape], (5, 7))
    values = np.arange(array.to_numpy().size, dtype=np.float32).reshape((5, 7) + element_shape)
    array.from_numpy(values)
    return array, values


@pytest.mark.parametrize("element_shape", ELEMENTS)
def test_python_and_kernels_share_the_elements(runtime, element_shape):
    @ti.kernel
    def shift(array: ti.types.ndarray(ndim=2)):
        for i, j in array:
            array[i, j] = 2 * array[i, j] + i

    array, values = numbered(element_shape)
    assert (array.shape, array.element_shape, array.dtype) == ((5, 7), element_shape, ti.f32)
    assert array.element_type.shape() == list(element_shape) and array.element_type == ELEMENTS[element_shape]
    array[1, 2] = values[1, 2] = -values[1, 2]
    shift(array)
    expected = (2 * values.T + np.arange(5)).T
    np.testing.assert_array_equal(array.to_numpy(), expected)
    np.testing.assert_array_equal(array[4, 6], expected[4, 6])


@pytest.mark.parametrize("element_shape", ELEMENTS)
def test_copies_are_independent_and_views_are_not(fresh, element_shape):
    array, values = numbered(element_shape)
    copies = [copy.deepcopy(array), pickle.loads(pickle.dumps(array)), array.to_numpy()]
    views = [np.asarray(array), np.from_dlpack(array), array.to_numpy(copy=False)]
    array.fill(3)
    del array
    assert all(np.array_equal(each, values) for each in copies) and all((each == 3).all() for each in views)


def test_elements_are_live_and_gradients_are_separate(fresh):
    array = ti.ndarray(ELEMENTS[(3,)], (), needs_grad=True)
    array[None].y = 2
    array.grad[()] = [4, 5, 6]
    twin = copy.deepcopy(array)
    assert (twin[None].to_list(), twin.grad[None].to_list()) == ([0, 2, 0], [4, 5, 6])


@pytest.mark.parametrize("shape", [0, 1.5, (2, -1), 2**31, None])
def test_bad_shapes(fresh, shape):
    with pytest.raises(ti.TaichiRuntimeError, match="shape"):
        ti.ndarray(ti.f32, shape)


def test_bad_uses(fresh):
    array = ti.ndarray(ti.i32, (2, 2))
    with pytest.raises(ti.TaichiIndexError):
        array[0]
    with pytest.warns(RuntimeWarning):
        array[-1, 0] = 1
    with pytest.raises(ValueError, match="shape"):
        array.copy_from(ti.ndarray(ti.i32, 4))
    with pytest.raises(MemoryError):
        ti.ndarray(ti.f64, (2**30, 2**30))
    assert not array.to_numpy().any()


def test_an_annotation_can_be_matched_by_hand(fresh):
    found = ti.ndarray(ELEMENTS[(3,)], (2, 2)).get_type()
    ti.types.ndarray(ti.types.vector(), ndim=2).check_matched(found, "points")
    for wanted in (ti.types.ndarray(ti.f32), ti.types.ndarray(ndim=1), ti.types.ndarray(ti.types.vector(2))):
        with pytest.raises(ValueError, match="points"):
            wanted.check_matched(found, "points")
