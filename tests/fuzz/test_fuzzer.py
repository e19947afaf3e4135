"""The fuzzer's own parts, without the compiler."""

import textwrap

import numpy as np
import pytest

from .buffers import Field
from .generator import generate
from .program import Program
from .reference import evaluate
from .scalars import F32, TYPES, Arithmetic, Undefined
from .shrink import shrink


def program(body, shape=(600,), dtype=np.int32, **layout):
    field = Field("x", shape, (0,) * len(shape), {"x": np.ones(shape, dtype)}, **layout)
    return Program((field,), "@ti.kernel\ndef main():\n" + textwrap.indent(textwrap.dedent(body), "    "), ((),))


def test_a_seed_always_gives_the_same_program():
    assert generate(7).script() == generate(7).script() != generate(8).script()


def test_a_carried_dependence_is_defined_up_to_512_iterations():
    running_sum = "for i in range(1, {}):\n    x[i] += x[i - 1]"
    assert evaluate(program(running_sum.format(513)))["x"][510:515].tolist() == [511, 512, 513, 1, 1]
    with pytest.raises(Undefined, match="race"):
        evaluate(program(running_sum.format(514)))


def test_colliding_atomics_are_defined_only_if_they_commute():
    assert evaluate(program("for i in x:\n    x[0] += i"))["x"][0] == 1 + 599 * 300
    with pytest.raises(Undefined, match="race"):
        evaluate(program("for i in x:\n    x[0] += i\n    x[0] ^= 3"))
    with pytest.raises(Undefined, match="rounding"):
        evaluate(program("for i in x:\n    x[0] += 0.1", dtype=np.float32))


@pytest.mark.parametrize("layout, changed", [({}, [[1, 0]]), ({"layout": "blocked", "block": (2, 2)}, [])])
def test_only_contiguous_storage_lets_an_index_spill_into_the_next_row(layout, changed):
    result = evaluate(program("x[0, 4] = 5 + x[4, 0]\nx[-1, 0] = 9", (4, 4), **layout))["x"]
    assert np.argwhere(result != 1).tolist() == changed
    assert result.sum() == 16 + 4 * len(changed)


@pytest.mark.parametrize("name", [name for name in TYPES if name != "u1"])
def test_arithmetic_matches_numpy(name):
    dtype, arithmetic, random = TYPES[name], Arithmetic(portable=False, fast_math=False), np.random.default_rng(0)
    functions = {"+": np.add, "-": np.subtract, "*": np.multiply, "min": np.minimum}
    if dtype.is_float:
        left, right = random.uniform(-300, 300, (2, 200)).astype(dtype.numpy)
        functions |= {"/": np.divide}
    else:
        left, right = random.integers(dtype.low, dtype.high, (2, 200), dtype.numpy) | 1
        functions |= {"//": np.floor_divide, "%": np.mod, "raw_mod": np.fmod}
    with np.errstate(over="ignore"):
        for symbol, function in functions.items():
            assert (
                list(map(arithmetic.binary(symbol, dtype), left.tolist(), right.tolist()))
                == function(left, right).tolist()
            )
    assert list(map(arithmetic.cast(dtype, F32), left.tolist())) == left.astype(np.float32).tolist()


def test_shrinking_keeps_only_what_the_failure_needs():
    def still_fails(candidate):
        try:
            return evaluate(candidate)["x"].min() < 0
        except Undefined:
            return False

    noisy = """
        for i in x:
            v = i * 3 + x[i]
            if i % 2 == 0 and v > 4:
                x[i] = ti.min(v, 9) + -i
            else:
                x[i] += 2
    """
    smallest = shrink(program(noisy, (20,)), still_fails, seconds=10)
    assert smallest.source.splitlines()[2:] == ["    for i in x:", "        x[i] = -i"]
