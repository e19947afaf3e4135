"""What the compiler differentiates. Each kernel is checked in both modes against finite differences."""

import math
import subprocess
import sys
import warnings

import numpy as np
import pytest
from systems import needs_address_limit

import taichi_go as ti

N = 19


def fields(shape=N, count=2, dtype=ti.f64):
    return [ti.field(dtype, shape=shape, needs_grad=True, needs_dual=True) for _ in range(count)]


def check_slopes(kernel, x, y, values=None, tolerance=1e-6, step=1e-6):
    """Compares the slope of a weighted sum of y, along a random direction of x."""
    random = np.random.default_rng(1)
    values = random.uniform(0.3, 1.7, x.to_numpy().shape) if values is None else values
    weights, direction = random.uniform(-1, 1, y.to_numpy().shape), random.uniform(-1, 1, values.shape)

    def run(offset):
        y.fill(0)
        x.from_numpy(values + offset * direction)
        kernel()
        return (weights * y.to_numpy()).sum()

    expected = pytest.approx((run(step) - run(-step)) / (2 * step), rel=tolerance, abs=tolerance)
    with ti.ad.FwdMode(loss=y, param=x, seed=direction):
        run(0)
    assert (weights * y.dual.to_numpy()).sum() == expected
    ti.ad.clear_all_gradients()
    y.grad.from_numpy(weights)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernel.grad()
    assert (direction * x.grad.to_numpy()).sum() == expected


def gradient(kernel, x, y, values):
    x.from_numpy(np.array(values, np.float64))
    kernel()
    y.grad.fill(1)
    kernel.grad()
    return x.grad.to_numpy().tolist()


@pytest.fixture
def f64(runtime):
    runtime(default_fp=ti.f64)


@pytest.fixture
def tuned_f64(fresh):
    fresh(default_fp=ti.f64)


def test_gradient_counts_every_pass_of_a_local_accumulation(runtime):
    dose, intake = fields(6, dtype=ti.f32)

    @ti.kernel
    def over_a_week():
        for person in range(6):
            daily = dose[person]
            running = 0.0
            for _day in range(7):
                running += daily
            intake[person] = running

    assert gradient(over_a_week, dose, intake, [0.5] * 6) == [7.0] * 6
    assert intake.to_numpy().tolist() == [3.5] * 6


def test_every_operation(f64):
    x, y = fields()

    @ti.kernel
    def mix():
        for i in x:
            a, b = x[i], x[(i + 1) % N]
            y[i] = ti.sin(a) * ti.cos(b) + ti.tan(a / 2) - ti.tanh(b) + ti.asin(a / 2) * ti.acos(b / 2)
            y[i] += ti.exp(a) / ti.log(b + 1) + ti.atan2(a, b) + a**b + a ** (i - 3) + ti.rsqrt(a) + abs(a - b)
            y[i] -= (5 * a) % b + ti.raw_mod(-5 * a, b) + ti.floor(a) + ti.min(a, b) * ti.max(a, 1) + ti.frexp(9 * a)[0]

    check_slopes(mix, x, y)


def test_jumps_out_of_nested_loops_and_functions(f64):
    x, y = fields()

    @ti.func
    def wander(v, limit):
        for outer in range(limit):
            steps = 0
            while True:
                steps += 1
                v = ti.sin(v) + 0.3 * outer
                if steps % 3 == 1:
                    continue
                if v > 2.2:
                    return v * v
                if steps > outer:
                    break
                v *= 1.1
        return v

    @ti.kernel
    def walk():
        for i in x:
            if i == 4:
                continue
            y[i] = wander(x[i], i)

    check_slopes(walk, x, y)


def test_a_loop_far_longer_than_any_fixed_stack(f64):
    x, y = fields()

    @ti.kernel
    def swing():
        for i in x:
            angle, speed = x[i], 0.0
            for _ in range(2000 * i):
                speed -= 1e-4 * ti.sin(angle)
                angle += 1e-4 * speed
            y[i] = angle

    check_slopes(swing, x, y)


