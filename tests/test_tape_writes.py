"""What Python itself writes while a tape or forward mode is watching."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error")]

Array = ti.types.ndarray()
Pair = ti.types.vector(2, ti.f64)
START = np.array([[1.0, 2], [3, 4]])


def kernels(holder, get):
    @ti.kernel
    def double(x: holder, y: holder):
        for i, k in ti.ndrange(2, 2):
            get(y, i, k).__iadd__(2 * get(x, i, k))

    @ti.kernel
    def squares(y: holder, loss: ti.template()):
        for i, k in ti.ndrange(2, 2):
            loss[None] += get(y, i, k) ** 2

    return double, squares


class Chain:
    """An input that holds START, a container in between, and a loss."""

    def __init__(self, kind):
        self.is_scalar = kind.endswith("scalars")
        element, shape = (ti.f64, (2, 2)) if self.is_scalar else (Pair, 2)
        self.x, self.y = (self._make(kind, element, shape) for _ in range(2))
        self.loss = ti.field(ti.f64, (), needs_grad=True, needs_dual=True)
        self.x.from_numpy(START)
        get = (lambda a, i, k: a[i, k]) if self.is_scalar else (lambda a, i, k: a[i][k])
        self.double, self.squares = kernels(Array if "ndarray" in kind else ti.template(), get)

    def _make(self, kind, element, shape):
        if "ndarray" in kind:
            return ti.ndarray(element, shape, needs_grad=True)
        if "sparse" not in kind:
            layout = ti.Layout.SOA if "apart" in kind else ti.Layout.AOS
            return ti.field(element, shape, needs_grad=True, needs_dual=True, layout=layout)
        field = ti.field(element)
        ti.root.pointer(ti.ij if self.is_scalar else ti.i, 2).place(field, field.grad, field.dual)
        self._sparse = [*getattr(self, "_sparse", []), field]
        if len(self._sparse) == 2:
            for each in self._sparse:
                each.copy_from(ti.field(element, shape))
        return field

    def set(self, container, i, k, value):
        if self.is_scalar:
            container[i, k] = value
        else:
            container[i][k] = value

    def get(self, container, i, k):
        return container[i, k] if self.is_scalar else container[i][k]


FIELDS = ["scalars", "vectors", "vectors apart", "sparse scalars", "sparse vectors"]
KINDS = [*FIELDS, "ndarray of scalars", "ndarray of vectors"]


def set_row(c, container):
    if c.is_scalar:
        container[1, 0] = container[1, 1] = 5
    else:
        container[1] = [5, 5]


# Each stores 5, and leaves alone the elements that have a 1.
WRITES = {
    "fill": (lambda c, y: y.fill(5), [[0, 0], [0, 0]]),
    "from_numpy": (lambda c, y: y.from_numpy(np.full((2, 2), 5)), [[0, 0], [0, 0]]),
    "row": (set_row, [[1, 1], [0, 0]]),
    "entry": (lambda c, y: c.set(y, 0, 1, 5), [[1, 0], [1, 1]]),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("write", WRITES)
def test_a_write_cuts_the_gradient(kind, write):
    c, (store, kept) = Chain(kind), WRITES[write]
    c.get(c.y, 0, 0)  # From now on C serves the subscripts.
    with ti.ad.Tape(c.loss, grad_check=None if "sparse" in kind else [c.x]):
        c.double(c.x, c.y)
        store(c, c.y)
        c.squares(c.y, c.loss)
    assert c.x.grad.to_numpy().tolist() == (8 * START * kept).tolist()
    assert c.y.to_numpy().tolist() == np.where(kept, 2 * START, 5).tolist()


@pytest.mark.parametrize("kind", FIELDS)
@pytest.mark.parametrize("write", WRITES)
def test_a_write_cuts_the_dual(kind, write):
    c, (store, kept) = Chain(kind), WRITES[write]
    with ti.ad.FwdMode(c.loss, c.x, seed=[1] * 4):
        c.double(c.x, c.y)
        store(c, c.y)
        c.squares(c.y, c.loss)
    assert c.loss.dual[None] == (8 * START * kept).sum()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("write", WRITES)
def test_a_gradient_sees_the_values_that_its_kernel_saw(kind, write):
    c, (store, kept) = Chain(kind), WRITES[write]
    with ti.ad.Tape(c.loss):
        c.squares(c.x, c.loss)
        store(c, c.x)
        c.squares(c.x, c.loss)
    assert c.x.grad.to_numpy().tolist() == (2 * START * np.add(kept, 1)).tolist()
    assert c.x.to_numpy().tolist() == np.where(kept, START, 5).tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("write", WRITES)
def test_an_input_may_be_set_on_the_tape(kind, write):
    c, (store, kept) = Chain(kind), WRITES[write]
    with ti.ad.Tape(c.loss):
        store(c, c.x)
        c.squares(c.x, c.loss)
    assert c.x.grad.to_numpy().tolist() == (2 * np.where(kept, START, 5)).tolist()


def test_controls_may_be_set_step_by_step():
    push, loss = ti.field(ti.f32, 3, needs_grad=True), ti.field(ti.f32, (), needs_grad=True)

    @ti.kernel
    def step(t: int):
        loss[None] += push[t] ** 2

    with ti.ad.Tape(loss):
        for t in range(3):
            push[t] = t + 1
            step(t)
    assert push.grad.to_numpy().tolist() == [2, 4, 6]


@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_flows_through_copy_from(kind):
    c = Chain(kind)
    with ti.ad.Tape(c.loss, grad_check=None if "sparse" in kind else [c.x]):
        c.double(c.x, c.y)
        c.squares(c.y, c.loss)
        c.y.copy_from(c.x)
        c.y.copy_from(c.y)
        c.squares(c.y, c.loss)
    assert c.x.grad.to_numpy().tolist() == (10 * START).tolist()


@pytest.mark.parametrize("kind", FIELDS)
def test_the_dual_flows_through_copy_from(kind):
    c = Chain(kind)
    with ti.ad.FwdMode(c.loss, c.x, seed=[1] * 4):
        c.y.copy_from(c.x)
        c.squares(c.y, c.loss)
    assert c.loss.dual[None] == 2 * START.sum()


def test_structs_are_copied_and_written_member_by_member():
    x = ti.Struct.field({"a": ti.f32, "v": ti.math.vec2}, shape=(), needs_grad=True)
    y = ti.Struct.field({"v": ti.math.vec2, "a": ti.f32}, shape=(), needs_grad=True)
    loss = ti.field(ti.f32, (), needs_grad=True)

    @ti.kernel
    def squares():
        loss[None] += y[None].a ** 2 + y[None].v.norm_sqr()

    x[None] = {"a": 1, "v": [2, 3]}
    with ti.ad.Tape(loss):
        y.copy_from(x)
        y[None].v.y = 7
        squares()
    assert x.grad[None].to_dict() == {"a": 2, "v": [4, 0]}


@pytest.mark.parametrize("kind", ["vectors", "ndarray of scalars"])
def test_the_gradient_flows_through_from_torch(kind):
    tensor, c = pytest.importorskip("torch").tensor(START, requires_grad=True), Chain(kind)
    with ti.ad.Tape(c.loss):
        c.y.from_torch(tensor)
        c.squares(c.y, c.loss)
    assert tensor.grad.tolist() == (2 * START).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_arithmetic_in_python_is_pointed_out(kind):
    c = Chain(kind)
    with ti.ad.Tape(c.loss):
        c.double(c.x, c.y)
        with pytest.warns(RuntimeWarning, match="addition of a constant"):
            c.set(c.y, 0, 0, c.get(c.y, 0, 0) + 1)
        c.squares(c.y, c.loss)
        with pytest.warns(RuntimeWarning, match="no gradient flows"):
            c.y.from_numpy(2 * c.x.to_numpy())
        with pytest.warns(RuntimeWarning, match="addition of a constant") as caught:
            c.loss[None] += 1
    assert caught[0].filename == __file__
    assert c.x.grad.to_numpy().tolist() == [[12, 16], [24, 32]]


def test_a_numpy_argument_may_be_reused():
    x, loss = (ti.field(ti.f32, (), needs_grad=True) for _ in range(2))

    @ti.kernel
    def weigh(weight: Array):
        loss[None] += weight[0] * x[None]

    weight = np.zeros(1, np.float32)
    with ti.ad.Tape(loss):
        for weight[0] in (1, 10, 100):
            weigh(weight)
    assert x.grad[None] == 111


def test_what_has_no_derivative_says_so():
    x, y, loss = (ti.field(ti.f32, shape, needs_grad=True) for shape in (2, 2, ()))
    sparse = ti.field(ti.f32)
    ti.root.pointer(ti.i, 2).place(sparse)

    @ti.kernel
    def total():
        loss[None] += x[0] * sparse[0] + y[0]

    @ti.kernel
    def halve(v: ti.template(), product: ti.template()):
        for i in v:
            product[i] = v[i] / 2

    x[0] = sparse[0] = 3
    with ti.ad.Tape(loss):
        ti.algorithms.parallel_sort(y)
        with pytest.warns(RuntimeWarning, match="ti.linalg has no derivative"):
            ti.linalg.MatrixFreeCG(ti.linalg.LinearOperator(halve), x, y)
        total()
        for change in (lambda: ti.algorithms.parallel_sort(x), ti.deactivate_all_snodes):
            with pytest.raises(ti.TaichiRuntimeError, match="no derivative"):
                change()
    assert (x[0], y[0], x.grad[0]) == (3, 6, 3)


def test_a_gradient_that_can_only_be_zero_is_pointed_out():
    x, loss = (ti.field(ti.f32, (), needs_grad=True) for _ in range(2))
    between, other = ti.field(ti.f32, ()), ti.field(ti.f32, ())

    @ti.kernel
    def square(source: ti.template(), target: ti.template()):
        target[None] = source[None] ** 2

    @ti.kernel
    def square_array(source: Array):
        source[1] = source[0] ** 2

    with pytest.warns(RuntimeWarning, match="needs_grad") as caught:
        square.grad(between, other)
        square_array.grad(np.ones(2, np.float32))
        with ti.ad.Tape(loss):
            square(x, between)
            square(between, loss)
    assert [warning.filename for warning in caught] == [__file__] * 3
    with ti.ad.Tape(loss):
        square(other, between)
        square(x, loss)
