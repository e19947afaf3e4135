"""check_nan=True stops at the line that first makes or reads a NaN, and at no other."""

import re

import numpy as np
import pytest

import taichi_go as ti


@pytest.fixture(autouse=True)
def checked(runtime):
    runtime(check_nan=True)


def complaint(kernel, *arguments):
    with pytest.raises(FloatingPointError) as caught:
        kernel(*arguments)
    return str(caught.value)


def test_the_line_that_made_the_first_nan_with_its_operand_and_iteration():
    speed = ti.field(ti.f32, shape=5000)

    @ti.kernel
    def step():
        for i in speed:
            energy = -1.0 if i == 4321 else 1.0
            root = ti.sqrt(energy)
            speed[i] = 2 * root

    text = complaint(step)
    assert "root = ti.sqrt(energy)" in text and text.endswith("This made a NaN from sqrt(-1), where i = 4321.")


def test_a_nan_that_is_read_names_its_cell_and_the_indices_as_the_user_wrote_them():
    grid = ti.Vector.field(2, ti.f64, shape=(30, 40))

    @ti.kernel
    def total() -> ti.f64:
        result = ti.f64(0.0)
        for row in range(3, 30, 3):
            for I in ti.grouped(ti.ndrange(2, 40)):
                result += grid[row + I.x, I.y].norm()
        return result

    grid[2, 7].y = np.nan
    assert total() == 0
    grid[13, 7].y = np.nan
    assert "read a NaN from grid[13, 7], where row = 12, I = [1, 7]." in complaint(total)


def test_a_nan_that_only_decides_a_branch_or_loses_a_maximum_counts():
    @ti.func
    def clipped(x):
        return max(ti.log(x), 0)

    @ti.kernel
    def choose(x: float, y: float) -> float:
        return 1.0 if ti.acos(x) > 1 else clipped(y)

    assert "acos(2)" in complaint(choose, 2, 1)
    assert "log(-3)" in complaint(choose, 1, -3) and "clipped(y)" in complaint(choose, 1, -3)
    assert "The argument y is a NaN" in complaint(choose, 0, np.nan)


def test_an_arm_that_a_select_throws_away_is_not_blamed():
    @ti.kernel
    def guarded(values: ti.types.ndarray(), limit: float):
        for i in values:
            root = ti.select(values[i] >= 0, ti.sqrt(values[i]), 0)
            values[i] = root + ti.log(limit - i)

    guarded(np.linspace(-1, 1, 100, dtype=np.float32), 200)
    assert "log(-0.5), where i = 3" in complaint(guarded, np.full(4, -1, np.float32), 2.5)


def test_constants_and_sums_of_infinities():
    @ti.kernel
    def folded() -> float:
        zero = 0.0
        return zero / zero

    @ti.kernel
    def total(values: ti.types.ndarray()) -> float:
        result = 0.0
        ti.loop_config(serialize=True)
        for i in values:
            result += values[i]
        return result

    assert "0 / 0" in complaint(folded)
    assert total(np.float32([1, np.inf])) == np.inf
    assert "result += values[i]" in complaint(total, np.float32([1, np.inf, -np.inf]))


def test_a_gradient_kernel_names_the_line_whose_derivative_is_a_nan():
    x = ti.Vector.field(2, ti.f32, shape=(5, 70), needs_grad=True)
    loss = ti.field(ti.f32, shape=(), needs_grad=True)

    @ti.kernel
    def lengths():
        for i in range(5):
            for j in range(70):
                loss[None] += ti.select(x[i, j].x > 3, ti.sqrt(x[i, j].x - 3), 0)
                loss[None] += x[i, j].norm()

    def differentiate():
        with ti.ad.Tape(loss):
            lengths()

    x.fill([0, 2])
    differentiate()
    assert (x.grad.to_numpy() == [0, 1]).all()
    x[3, 41] = [0, 0]
    text = complaint(differentiate)
    assert "x[i, j].norm()" in text and "The derivative of this made a NaN" in text and "i = 3, j = 41" in text


def test_the_decompositions_of_singular_matrices_make_none():
    @ti.kernel
    def decompose(m: ti.types.matrix(3, 3, float)) -> float:
        u, s, v = ti.svd(m)
        return (u @ s @ v.transpose() - m).norm() + ti.sym_eig(m)[0].sum()

    assert decompose(np.zeros((3, 3))) == 0
    assert decompose(np.ones((3, 3))) == pytest.approx(3, abs=1e-4)


def test_loops_keep_their_threads_and_lanes():
    @ti.kernel
    def product(a: ti.types.ndarray(), x: ti.types.ndarray(), y: ti.types.ndarray()):
        for i in x:
            x[i] = ti.sqrt(x[i]) / 3
        for i in y:
            total = 0.0
            for j in x:
                total += a[i, j] * x[j]
            y[i] = total

    def plan(**options):
        ti.init(**options)
        text = product.compile(np.ones((9, 9), np.float32), np.ones(9, np.float32), np.ones(9, np.float32)).explain()
        loops = re.split(r"(?m)^loop at ", text)[1:]
        return [("all threads," in loop, bool(re.search(r"\d lanes", loop))) for loop in loops]

    assert plan(check_nan=True) == plan() == [(True, True), (True, True)]
