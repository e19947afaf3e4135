"""The C call path: which calls it serves, and that it does with each just what Go's launch context would."""

import array
import builtins
import dataclasses

import numpy as np
import pytest

import taichi_go as ti
from taichi_go import _errors, _native, _schema
from taichi_go._launch import kernel as general
from taichi_go._launch import routes

pytestmark = pytest.mark.usefixtures("fresh")
Array = ti.types.ndarray()


@ti.kernel
def mix(target: Array, source: Array, amount: ti.u8):
    for i, j in target:
        target[i, j] += source[0, 0] + amount


def random_view(dice, memory):
    """Return a view of two axes, which may be packed, strided, reversed, broadcast, misaligned or read-only."""
    shape = dice.choice([0, 1, 1, 2, 4, 4, 5, 6, 9, 9], 2)
    row = shape[1] if dice.random() < 0.4 else dice.choice([0, 1, 4, 12, -12])
    strides = (4 * row, 4 * dice.choice([1, 1, 1, 1, 2, -1, 12]))
    view = np.ndarray(shape, np.float32, memory, 1024 + 96 * dice.integers(8) + (dice.random() < 0.03), strides)
    view.flags.writeable = dice.random() > 0.1
    return view


def test_a_route_admits_only_what_go_accepts_with_the_same_variant_and_slots():
    dice, memory = np.random.default_rng(0), np.zeros(4096, np.uint8)
    executable = mix.compile(np.zeros((1, 1), np.float32), np.zeros((1, 1), np.float32), 0)._instance
    (executable,) = (built.executable for built in executable._built.values())
    calls, known = [], []
    for _ in range(1000):
        given = random_view(dice, memory), random_view(dice, memory), int(dice.choice([0, 0, 255, 255, 7, 256]))
        try:
            arguments = mix._take_apart(given, {})
            launch = general._check(mix._instance_for(arguments), arguments, wants_route=True)
        except (TypeError, ValueError):
            calls.append((given, None))
            continue
        calls.append((given, (launch["variant"], launch["slots"])))
        known.append((routes.make_route(executable, launch, arguments.patterns, given, None), launch["variant"]))
    admitted = 0
    for route, variant in known:
        for given, verdict in calls:
            if (slots := route.slots_for(*given)) is not None:
                admitted += 1
                assert verdict == (variant, slots), [(each.shape, each.strides) for each in given[:2]]
    assert admitted > 2 * len(known) > 1000


def test_huge_arrays_have_a_route_of_their_own():
    @ti.kernel
    def last(values: Array) -> ti.i32:
        return values[values.shape[0] - 1]

    huge = np.zeros(1 << 28, np.uint8)
    huge[-1] = 7
    assert [last(each) for each in (huge[1:], huge, huge[-5:], huge)] == [7] * 4
    assert len(last.compile(huge)._instance._built) == 2


@dataclasses.dataclass
class Settings:
    gain: int


Pair = ti.types.struct(scale=ti.f32, shift=ti.math.ivec2)
Nested = ti.types.struct(pair=Pair, flag=ti.u1)
Pack = ti.types.argpack(values=Array, pair=Pair)


def filled(container, n):
    container.fill(n)
    return container


@pytest.mark.parametrize(
    ("annotation", "read", "make"),
    [
        (Array, lambda a: a[1], lambda n: np.full(4 * n, n)[::-2]),
        (Array, lambda a: a[1, 0], lambda n: np.full((9, 5 + n), n)[1:, 1:].T),
        (Array, lambda a: a[1], lambda n: array.array("i", [n] * 3)),
        (Array, lambda a: a[1], lambda n: np.ma.array([n] * 3)),
        (ti.types.ndarray(needs_grad=False), lambda a: a[1], lambda n: filled(ti.ndarray(ti.f32, 2, True), n)),
        (Pair, lambda a: a.scale + a.shift[1], lambda n: Pair(n - 1, [0, 1])),
        (Pair, lambda a: a.scale + a.shift[1], lambda n: ti.Struct(shift=[0, n], scale=0)),
        (Nested, lambda a: a.pair.shift[0] * a.flag, lambda n: Nested(Pair(0, [n, 0]), True)),
        (Pack, lambda a: a.values[0] * a.pair.scale, lambda n: Pack(np.ones(n), Pair(n))),
        (Pack, lambda a: a.values.shape[0] + a.pair.scale, lambda n: Pack(np.ones(n)[:0], Pair(n))),
        (ti.f16, lambda a: a, lambda n: n - 1e-5),
        (ti.u1, lambda a: 2 + a, lambda n: np.int32(n) > 2),
    ],
)
def test_the_second_call_of_a_kind_is_served_in_c(annotation, read, make):
    @ti.kernel
    def probe(argument: annotation) -> ti.i32:
        return ti.i32(read(argument))

    assert probe(make(2)) == 2
    probe._launch = None
    assert probe(make(3)) == 3


