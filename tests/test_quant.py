import numpy as np
import pytest

import taichi_go as ti

quant = ti.types.quant


def packed(shape, bits, *dtypes, shared_exponent=False):
    fields, word = [ti.field(dtype) for dtype in dtypes], ti.BitpackedFields(bits)
    word.place(*fields, shared_exponent=shared_exponent)
    ti.root.dense(ti.i, shape).place(word)
    return fields


@ti.kernel
def store(x: ti.template(), values: ti.types.ndarray()):
    for i in x:
        x[i] = values[i]


@ti.kernel
def load(x: ti.template(), values: ti.types.ndarray()):
    for i in x:
        values[i] = x[i]


@pytest.mark.parametrize(
    "make, values, expected",
    [
        (lambda: quant.int(5), [15, 16, -17, -1], [15, -16, 15, -1]),
        (lambda: quant.int(3, False), [7, 8, -1], [7, 0, 7]),
        (lambda: quant.int(40, True, ti.i64), [2**39 - 1, -(2**39)], [2**39 - 1, -(2**39)]),
        (lambda: quant.fixed(6, scale=0.25), [0.125, -0.375, 0.1, 99, -99], [0.25, -0.5, 0, 7.75, -8]),
        (lambda: quant.fixed(4, False, max_value=2), [0.6, -1, 2], [0.625, 0, 1.875]),
        (lambda: quant.float(4, 3), [1.3, -1.9, 1e-4, 1e9, 0], [1.25, -2, 0, 448, 0]),
        (lambda: quant.float(8, 23, False), [np.float32(np.pi), -1], [np.float32(np.pi), 0]),
    ],
)
def test_stores_wrap_or_round_and_spare_their_neighbours(fresh, make, values, expected):
    before, x, after = packed(len(values), 64, quant.int(7), make(), quant.int(7))
    before.fill(-1), after.fill(-1)
    store(x, np.array(values))
    assert x.to_numpy().tolist() == expected
    x.fill(0)
    for i, value in enumerate(values):
        x[i] = value
    loaded = np.zeros(len(values))
    load(x, loaded)
    assert loaded.tolist() == expected and before[0] == after[0] == -1


@pytest.mark.parametrize(
    "make, shared",
    [
        (lambda: [quant.fixed(32, False, 3.0), quant.fixed(11, scale=0.1), quant.fixed(9, compute=ti.f64)], False),
        (lambda: [quant.float(5, 1), quant.float(8, 24), quant.float(2, 7, False)], False),
        (lambda: [quant.float(6, 9), quant.float(6, 23, False), quant.float(6, 2)], True),
        (lambda: [quant.float(8, 12), quant.float(8, 12)], True),
    ],
)
def test_kernels_and_python_scope_encode_alike(runtime, make, shared):
    dice = np.random.default_rng(3)
    ours, theirs = (packed(500, 64, *make(), shared_exponent=shared) for _ in range(2))
    for x, y in list(zip(ours, theirs)) * 2:
        values = (dice.normal(size=500) * 10.0 ** dice.integers(-3, 4, 500) ** dice.choice([1, 1, 3], 500)).astype("f")
        values[:4] = 0, np.inf, -np.inf, 3.4e38
        store(x, values)
        y.from_numpy(values)
    for x, y in zip(ours, theirs):
        loaded = np.zeros(500)
        load(y, loaded)
        np.testing.assert_array_equal(x.to_numpy(), loaded)


def test_a_vector_with_a_shared_exponent_is_as_precise_as_its_new_values_allow(runtime):
    v, word = ti.Vector.field(3, quant.float(5, 9)), ti.BitpackedFields(32)
    word.place(v, shared_exponent=True)
    ti.root.dense(ti.i, 2).place(word)
    v.fill([1000, -2000, 3000])

    @ti.kernel
    def shrink():
        v[0] = ti.Vector([0.5, -0.25, 1 / 256])

    shrink()
    v[1] = [0.5, -0.25, 1 / 256]
    assert v.to_numpy().tolist() == [[0.5, -0.25, 1 / 256]] * 2


