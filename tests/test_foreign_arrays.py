"""Arrays of NumPy's subclasses, of DLPack and in launch contexts: a write reaches the caller's memory, or raises."""

import array
import ctypes

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")
needs_versions = pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="DLPack 1.0 came later")


@ti.kernel
def increment(values: ti.types.ndarray()):
    for i in values:
        values[i] += 1


@ti.kernel
def total(values: ti.types.ndarray()) -> ti.f32:
    result = 0.0
    for i in values:
        result += values[i]
    return result


def test_a_mask_that_is_ignored_is_pointed_out_at_the_callers_line():
    readings = np.ma.array([1, 500, 3], np.float32)
    assert total(readings.data) == total(readings) == total(readings) == 504
    readings[1] = np.ma.masked
    for use in (total, increment, ti.field(ti.f32, 3).from_numpy, ti.ndarray(ti.f32, 3).from_numpy):
        with pytest.warns(RuntimeWarning, match="mask") as caught:
            use(readings)
        assert caught[0].filename == __file__


class Producer:
    """Offers an array through DLPack alone."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


class Unversioned(Producer):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


class Copying(Producer):
    def __dlpack__(self, *, copy=None, **options):
        if copy is False:
            raise BufferError("only a copy can be exported")
        return self.values.__dlpack__(copy=True, **options)


class CopyingUnasked(Producer):
    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options | {"copy": True})


class CopyingUnversioned(Producer):
    def __dlpack__(self, stream=None):
        return self.values.copy().__dlpack__()


def test_kernel_writes_through_unversioned_dlpack():
    values = np.zeros(4, np.float32)
    increment(Unversioned(values[::-2])), increment(Unversioned(values[::-2]))
    assert values.tolist() == [0, 2, 0, 2]


@needs_versions
@pytest.mark.parametrize("producer", [Copying, CopyingUnasked, CopyingUnversioned])
def test_a_dlpack_copy_is_only_read(producer):
    values = np.ones(3, np.float32)
    assert total(producer(values)) == 3
    with pytest.raises(ValueError, match="`values`.*copy"):
        increment(producer(values))


@needs_versions
def test_a_producer_that_begins_to_copy_is_noticed():
    producer = Producer(np.ones(3, np.float32))
    increment(producer), increment(producer)
    producer.values = Copying(producer.values)
    with pytest.raises(ValueError, match="copy"):
        increment(producer)


@needs_versions
def test_read_only_dlpack_is_not_written():
    with pytest.raises(ValueError, match="read-only"):
        increment(Producer(np.frombuffer(bytes(4), np.float32)))


@needs_versions
def test_dlpack_export_marks_a_copy_as_one():
    def is_copied(source, **options):
        capsule = source.__dlpack__(max_version=(1, 0), **options)
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
        flags = ctypes.c_uint64.from_address(address + 24).value  # after the version, the context and the deleter
        return bool(flags & 2)

    dense, sparse = ti.field(ti.f32, 4), ti.field(ti.f32)
    ti.root.pointer(ti.i, 4).place(sparse)
    assert not is_copied(dense)
    assert is_copied(sparse)
    assert is_copied(dense, copy=True) and is_copied(ti.ndarray(ti.f32, 2), copy=True)
    assert not is_copied(dense, copy=False)


def context_of(values):
    compiled = increment.compile(values)
    context = compiled.make_launch_context()
    context.set_arg_ndarray(0, values)
    compiled(context)
    return lambda: compiled(context)


def test_a_launch_context_does_not_write_to_an_array_that_became_read_only():
    values = np.zeros(100, np.int32)
    launch = context_of(values)
    values.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        launch()
    values.flags.writeable = True
    launch()
    assert (values == 2).all()


def test_a_launch_context_follows_a_resized_array():
    values, numbers = np.zeros(1 << 22, np.int32), array.array("i", [0])
    launches = context_of(values), context_of(numbers)
    values.resize(8, refcheck=False)
    numbers.extend([1] * 5000)
    for launch in launches:
        launch()
    assert (values == 2).all() and set(numbers) == {2}


def test_a_launch_context_follows_a_replaced_gradient():
    @ti.kernel
    def seed(values: ti.types.ndarray()):
        values.grad[0] += 1

    values = ti.ndarray(ti.f32, 1, needs_grad=True)
    compiled = seed.compile(values)
    context = compiled.make_launch_context()
    context.set_arg_ndarray(0, values)
    for _ in range(2):
        values.grad = ti.ndarray(ti.f32, 1)
        compiled(context)
        assert values.grad[0] == 1
