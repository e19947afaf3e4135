"""However an index, a condition or an update is spelt, its loop gets the plan and the results of the plain one."""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pytest

import taichi_go as ti

N = 256


class Plan(NamedTuple):
    schedule: str  # threads and lanes
    accesses: list[tuple[str, str]]  # the operation and the form of each
    stride: int  # of the cells, from lane to lane
    diverges: bool


def plan_of(kernel, *arguments):
    """The plan of a kernel's parallel loop, in the version that runs when the tests in front of it pass."""
    compiled = kernel.compile(*arguments)
    loop = re.search(r"^( +)%\d+ = for \[parallel.*?^\1\}", compiled._show("lowered_ir"), re.MULTILINE | re.DOTALL)[0]
    return Plan(
        schedule=re.search(r"^loop.*?: (.*)", compiled.explain())[1],
        accesses=sorted(re.findall(r"\b(read|write|modify\.\w+) \[.*?(?:form=(\w+).*)?\]", loop)),
        stride=int(re.findall(r"stride=(\d+)", loop)[-1]),
        diverges="+divergent" in loop,
    )


def assert_same_vector_plan(twin, plain, stride=1):
    assert re.fullmatch(r"all threads, \d+ lanes", plain.schedule)
    assert {form for _, form in plain.accesses} == {"even"}
    assert (plain.stride, plain.diverges) == (stride, False)
    assert twin == plain


def whole_numbers(*shape):
    return np.random.default_rng(0).integers(0, 100, shape).astype(np.float32)


def filled(*shape):
    field, values = ti.field(ti.f32, shape=shape), whole_numbers(*shape)
    field.from_numpy(values)
    return field, values


@ti.pyfunc
def equal_remainder(i, j, p):
    return (i + j) % 2 == p


@ti.pyfunc
def other_remainder(i, j, p):
    return (i + j) % 2 != p


@ti.pyfunc
def odd_sum(i, j, p):
    return (i + j + p) & 1


@ti.pyfunc
def odd_xor(i, j, p):
    return (i ^ j) & 1


@ti.kernel
def sweep_under_if(x: ti.template(), chosen: ti.template(), p: ti.i32):
    for i, j in ti.ndrange((1, N - 1), (1, N - 1)):
        if chosen(i, j, p):
            x[i, j] += x[i - 1, j] + x[i, j + 1]


@ti.kernel
def sweep_after_continue(x: ti.template(), skipped: ti.template(), p: ti.i32):
    for i, j in ti.ndrange((1, N - 1), (1, N - 1)):
        if skipped(i, j, p):
            continue
        x[i, j] += x[i - 1, j] + x[i, j + 1]


@pytest.mark.parametrize("sweep", [sweep_under_if, sweep_after_continue], ids=["if", "continue"])
@pytest.mark.parametrize("condition", [equal_remainder, other_remainder, odd_sum, odd_xor])
def test_one_colour_of_a_chequerboard(fresh, sweep, condition):
    fresh(cpu_max_num_threads=1)
    x, want = filled(N, N)
    assert_same_vector_plan(plan_of(sweep, x, condition, 0), plan_of(sweep_under_if, x, equal_remainder, 0), stride=2)
    for p in (0, 1, 2, -1):  # The last two name no colour, so all cells may be swept, and their order shows.
        sweep(x, condition, p)
        for i, j in itertools.product(range(1, N - 1), repeat=2):
            if bool(condition(i, j, p)) == (sweep is sweep_under_if):
                want[i, j] += want[i - 1, j] + want[i, j + 1]
        np.testing.assert_array_equal(x.to_numpy(), want)


@ti.kernel
def add_neighbours(y: ti.template(), x: ti.template()):
    for i, j in ti.ndrange((1, N - 1), (1, N - 1)):
        y[i, j] += x[i - 1, j] + x[i, j + 1]


@ti.kernel
def add_flat_neighbours(y: ti.template(), x: ti.template(), given: ti.i32, constant: ti.template()):
    n = N if ti.static(constant) else given
    for i, j in ti.ndrange((1, n - 1), (1, n - 1)):
        y[i * n + j] += x[(i - 1) * n + j] + x[i * n + j + 1]