def test_threads_and_lanes_that_share_a_word_lose_nothing(runtime):
    bits = ti.field(quant.int(2, False))
    ti.root.pointer(ti.i, 4).dense(ti.ij, (16, 64)).quant_array(ti.j, 16, 32).place(bits)
    low, high = packed(3, 32, quant.int(15, False), quant.fixed(17, scale=0.5))

    @ti.kernel
    def crowd():
        for j, i in ti.ndrange(1024, 48):
            bits[i, j] = i + j
        for n in range(90_000):
            low[n % 3] += 1
            high[n % 3] -= 0.5

    crowd()
    rows, columns = np.indices((64, 1024))
    np.testing.assert_array_equal(bits.to_numpy(), (rows + columns) % 4 * (rows < 48))
    assert low.to_numpy().tolist() == [30_000] * 3 and high.to_numpy().tolist() == [-15_000] * 3


def test_a_single_cell_and_sparse_cells_in_python_scope(fresh):
    single, marked, listed = (ti.field(quant.fixed(8, scale=0.5)) for _ in range(3))
    for node, field in [(ti.root, single), (ti.root.bitmasked(ti.i, 4), marked), (ti.root.dynamic(ti.i, 4, 1), listed)]:
        word = ti.BitpackedFields(32)
        word.place(field)
        node.place(word)
    single[None] = 1.3
    assert single[None] == single.to_numpy() == 1.5
    single.from_numpy(np.array(2))
    assert single[None] == 2
    marked[2] = listed[2] = 1
    for field in (single, marked, listed):
        field.fill(-3)
    assert [each.to_numpy().tolist() for each in (single, marked, listed)] == [-3, [0, 0, -3, 0], [-3, -3, -3, 0]]


def test_a_quant_array_in_python_scope(fresh):
    x = ti.field(quant.int(5))
    ti.root.dense(ti.i, 2).quant_array(ti.ij, (2, 3), 32).place(x, offset=(-1, 0))
    values = np.arange(12).reshape(4, 3) - 6
    x.from_numpy(values)
    x[2, 1] = values[3, 1] = 15
    np.testing.assert_array_equal(x.to_numpy(), values)
    assert x[-1, 2] == -4


@pytest.mark.parametrize(
    "mistake, error, words",
    [
        (lambda: quant.int(0), ValueError, "from 1 to 64"),
        (lambda: quant.float(9, 4), ValueError, "from 2 to 8"),
        (lambda: quant.fixed(8, max_value=0), ValueError, "positive"),
        (lambda: quant.int(4, compute=ti.f32), TypeError, "integer type"),
        (lambda: ti.BitpackedFields(24), ValueError, "8, 16, 32 or 64"),
        (lambda: packed(1, 16, quant.int(9), quant.int(8)), ti.TaichiRuntimeError, "17 bits"),
        (lambda: packed(1, 32, ti.i16), ti.TaichiTypeError, "only fields of a type"),
        (lambda: packed(1, 32, quant.int(3), quant.int(3), shared_exponent=True), ti.TaichiTypeError, "same `exp`"),
        (lambda: ti.field(quant.int(3), shape=4), ti.TaichiTypeError, "BitpackedFields"),
        (lambda: ti.root.quant_array(ti.i, 9, 32).place(ti.field(quant.int(4))), ti.TaichiRuntimeError, "do not fit"),
    ],
)
def test_mistakes_are_named(fresh, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


def test_a_quantised_element_has_no_address(fresh):
    (x,) = packed(4, 32, quant.int(5))

    @ti.kernel
    def address() -> ti.u64:
        return ti.get_addr(x, 1)

    with pytest.raises(RuntimeError, match=r"(?s)get_addr\(x, 1\).*no address"):
        address()
