"""The fuzzer's own parts, without the compiler."""

import signal
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from . import campaign, harness
from .buffers import Arrays, Field, View
from .program import Launch, Program
from .reference import evaluate
from .scalars import F32, I32, TYPES, Arithmetic, Undefined
from .shrink import shrink


def kernel(body):
    return "@ti.kernel\ndef main():\n" + textwrap.indent(textwrap.dedent(body), "    ")


def program(body, shape=(600,), dtype=np.int32, fast_math=False, **layout):
    field = Field("x", shape, (0,) * len(shape), {"x": np.ones(shape, dtype)}, **layout)
    return Program((field,), kernel(body), (Launch(),), fast_math=fast_math)


def results(*arguments, **options):
    return evaluate(program(*arguments, **options)).results


@pytest.mark.parametrize("family", campaign.FAMILIES)
def test_a_seed_always_gives_the_same_program(family):
    first, again, other = (campaign.FAMILIES[family].generate(seed, False).script() for seed in (7, 7, 8))
    assert first == again != other


def test_one_run_of_each_program_goes_without_some_passes():
    for seed in range(20):
        environments = [each.environment for each in campaign.configurations(seed, program("pass"), "taichi_go")]
        assert sorted(environments, key=len) == [{}, {"TI_DISABLE_PASSES": f"random:{seed}"}]


def test_a_carried_dependence_is_defined_up_to_512_iterations():
    running_sum = "for i in range(1, {}):\n    x[i] += x[i - 1]"
    assert results(running_sum.format(513))["x"][510:515].tolist() == [511, 512, 513, 1, 1]
    with pytest.raises(Undefined, match="race"):
        results(running_sum.format(514))


def test_colliding_atomics_are_defined_only_if_they_commute():
    assert results("for i in x:\n    x[0] += i")["x"][0] == 1 + 599 * 300
    with pytest.raises(Undefined, match="race"):
        results("for i in x:\n    x[0] += i\n    x[0] ^= 3")
    with pytest.raises(Undefined, match="rounding"):
        results("for i in x:\n    x[0] += 0.1", dtype=np.float32)


@pytest.mark.parametrize("layout, changed", [({}, [[1, 0]]), ({"layout": "blocked", "block": (2, 2)}, [])])
def test_only_contiguous_storage_lets_an_index_spill_into_the_next_row(layout, changed):
    result = results("x[0, 4] = 5 + x[4, 0]\nx[0 - 1, 0] = 9", (4, 4), **layout)["x"]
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


def test_fast_math_leaves_whole_quotients_and_nans_defined():
    def first(value):
        return results(f"x[0] = {value}", (2,), np.float32, fast_math=True)["x"][0]

    assert first("(x[1] * 147) / 49") == 3
    assert first("ti.floor(x[1] * 7 / 2)") == 3
    assert first("ti.max(ti.f32(nan), x[1])") == 1
    for left_open in ("x[1] / 3", "x[1] * 0.1"):
        with pytest.raises(Undefined):
            first(left_open)


def test_an_elementary_function_must_be_rounded_away_from_a_step():
    assert results("x[0] = ti.round(ti.sin(x[1]) * 61)", dtype=np.float32)["x"][0] == 51
    with pytest.raises(Undefined, match="not rounded"):
        results("x[0] = ti.sin(x[1])", dtype=np.float32)
    with pytest.raises(Undefined, match="near a step"):
        results("x[0] = ti.floor(ti.cos(x[1] - 1) * 2)", dtype=np.float32)


def test_a_conversion_out_of_range_equals_itself_and_nothing_else_is_known():
    wild = "ti.cast(ti.f32(1e30), ti.i32)"
    assert results(f"x[0] = {wild}\nx[0] = 5 if x[0] == {wild} else 0")["x"][0] == 5
    for use in (wild, f"{wild} & 0", f"5 if {wild} == 0 else 5"):
        with pytest.raises(Undefined, match="outside the range"):
            results(f"x[0] = {use}")


def test_only_a_serial_loop_has_an_answer_when_it_stops_half_way():
    loop = "for i in range(9):\n    x[0] += 6 // (3 - i)"
    stopped = results("ti.loop_config(serialize=True)\n" + loop)
    assert (stopped["error of call 0"], stopped["x"][0]) == ("ZeroDivisionError", 1 + 2 + 3 + 6)
    with pytest.raises(Undefined, match="stops half way"):
        results(loop)


def test_output_has_an_order_up_to_512_iterations():
    loop = "for i in range({}):\n    if i % 100 == 99 or i == 5:\n        print('#', i)"
    assert results(loop.format(200))["output of call 0"] == ["# 5", "# 99", "# 199"]
    assert "output of call 0" not in (long := results(loop.format(513)))
    assert len(long["sorted output of call 0"]) == 6


def test_the_reference_knows_which_cells_each_launch_writes():
    view = View("a", "memory", I32, (4,), (), (0,), (1,), is_argument=True)
    launches = Launch(), Launch(windows=(replace(view, start=9, shape=(3,), strides=(-2,)),))
    source = kernel("for I in ti.grouped(a):\n    if I[0] > 0:\n        a[I] = a[I]")
    expectation = evaluate(Program((Arrays({"memory": np.zeros(10, np.int32)}, [view]),), source, launches))
    assert expectation.written == {"memory": [1, 2, 3, 5, 7]}


@pytest.mark.parametrize("end, beyond", [("first", 2), ("last", 6)])
def test_putting_back_the_value_of_a_guarded_cell_crashes(end, beyond):
    script = Path(harness.__file__).read_text() + textwrap.dedent(f"""
        if sys.platform != "win32":
            import resource
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        cells = guarded(np.arange(9), [3, 5], {end!r})
        cells[3] = cells[5] = cells.sum()
        print(cells.tolist(), flush=True)
        cells[{beyond}] += 0
    """)
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert child.stdout.startswith("[0, 1, 2, 36, 4, 36, 6, 7, 8]\n")
    assert (
        child.returncode == 0xC0000005
        if sys.platform == "win32"
        else -child.returncode in (signal.SIGSEGV, signal.SIGBUS)
    )


def test_shrinking_keeps_only_what_the_failure_needs():
    def still_fails(candidate):
        try:
            return evaluate(candidate).results["x"].min() < 0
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