def test_statements_between_loops_and_shared_variables(f64):
    x, y = fields()

    @ti.kernel
    def softmax():
        scale = x[0] * x[1]
        top, total = -math.inf, 0.0
        for i in x:
            ti.atomic_max(top, scale * x[i])
        for i in x:
            total += ti.exp(scale * x[i] - top)
        if total < 0:
            return
        for i in x:
            y[i] = top * ti.exp(scale * x[i] - top) / total

    check_slopes(softmax, x, y)


def test_a_local_vector_with_a_run_time_index_carried_by_a_loop(f64):
    x, y = fields()

    @ti.kernel
    def shuffle():
        for i in x:
            v = ti.Vector([x[i], 1.0, x[0]])
            for k in range(i):
                v[k % 3] = ti.sin(v[(k + i) % 3] * v[(k + 1) % 3]) + 0.5
            y[i] = v.sum()

    check_slopes(shuffle, x, y)


@pytest.mark.parametrize("blocked", [False, True])
@pytest.mark.filterwarnings("ignore:this reads an element")
def test_a_recurrence_that_leans_on_the_order_of_a_short_parallel_loop(f64, blocked):
    (x,), y = fields((4, 4), 1), ti.field(ti.f64)
    (ti.root.dense(ti.ij, 2).dense(ti.ij, 2) if blocked else ti.root.dense(ti.ij, 4)).place(y, y.grad, y.dual)

    @ti.kernel
    def sweep():
        for i, j in y:
            y[i, j] = x[i, j] * ti.cos((y[i - 1, j] if i else 0.0) + (y[i, j - 1] if j else 0.0))

    check_slopes(sweep, x, y)


def test_an_element_used_as_a_variable(f64):
    x, y = fields()

    @ti.kernel
    def in_place():
        for i in x:
            y[i] = x[i]
            y[i] *= y[i] + x[i]
            y[i] = ti.sin(y[i])
        for i in x:
            y[i] *= 3

    check_slopes(in_place, x, y)


def test_real_functions_with_references(f64):
    x, y = fields()

    @ti.real_func
    def gcd(a: int, b: int) -> int:
        if b == 0:
            return a
        return gcd(b, a % b)

    @ti.real_func
    def bend(v: ti.ref(ti.f64), by: ti.f64) -> ti.f64:
        if by > 1:
            v = v * by
            return ti.sin(v)
        return by

    @ti.kernel
    def call():
        for i in x:
            v = x[0]
            first = bend(v, x[i])
            y[i] = first * v * gcd(i, 12)

    check_slopes(call, x, y)


def test_what_is_not_used_spreads_no_nan(f64):
    x, y = fields(3)

    @ti.kernel
    def guarded():
        for i in x:
            y[i] = ti.select(x[i] > 0, ti.sqrt(x[i]) + x[i] * ti.log(x[i]), 2 * x[i]) + abs(x[i]) ** 1.5
            if x[0] != 0:
                y[i] += 1 / x[0]

    assert gradient(guarded, x, y, [0, -1, 1]) == pytest.approx([2, 0.5, 3])
    with ti.ad.FwdMode(loss=y, param=x, seed=[1, 1, 1]):
        guarded()
    assert y.dual.to_numpy().tolist() == pytest.approx([2, 0.5, 3])


def test_a_tie_credits_the_second_operand(tuned_f64):
    x, y = fields(4)

    @ti.kernel
    def ties():
        y[0] = ti.max(x[0], 0) + ti.max(0, x[1]) + ti.min(x[2], 0) + ti.min(0, x[3])

    assert gradient(ties, x, y, [0] * 4) == [0, 1, 0, 1]


def test_each_launch_replays_its_own_random_numbers(runtime):
    x, y = fields((3, N))
    (loss,) = fields((), 1)

    @ti.kernel
    def jitter(t: int):
        for i in range(N):
            scale = ti.random()
            while ti.random() < 0.7:
                scale += ti.random()
            y[t, i] = x[t, i] * scale
            loss[None] += y[t, i]

    x.fill(1)
    with ti.ad.Tape(loss):
        for t in range(3):
            jitter(t)
    assert len(np.unique(y.to_numpy())) == 3 * N
    np.testing.assert_allclose(x.grad.to_numpy(), y.to_numpy())


