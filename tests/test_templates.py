"""Which arguments share an instance, what an instance keeps alive, and kernels as methods."""

import collections
import copy
import dataclasses
import functools
import inspect
import types
import weakref

import numpy as np
import pytest

import taichi_go as ti
from taichi_go._launch.kernel import instance_count, library_kernel

pytestmark = pytest.mark.usefixtures("fresh")


@ti.kernel
def describe(value: ti.template()) -> ti.i32:
    return ti.static(sum(repr(value).encode()))


@ti.kernel
def increment(cells: ti.template()):
    for i in cells:
        cells[i] += 1


@ti.data_oriented
class Counter:
    def __init__(self):
        self.count = ti.field(ti.i32, shape=())

    @ti.kernel
    def add(self, amount: ti.i32 = 1) -> ti.i32:
        """Adds."""
        self.count[None] += amount
        return self.count[None]

    @property
    @ti.kernel
    def doubled(self) -> ti.i32:
        return 2 * self.count[None]

    @staticmethod
    @ti.kernel
    def square(x: ti.i32) -> ti.i32:
        return x * x


@dataclasses.dataclass(frozen=True)
class Settings:
    size: int


def test_values_share_an_instance_only_if_type_and_content_agree():
    def values():
        return [1, 1.0, True, 0.0, -0.0, float("nan"), "a" * 99, None, (1, (2.0,)), (1, (2,)), ti.f32, Settings(1)]

    for value in values() + values():
        assert describe(value) == sum(repr(value).encode())
    assert instance_count() == len(values())


def test_a_changed_list_dict_or_vector_gets_a_new_instance():
    for value in ([1, 2], {0: 1}, ti.Vector([1, 2])):
        before = describe(value)
        value[0] = 2
        assert describe(value) == before + 1


@dataclasses.dataclass(unsafe_hash=True)
class Hashed:
    gain: float


@dataclasses.dataclass
class Unhashed:
    gain: float


@dataclasses.dataclass(unsafe_hash=True, slots=True)
class Slotted:
    gain: float


class OnlyHash:
    def __init__(self, gain):
        self.gain = gain

    def __hash__(self):
        return hash(str(self.gain))


class WeakHash(OnlyHash):
    def __eq__(self, other):
        return self.gain == other.gain

    def __hash__(self):
        return 0


class OnlyEq(OnlyHash):
    def __eq__(self, other):
        return self.gain == other.gain


@pytest.mark.parametrize(
    "kind", [Hashed, Unhashed, Slotted, OnlyHash, WeakHash, OnlyEq, types.SimpleNamespace, ti.Struct]
)
def test_a_value_counts_as_it_is_at_present(kind):
    @ti.kernel
    def gain_of(settings: ti.template(), nested: ti.template()) -> ti.f32:
        return settings.gain + 100 * nested.size[0].gain

    outer, inner = kind(gain=1), kind(gain=1)
    nested = Settings((inner,))
    for outer.gain, inner.gain in [(1, 1), (2, 1), (2, 3), (-1, 3), (-2, 3), (1, 1)]:
        assert [gain_of(outer, nested), gain_of(outer, nested)] == [outer.gain + 100 * inner.gain] * 2
    assert instance_count() == 5


def test_equal_values_that_differ_inside_are_told_apart():
    for value in [Hashed(1), Hashed(1.0), Hashed(True), frozenset([1]), frozenset([1.0]), 0j, -0j, {1}, {2}] * 2:
        assert describe(value) == sum(repr(value).encode())


def test_containers_inside_a_value_count_too():
    for inner in ([1], {0: 1}, np.array([1]), collections.deque([1]), bytearray([1]), collections.OrderedDict({0: 1})):
        value = Unhashed(inner)
        for inner[0] in (1, 1, 2, 2):
            assert describe(value) == sum(repr(value).encode())


def test_a_value_may_hold_itself_and_holds_its_fields_weakly():
    @ti.kernel
    def first(state: ti.template()) -> ti.i32:
        return state.gain[0]

    state = Unhashed(ti.field(ti.i32, 1))
    state.owner = state
    assert [first(state), first(state), instance_count()] == [0, 0, 1]
    state.gain = ti.field(ti.i32, 1)
    state.gain[0] = 4
    assert [first(state), instance_count()] == [4, 1]


def test_a_plain_object_is_read_once():
    class Plain:
        step = 0

    plain = Plain()
    for plain.step in range(3):
        describe(plain)
    assert instance_count() == 1