@pytest.mark.parametrize("make", [list, tuple, ti.Vector, lambda items: {0: items[0]}, lambda items: [Settings(1)]])
def test_an_equal_template_is_served_in_c(make):
    @ti.kernel
    def size(value: ti.template()) -> ti.i32:
        return ti.static(len(value))

    assert size(make([1.5])) == 1
    size._launch = None
    assert size(make([1.5])) == 1


def test_a_call_in_place_is_served_in_c_but_not_mistaken_for_others():
    @ti.kernel
    def running_sum(source: Array, target: Array):
        for i in range(1, 300):
            target[i] += source[i - 1]

    first, second = np.ones(300, np.int32), np.ones(300, np.int32)
    running_sum(first, first)
    running_sum._launch = None
    running_sum(second, second)
    assert first.tolist() == second.tolist() == list(range(1, 301))
    with pytest.raises(TypeError, match="not callable"):
        running_sum(first, second)


def test_a_struct_with_other_members_leaves_the_route():
    @ti.kernel
    def scale_of(pair: Pair) -> ti.f32:
        return pair.scale

    assert scale_of(ti.Struct(scale=2, shift=[0, 0])) == 2
    for wrong in ({"scale": 2}, {"scale": 2, "shove": [0, 0]}, {"scale": 2, "shift": [0, 0], "more": 1}):
        with pytest.raises(ti.TaichiRuntimeTypeError, match="members"):
            scale_of(ti.Struct(wrong))


def test_an_array_that_warns_when_written_is_refused_on_both_paths():
    source, row = np.zeros((1, 1), np.float32), np.zeros(3, np.float32)
    mix(np.lib.stride_tricks.as_strided(row, (2, 3), (0, 4)), source, 0)
    with pytest.raises(ValueError, match="read-only"):
        mix(np.broadcast_arrays(row, np.zeros((2, 3)))[0], source, 0)


def test_a_launch_context_is_served_in_c_and_sees_new_values(monkeypatch):
    target, source = np.zeros((2, 2), np.float32), np.ones((1, 1), np.float32)
    compiled = mix.compile(target, source, 0)
    context = compiled.make_launch_context()
    context.set_arg_ndarray(0, target), context.set_arg_ndarray(1, source), context.set_arg_int(2, 1)
    compiled(context)
    monkeypatch.setattr(context, "_finish", None)
    context.set_arg_int(2, 10)
    compiled(context)
    assert target.tolist() == [[13, 13]] * 2


def test_c_refuses_conditions_that_it_does_not_know():
    given = np.zeros((1, 1), np.float32), np.zeros((1, 1), np.float32), 0
    arguments = mix._take_apart(given, {})
    instance = mix._instance_for(arguments)
    launch = general._check(instance, arguments, wants_route=True)
    launch["route"]["arrays"][0]["new_rule"] = True
    with pytest.raises(TypeError):
        _native.Route(instance.executable(launch["variant"]), launch["route"], arguments.patterns, None)


@pytest.mark.parametrize("kind", _schema.ERROR_KINDS)
def test_each_kind_of_error_becomes_its_exception_with_its_site_and_notes(kind):
    site = {"file": __file__, "function": "f", "line": 3, "column": 7, "end_line": 3, "end_column": 12, "caller": None}
    error = _errors.from_record(
        {"kind": kind, "message": "Wrong.", "site": site, "notes": ("Mend it.",), "raised": None}
    )
    assert type(error) is (getattr(ti, kind, None) or getattr(builtins, kind))
    assert str(error).endswith("line 3, in f:\nimport array\n       ^^^^^\nWrong.\nMend it.")