def test_the_gradient_of_a_time_step_keeps_its_lanes(fresh):
    fresh(simd_width=8)
    (u,) = fields((4, 64), 1, ti.f32)

    @ti.kernel
    def diffuse(t: int):
        for i in range(1, 63):
            u[t + 1, i] = u[t, i - 1] * u[t, i + 1]

    assert "all threads, 8 lanes" in diffuse.grad.compile(0).explain()


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("dtype, tolerance", [(ti.f64, 2e-6), (ti.f32, 2e-2)])
def test_decompositions_with_repeated_values(fresh, size, dtype, tolerance):
    fresh(default_fp=dtype)
    random = np.random.default_rng(size)
    spectra = [(1, 1, 1), (2, 2, 0.5), (2, 0.5, 0.5), (1 + 1e-9, 1, 1 - 1e-5), (3, 2, 1), (3, 2, -1)]

    def rotation():
        q = np.linalg.qr(random.normal(size=(size, size))).Q
        return q * np.r_[np.linalg.det(q), [1] * (size - 1)]

    matrices = np.array([np.eye(size), *(rotation() * spectrum[-size:] @ rotation() for spectrum in spectra)])
    x = ti.Matrix.field(size, size, dtype, len(matrices), needs_grad=True, needs_dual=True)
    y = ti.Matrix.field(size, size, dtype, (len(matrices), 3), needs_grad=True, needs_dual=True)

    @ti.kernel
    def functions_of_matrices():
        for i in x:
            U, S, V = ti.svd(x[i])
            y[i, 0] = U @ (S @ S @ S) @ V.transpose() + U @ V.transpose() * S.determinant()
            R, stretch = ti.polar_decompose(x[i])
            y[i, 1] = R + 2 * stretch
            values, vectors = ti.sym_eig(x[i].transpose() @ x[i])
            roots = ti.Matrix.zero(dtype, size, size)
            for k in ti.static(range(size)):
                roots[k, k] = ti.sqrt(values[k])
            y[i, 2] = vectors @ roots @ vectors.transpose()

    check_slopes(functions_of_matrices, x, y, matrices, tolerance, step=1e-5 if dtype == ti.f64 else 1e-2)


def test_overwriting_a_needed_value_warns_at_its_line(tuned_f64):
    x, y = fields()

    @ti.kernel
    def square_in_place():
        for i in x:
            x[i] = x[i] ** 2

    @ti.kernel
    def clear_afterwards():
        for i in x:
            y[i] = ti.sin(x[i])
        for i in x:
            x[i] = 0

    @ti.kernel
    def steps_in_place():
        for i in x:
            for _ in range(i):
                y[i] += x[i]
                x[i] = ti.sin(y[i])

    for kernel, line in (square_in_place, 3), (clear_afterwards, 5), (steps_in_place, 4):
        with pytest.warns(RuntimeWarning, match="overwrites a value") as caught:
            kernel.grad()
        assert [w.lineno for w in caught] == [kernel.__wrapped__.__code__.co_firstlineno + line]