@pytest.mark.parametrize("make", [list, lambda items: Hashed(Hashed(items[0]))], ids=["list", "dataclass"])
def test_a_tape_keeps_the_value_that_each_launch_had(make):
    x, loss = (ti.field(ti.f32, (), needs_grad=True) for _ in range(2))

    @ti.kernel
    def add(setting: ti.template()):
        if ti.static(make is list):
            loss[None] += setting[0] * x[None]
        else:
            loss[None] += setting.gain.gain * x[None]

    setting = make([0])
    with ti.ad.Tape(loss):
        for gain in (1, 10, 100):
            if make is list:
                setting[0] = gain
            else:
                setting.gain.gain = gain
            add(setting)
    assert x.grad[None] == 111


def test_arrays_are_refused():
    for value in (np.ones(3), ti.ndarray(ti.f32, 3), (1, np.ones(3))):
        with pytest.raises(ti.TaichiRuntimeTypeError, match="template"):
            describe(value)


@pytest.mark.filterwarnings("ignore:.*has been compiled")
def test_more_fields_than_routes():
    fields = [ti.field(ti.i32, shape=3) for _ in range(140)]
    for cells in fields * 2:
        increment(cells)
    assert all(cells.to_numpy().tolist() == [2, 2, 2] for cells in fields)
    assert instance_count() == len(fields)


def test_a_template_is_held_weakly_and_its_memory_goes_with_it():
    cells, counter = ti.field(ti.i32, shape=3), Counter()
    for _ in range(2):
        increment(cells)
        counter.add()
    memory = [weakref.ref(field.snode._tree._memory) for field in (cells, counter.count)]
    del cells, counter
    assert [block() for block in memory] == [None, None]
    assert instance_count() == 0


def test_a_captured_field_is_held_strongly():
    counter = Counter()
    counter.add()
    counter.count = None
    assert counter.add() == 2


def test_a_destroyed_field_is_refused_after_fast_calls():
    builder, cells = ti.FieldsBuilder(), ti.field(ti.i32)
    builder.dense(ti.i, 4).place(cells)
    tree = builder.finalize()
    compiled = increment.compile(cells)
    context = compiled.make_launch_context()
    increment(cells)
    increment(cells)
    tree.destroy()
    for launch in (lambda: increment(cells), lambda: compiled(context)):
        with pytest.raises(ti.TaichiRuntimeError):
            launch()


def test_a_method_finds_the_field_that_replaced_a_destroyed_one():
    counter = Counter()
    for _ in range(2):
        builder, counter.count = ti.FieldsBuilder(), ti.field(ti.i32)
        builder.place(counter.count)
        tree = builder.finalize()
        assert [counter.add(), counter.add()] == [1, 2]
        tree.destroy()


def test_kernels_compile_again_under_new_options(fresh):
    @ti.kernel
    def third() -> float:
        return 1 / 3

    assert third() == third() == float(np.float32(1 / 3))
    fresh(default_fp=ti.f64)
    assert third() == 1 / 3


def test_a_library_kernel_ignores_the_users_defaults(fresh):
    @library_kernel
    def third() -> float:
        assert False  # noqa: B011 - only debug mode would keep it
        return 1 / 3

    fresh(default_fp=ti.f64, debug=True)
    assert third() == float(np.float32(1 / 3))
    assert instance_count() == 0


def test_methods_bind_like_functions():
    class Child(Counter):
        pass

    first, second = Counter(), Child()
    bound = first.add
    assert [first.add(), second.add(10), bound(amount=2), Counter.add(first, 3), second.add()] == [1, 10, 3, 6, 11]
    assert (first.doubled, second.doubled, first.square(3), Counter.square(4)) == (12, 22, 9, 16)
    assert bound == first.add != second.add
    assert (bound.__name__, bound.__doc__, bound.__self__) == ("add", "Adds.", first)
    assert list(inspect.signature(bound).parameters) == ["amount"]
    assert functools.wraps(bound)(lambda: None).__name__ == "add"
    assert bound.grad.__self__ is first and copy.deepcopy(Counter.add) is Counter.add
    assert "define" in bound.compile(1).llvm_ir


def test_equal_objects_of_a_data_oriented_class_keep_their_own_fields():
    class AllEqual(Counter):
        def __eq__(self, other):
            return True

        def __hash__(self):
            return 0

    first, second = AllEqual(), AllEqual()
    assert [first.add(), second.add(), first.add()] == [1, 1, 2]


def test_a_method_needs_a_data_oriented_class():
    class Plain:
        @ti.kernel
        def run(self):
            pass

    with pytest.raises(ti.TaichiSyntaxError, match="Plain.*data_oriented"):
        Plain().run()


def test_a_kernel_cannot_call_a_kernel():
    @ti.kernel
    def inner():
        pass

    @ti.kernel
    def outer():
        inner()

    inner()
    with pytest.raises(ti.TaichiSyntaxError, match="inner"):
        outer()
