"""What the machine code looks like, and that each fast path gives the plain answer."""

import os
import re
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
from systems import needs_fma, needs_small_stacks

import taichi_go as ti


def test_a_private_update_is_plain_vector_code_without_guards(fresh):
    x = ti.Vector.field(3, ti.f32, shape=(64, 64))

    @ti.kernel
    def drift(dt: ti.f32):
        for cell in ti.grouped(x):
            x[cell] += dt * x[cell].normalized(1e-3)

    code = drift.compile(0.1).llvm_ir
    assert re.search(r"fmul.*<\d+ x float>", code)
    assert not re.search(r"atomicrmw|cmpxchg|icmp ult", code)


@needs_fma
def test_elementary_functions_make_no_call_for_each_lane(fresh):
    @ti.kernel
    def decay(a: ti.types.ndarray(ti.f32, 1)):
        for i in a:
            a[i] = ti.exp(-a[i]) * ti.log(a[i])

    compiled = decay.compile(np.ones(4, np.float32))
    assert not re.search(r"\b(expf|logf)\b", compiled.llvm_ir + compiled.asm)


def test_no_instruction_can_make_poison(fresh):
    @ti.kernel
    def mixed(a: ti.types.ndarray(ti.f32, 2), n: ti.i32):
        for i, j in a:
            a[int(a[i, j]) << n, j // n] += ti.sqrt(a[i + 1, j]) / 3

    code = mixed.compile(np.ones((4, 4), np.float32), 1).llvm_ir
    assert not re.search(r"\b(nnan|ninf|nsw|nuw|inbounds|reassoc)\b", code)
    assert "freeze" in code


def test_explain_names_the_line_that_costs_the_freedom_and_the_user_may_overrule_it(fresh):
    x = ti.field(ti.i32, shape=4096)

    @ti.kernel
    def shift(by: ti.i32, overrule: ti.template()):
        ti.loop_config(vectorize=True if ti.static(overrule) else None)
        for i in range(2048):
            x[i] = x[i + by] + 1

    assert re.search(r"in order, \d+ lanes? \(.*test_generated_code.py:\d+\)", shift.compile(2048, False).explain())
    assert re.search(r"all threads, \d+ lanes", shift.compile(2048, True).explain())
    shift(2048, True)
    assert x.to_numpy().tolist() == [1] * 2048 + [0] * 2048


def flat_stencil(shape, corners, hop):
    """Where each particle's node is in the flattened grid, and whether that is in the grid."""
    flat = (corners[:, 0] + hop[0]) * shape[1] + corners[:, 1] + hop[1]
    return flat, (flat >= 0) & (flat < shape[0] * shape[1])


@pytest.mark.parametrize("lanes", [1, 4, 8, 16])
@pytest.mark.parametrize("dtype, entries, side", [(ti.f32, 3, 300), (ti.f64, 2, 20), (ti.i32, 1, 20), (ti.i16, 5, 20)])
@pytest.mark.parametrize("storage", ["field", "array"])
def test_stencils_around_particles_gather_and_scatter_exactly(lanes, dtype, entries, side, storage):
    ti.init(arch=ti.cpu, simd_width=lanes)
    count, shape, element = 20_003, (side, side), ti.types.vector(entries, dtype)
    random = np.random.default_rng(lanes)
    corners = random.integers(-2, side, (count, 2)).astype(np.int32)
    grid, total = ((element.field if storage == "field" else element.ndarray)(shape=shape) for _ in range(2))
    seen = element.field(shape=count)
    kind = ti.template() if storage == "field" else ti.types.ndarray()

    @ti.kernel
    def exchange(corners: ti.types.ndarray(ti.math.ivec2), grid: kind, total: kind):
        for p in corners:
            if p % 11 != 0:
                for hop in ti.static(ti.grouped(ti.ndrange(3, 3))):
                    seen[p] += grid[corners[p] + hop] * dtype(
                        1 + hop[0] if ti.types.is_integral(dtype) else 1.0 + hop[0]
                    )
                    total[corners[p] + hop] += ti.Vector([k + hop[1] for k in range(entries)], dtype)

    values = random.integers(0, 9, (*shape, entries))
    grid.from_numpy(values)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exchange(corners, grid, total)
    assert {w.category for w in caught} - {SyntaxWarning} == {RuntimeWarning}
    expected_seen, expected_total = np.zeros((count, entries)), np.zeros((side * side, entries))
    for hop in np.ndindex(3, 3):
        flat, inside = flat_stencil(shape, corners, hop)
        inside &= np.arange(count) % 11 != 0
        expected_seen[inside] += values.reshape(-1, entries)[flat[inside]] * (1 + hop[0])
        np.add.at(expected_total, flat[inside], np.arange(entries) + hop[1])
    np.testing.assert_array_equal(seen.to_numpy(), expected_seen)
    np.testing.assert_array_equal(total.to_numpy().reshape(-1, entries), expected_total)


def test_a_scatter_into_a_target_too_big_to_copy_is_exact(fresh):
    counts = ti.field(ti.f32, shape=1 << 27)

    @ti.kernel
    def tally():
        for i in range(400_000):
            counts[i % 1000 * 100_000] += 1.0

    for _ in range(3):
        tally()
    assert counts.to_numpy(copy=False)[:100_000_000:100_000].tolist() == [1200] * 1000


def test_a_body_that_is_cut_into_functions_keeps_its_masks_and_variables(runtime):
    out = ti.field(ti.i32, shape=1003)

    def step(total, i, k):
        return (total * 3 + i + k) % 1009

    @ti.kernel
    def churn():
        for i in out:
            total, history = i, ti.Vector([0, 0, 0])
            for k in ti.static(range(40)):
                if total % 3 == 0:
                    history[total % 2] += out[i] + k
                    total = step(total, i, k)
                for _ in range(total % 3):
                    total = step(total, i, history[0])
            if total % 2:
                continue
            out[i] = total + history[1]

    def expected(i):
        total, history = i, [0, 0, 0]
        for k in range(40):
            if total % 3 == 0:
                history[total % 2] += k
                total = step(total, i, k)
            for _ in range(total % 3):
                total = step(total, i, history[0])
        return 0 if total % 2 else total + history[1]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        assert "segment" in churn.compile().llvm_ir
    churn()
    assert out.to_numpy().tolist() == [expected(i) for i in range(1003)]


def test_dividing_by_a_length_is_accurate_and_keeps_its_infinities(runtime):
    @ti.kernel
    def inverse_root(x: ti.types.ndarray(ti.f32, 1)):
        for i in x:
            x[i] = 1 / ti.sqrt(x[i])

    x = np.append(np.geomspace(1e-30, 1e30, 10_000), [0, np.inf, -1]).astype(np.float32)
    with np.errstate(all="ignore"):
        expected = 1 / np.sqrt(x.astype(np.float64))
    inverse_root(x)
    np.testing.assert_allclose(x, expected, rtol=3e-7)


def test_comparing_a_length_with_a_constant_is_exact_without_the_root():
    ti.init(arch=ti.cpu, fast_math=False)

    @ti.kernel
    def classify(x: ti.types.ndarray(ti.f32, 1), out: ti.types.ndarray(ti.i32, 1)):
        for i in x:
            length = ti.sqrt(x[i] * x[i] + 0.25)
            out[i] = int(length < 0.7) + 2 * int(length <= 0.7) + 4 * int(length > 0.7) + 8 * int(length >= 0.7)

    x = (np.float32(0.24**0.5).view(np.int32) + np.arange(-50, 50, dtype=np.int32)).view(np.float32)
    out, length, limit = np.zeros(100, np.int32), np.sqrt(x * x + np.float32(0.25)), np.float32(0.7)
    classify(x, out)
    assert out.tolist() == np.select([length < limit, length == limit], [3, 10], 12).tolist()
    assert "sqrt" not in classify.compile(x, out).llvm_ir


@needs_small_stacks
def test_local_arrays_that_outgrow_a_small_stack_are_a_memory_error():
    ti.init(arch=ti.cpu, cpu_max_num_threads=1, simd_width=8)
    out = ti.field(ti.f64, shape=64)

    @ti.kernel
    def hoard(at: ti.i32):
        for i in out:
            pile = ti.Vector.zero(ti.f64, 3000)
            pile[i] = 1
            out[i] = pile[at]

    def launch():
        with pytest.raises(MemoryError, match="stack"):
            hoard(3)
        refused.append(True)

    hoard(5)
    assert out.to_numpy().argmax() == 5
    refused, before = [], threading.stack_size(256 << 10)
    try:
        thread = threading.Thread(target=launch)
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert refused


MANY_THREADS = """
import taichi_go as ti

ti.init(cpu_max_num_threads=64)
bins = ti.field(ti.i32, shape=100_000)

@ti.kernel
def tally() -> ti.i64:
    total = ti.i64(0)
    for i in range(1_000_000):
        bins[i * 7 % 100_000] += 1
        total += i
    return total

assert all(tally() == 499_999_500_000 for _ in range(20))
assert (bins.to_numpy() == 200).all()
"""


def test_a_pool_of_far_more_threads_than_cores_is_exact(tmp_path):
    (tmp_path / "program.py").write_text(MANY_THREADS)
    subprocess.run([sys.executable, tmp_path / "program.py"], env=os.environ | {"TI_EAGER_THREADS": "1"}, check=True)


@pytest.mark.parametrize("entries", [1, 3])
def test_a_loop_written_against_the_grain_sums_along_memory(runtime, entries):
    size = 301
    left, right = (np.random.default_rng(seed).integers(0, 9, (size, size)).astype(np.int32) for seed in range(2))
    product = ti.Vector.field(entries, ti.i32, shape=(size, size))

    @ti.kernel
    def multiply(left: ti.types.ndarray(), right: ti.types.ndarray()):
        for i, j, k in ti.ndrange(size, size, 40):
            product[i, j] += left[i, k] * right[k, j]
            product[i, size - 1 - j] -= right[k, j]

    multiply(left, right)
    expected = left[:, :40] @ right[:40] - right[:40, ::-1].sum(axis=0)
    np.testing.assert_array_equal(product.to_numpy(), np.dstack([expected] * entries))


def test_an_index_that_is_taken_apart_keeps_its_lanes(fresh):
    x = ti.field(ti.i32, shape=(30, 50))

    @ti.kernel
    def number():
        for k in range(1500):
            x[k // 50, k % 50] = x[k // 50, k % 50] + k

    number()
    assert x.to_numpy().ravel().tolist() == list(range(1500))
    assert re.search(r"all threads, \d+ lanes", number.compile().explain())
    assert not re.search(r"div <", number.compile().llvm_ir)


def test_a_real_function_that_does_not_recurse_gets_lanes(fresh):
    roots = ti.field(ti.i32, shape=2000)

    @ti.real_func
    def find_root(n: ti.i32, root: ti.ref(ti.i32)) -> ti.i32:
        for k in range(n + 1):
            if k * k >= n:
                root = k  # noqa: F841
                return k * k - n
        return -1

    @ti.kernel
    def count_squares() -> ti.i32:
        squares = 0
        for n in roots:
            squares += find_root(n, roots[n]) == 0
        return squares

    assert count_squares() == 45
    assert roots.to_numpy().tolist() == np.ceil(np.sqrt(np.arange(2000))).tolist()
    assert "real_func" not in count_squares.compile().explain()


def test_the_user_may_promise_that_an_inner_loop_is_independent(fresh):
    @ti.kernel
    def shade(tiles: ti.types.ndarray(ti.i32, 3)):
        for tile in range(tiles.shape[0]):
            ti.loop_config(vectorize=True)
            for column in range(8):
                for row in range(1, tiles.shape[1]):
                    tiles[tile, row, column] += tiles[tile, row - 1, column]

    tiles = np.ones((5, 6, 8), np.int32)
    shade(tiles)
    np.testing.assert_array_equal(tiles, np.ones_like(tiles).cumsum(axis=1))
    assert re.search(r"inner loop.*: \d+ lanes", shade.compile(tiles).explain())


def test_in_a_nest_that_keeps_its_order_the_innermost_sum_gets_the_lanes(fresh):
    a = ti.field(ti.f32, (96, 96))
    square = np.eye(96, dtype=np.float32) + 0.01
    a.from_numpy(square)

    @ti.kernel
    def factorise():
        ti.loop_config(serialize=True)
        for i in range(96):
            for j in range(i + 1):
                rest = a[i, j]
                for k in range(j):
                    rest -= a[i, k] * a[j, k]
                a[i, j] = ti.sqrt(rest) if i == j else rest / a[j, j]

    factorise()
    assert np.allclose(np.tril(a.to_numpy()), np.linalg.cholesky(square), atol=1e-5)
    assert "take turns" not in factorise.compile().explain()