def test_what_cannot_be_differentiated_is_an_error_at_its_line(tuned_f64):
    x, y = fields()
    count = ti.field(int, shape=())

    @ti.real_func
    def power(v: ti.f64, n: int) -> ti.f64:
        if n == 0:
            return 1.0
        return v * power(v, n - 1)

    @ti.kernel
    def recursive():
        y[0] = power(x[0], 3)

    @ti.kernel
    def compacts():
        for i in x:
            y[ti.atomic_add(count[None], 1)] = x[i]

    @ti.kernel
    def counts_in_a_field():
        while count[None] != 25:
            count[None] += 1
            y[0] += x[0]

    @ti.kernel
    def largest():
        for i in x:
            ti.atomic_max(y[0], x[i])

    largest.grad()  # Nothing depends on the maximum yet.
    y.grad.fill(1)
    lines = {recursive: "power(x[0], 3)", compacts: "ti.atomic_add(", counts_in_a_field: "+= 1", largest: "(y[0], x"}
    for kernel, source in lines.items():
        with pytest.raises(RuntimeError) as error:
            kernel.grad()
        assert source in str(error.value)
    check = np.linspace(1, 2, N)
    x.from_numpy(check)
    with ti.ad.FwdMode(loss=y, param=x, seed=check):
        largest()
    assert y.dual[0] == 2


@needs_address_limit
def test_running_out_of_memory_for_a_loop_is_an_exception(tmp_path):
    script = tmp_path / "long_loop.py"
    script.write_text("""
import resource
import taichi_go as ti

ti.init(cpu_max_num_threads=1)
x, y = (ti.field(ti.f32, shape=8, needs_grad=True) for _ in range(2))

@ti.kernel
def halve(n: int):
    for i in x:
        v = x[i]
        for _ in range(n):
            v = v * v
        y[i] = v

x.fill(1)
halve.grad(1)
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (100 << 20), resource.RLIM_INFINITY))
try:
    halve.grad(2**31 - 1)
except MemoryError:
    y.grad.fill(1)
    halve.grad(3)
    print(x.grad[0])
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.stdout == "8.0\n", done.stderr


@pytest.mark.parametrize("kind", ["pointer", "bitmasked"])
@pytest.mark.parametrize("beside", [True, False])
def test_scatter_and_gather_through_a_sparse_grid(f64, kind, beside):
    x, y = fields()
    mass, speed = ti.field(ti.f64), ti.field(ti.f64)
    blocks = getattr(ti.root, kind)(ti.i, 64)
    blocks.dense(ti.i, 2).place(mass, speed)
    if not beside:
        ti.root.pointer(ti.i, 16).dense(ti.i, 8).place(mass.grad, speed.grad)
    ti.root.lazy_grad()
    ti.root.lazy_dual()

    @ti.kernel
    def transfer():
        for i in x:
            mass[5 * (i // 2)] += x[i] ** 2
        for cell in mass:
            speed[cell] = ti.sin(mass[cell] + 1)
        for i in x:
            y[i] = x[i] * (speed[5 * (i // 2)] + speed[5 * (i // 2) + 2]) + mass[5 * (i // 2) + 2]

    @ti.kernel
    def active_cells() -> int:
        count = 0
        for _cell in mass:
            count += 1
        return count

    def step():
        mass.fill(0)
        speed.fill(0)
        blocks.deactivate_all()
        transfer()

    step.grad = transfer.grad
    check_slopes(step, x, y)
    assert active_cells() == 20
    blocks.deactivate_all()
    ti.ad.clear_all_gradients()
    transfer()
    assert not mass.grad.to_numpy().any() and not speed.grad.to_numpy().any()


def test_lists_are_differentiated_by_index_but_not_through_append(tuned_f64):
    x, y = fields()
    items = ti.field(ti.f64)
    log = ti.field(ti.f64)
    ti.root.dynamic(ti.i, 32, chunk_size=4).place(items)
    ti.root.dense(ti.i, 32).place(items.grad, items.dual)
    ti.root.dynamic(ti.i, 1024).place(log)

    @ti.kernel
    def by_index():
        for i in x:
            items[i] = x[i] * x[0]
        for i in items:
            y[i] = ti.sin(items[i])
            ti.append(log.parent(), [], y[i])

    @ti.kernel
    def appended():
        for i in x:
            ti.append(items.parent(), [], x[i])

    check_slopes(by_index, x, y)
    with pytest.raises(RuntimeError, match="ti.append adds"):
        appended.grad()
    with pytest.raises(RuntimeError, match="ti.append adds"), ti.ad.FwdMode(y, x, seed=[1] * N):
        appended()