@pytest.mark.parametrize("constant", [True, False], ids=["constant", "argument"])
def test_rows_flattened_by_hand(fresh, constant):
    (y, _), (x, _), (flat_y, _), (flat_x, _) = filled(N, N), filled(N, N), filled(N * N), filled(N * N)
    assert_same_vector_plan(plan_of(add_flat_neighbours, flat_y, flat_x, N, constant), plan_of(add_neighbours, y, x))
    add_neighbours(y, x)
    add_flat_neighbours(flat_y, flat_x, N, constant)
    np.testing.assert_array_equal(flat_y.to_numpy(), y.to_numpy().ravel())


@ti.func
def by_bits(k, n):
    return k >> 8, k & 255


@ti.func
def by_division(k, n):
    return k // n, k % n


@ti.kernel
def count_up(x: ti.template()):
    for k in range(N * N):
        x[k] += k


@ti.kernel
def count_up_in_rows(x: ti.template(), split: ti.template()):
    for k in range(N * N):
        i, j = split(k, N)
        x[i, j] += k


@pytest.mark.parametrize("split", [by_bits, by_division])
def test_an_index_taken_apart(fresh, split):
    (x, start), (flat, _) = filled(N, N), filled(N * N)
    assert_same_vector_plan(plan_of(count_up_in_rows, x, split), plan_of(count_up, flat))
    count_up_in_rows(x, split)
    np.testing.assert_array_equal(x.to_numpy(), start + np.arange(N * N).reshape(N, N))


def test_an_index_taken_apart_by_the_width_of_an_array(fresh):
    @ti.kernel
    def plain(x: ti.types.ndarray()):
        for k in range(x.shape[0]):
            x[k] += k

    @ti.kernel
    def twin(x: ti.types.ndarray()):
        n = x.shape[1]
        for k in range(x.shape[0] * n):
            x[k // n, k % n] += k

    x = whole_numbers(N, 37)
    want = x + np.arange(x.size).reshape(x.shape)
    assert_same_vector_plan(plan_of(twin, x), plan_of(plain, x.ravel()))
    twin(x)
    np.testing.assert_array_equal(x, want)


@ti.pyfunc
def fixed_sides(t):
    return 1, 0


@ti.pyfunc
def one_minus(t):
    return 1 - t, t


@ti.pyfunc
def flipped(t):
    return t ^ 1, t


@ti.pyfunc
def ring_of_two(t):
    return (t + 1) % 2, t % 2


@ti.pyfunc
def ring_of_three(t):
    return (t + 1) % 3, t % 3


@ti.kernel
def advance(f: ti.template(), sides: ti.template(), t: ti.i32):
    for i in range(1, N - 1):
        new, old = sides(t)
        f[new, i] = f[old, i - 1] + f[old, i + 1]


@pytest.mark.parametrize(("sides", "steps"), [(one_minus, 2), (flipped, 2), (ring_of_two, 5), (ring_of_three, 5)])
def test_the_other_side_of_a_double_buffer(fresh, sides, steps):
    f, want = filled(3, N)
    assert_same_vector_plan(plan_of(advance, f, sides, 0), plan_of(advance, f, fixed_sides, 0))
    for t in range(steps):
        advance(f, sides, t)
        new, old = sides(t)
        want[new, 1:-1] = want[old, :-2] + want[old, 2:]
    np.testing.assert_array_equal(f.to_numpy(), want)


@ti.func
def assign_difference(a: ti.template(), i, v):
    a[i] = a[i] - v


@ti.func
def subtract(a: ti.template(), i, v):
    a[i] -= v


@ti.func
def add_negative(a: ti.template(), i, v):
    a[i] += -v


@ti.kernel
def take_first(a: ti.template(), x: ti.template(), update: ti.template()):
    for i in a:
        update(a, i, x[0, i])


@ti.kernel
def take_rows(a: ti.template(), x: ti.template(), update: ti.template()):
    for i in a:
        for j in range(N):
            update(a, i, x[i, j])


@pytest.mark.parametrize("update", [subtract, add_negative])
def test_a_subtraction(fresh, update):
    (a, start), (x, values) = filled(N), filled(N, N)
    assert_same_vector_plan(plan_of(take_first, a, x, update), plan_of(take_first, a, x, assign_difference))
    assert plan_of(take_rows, a, x, update) == plan_of(take_rows, a, x, assign_difference)
    take_first(a, x, update)
    take_rows(a, x, update)
    np.testing.assert_array_equal(a.to_numpy(), start - values[0] - values.sum(axis=1))
