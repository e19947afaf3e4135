"""`ti.torch_function` to the second derivative, and under `torch.func` and `torch.compile`."""

import functools

import numpy as np
import pytest
from framework_kernels import Array, jitter, relax, relax_in, relax_outputs, scale_by, wave, wave_in

import taichi_go as ti

torch = pytest.importorskip("torch")
func, assert_close = torch.func, torch.testing.assert_close
pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("ignore:.*torch.jit.script")]
waved, relaxed = ti.torch_function(wave, {"y": "x"}), ti.torch_function(relax, relax_outputs(torch))
compiled = functools.partial(torch.compile, fullgraph=True, backend="aot_eager")


def needs_torch(*version):
    return pytest.mark.skipif(torch.__version__ < version, reason=f"this PyTorch is older than {version}")


def tensor(*shape):
    return torch.rand(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1), requires_grad=True)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [(waved, [(9,), ()]), (waved, [(3,), (1,)]), (lambda x, line: relaxed(x, line, 3)[:2], [(4,), (2,)])],
)
def test_first_and_second_derivatives_by_arrays_numbers_and_vectors(function, shapes):
    inputs = [tensor(*shape) for shape in shapes]
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, nondet_tol=1e-12)
    assert all(x.grad is None for x in inputs)


@pytest.mark.parametrize(
    "transform",
    [
        func.grad,
        func.jacfwd,
        func.hessian,
        lambda f: func.jacrev(func.jacrev(f)),
        lambda f: func.jacrev(func.jacfwd(f)),
        lambda f: lambda x: func.vmap(func.grad(f), in_dims=1)(torch.stack([x, 2 * x], 1)),
        lambda f: func.grad(lambda x: func.vmap(f)(torch.stack([x, 2 * x])).prod()),
    ],
)
def test_function_transforms(transform):
    def loss(wave, relax):
        return lambda x: (wave(x, x[0]) ** 2).sum() + relax(x, x[1:3], 2)[1]

    x, theirs = tensor(4).detach(), loss(functools.partial(wave_in, torch), functools.partial(relax_in, torch))
    assert_close(transform(loss(waved, relaxed))(x), transform(theirs)(x))


def test_what_has_no_rule_says_so():
    x = tensor(3)
    with pytest.raises(ti.TaichiRuntimeError, match="in reverse mode"):
        func.jacfwd(func.jacfwd(waved))(x, 1.0)
    with pytest.raises(ti.TaichiRuntimeError, match="torch.func"):
        torch.autograd.functional.jacobian(lambda x: waved(x, 1.0), x, vectorize=True)
    with pytest.raises(ti.TaichiTypeError, match='"steps" needs i32'):
        relaxed(x, [1, 1], tensor())
    with pytest.raises(TypeError, match="cannot take a tensor"):
        ti.torch_function(scale_by, {"y": "x"})(x, x)


def test_fields_are_constants_of_second_derivatives_and_cannot_carry_them():
    @ti.kernel
    def through(x: Array, between: ti.template(), y: Array):
        between[0] = x[0] ** 2
        for i in y:
            y[i] = between[0] ** 2

    x, field = tensor(2), ti.field(ti.f64, 2, needs_grad=True)
    field.fill(3)
    assert_close(func.hessian(lambda x: ti.torch_function(scale_by, {"y": "x"})(x, field).sum())(x).diag(), 6 + 0 * x)
    assert_close(field.grad.to_torch(), x**2)
    with pytest.raises(RuntimeError, match=r"(?s)between\[0\] =.*outputs"):
        func.jacfwd(ti.torch_function(through, {"y": "x"}))(x, field)


def test_random_numbers_under_vmap_and_in_second_derivatives():
    jittered, ones = ti.torch_function(jitter, {"y": "x"}), torch.ones(2, 3, dtype=torch.float64)
    with pytest.raises(RuntimeError, match="randomness"):
        func.vmap(jittered)(ones)
    assert torch.equal(*func.vmap(jittered, randomness="same")(ones))
    y = func.vmap(jittered, randomness="different")(ones.requires_grad_())
    (slope,) = torch.autograd.grad(y.sum(), ones, create_graph=True)
    assert not torch.equal(*y)
    assert_close((slope, *torch.autograd.grad(slope.sum(), ones)), (2 * y, 2 * y))


@needs_torch(2, 16)
def test_compile_needs_no_graph_break():
    Pack = ti.types.argpack(weights=Array, gain=ti.f64)

    @ti.kernel
    def weigh(x: Array, pack: Pack, y: Array, offset: ti.f64 = 1.0):
        for i in x:
            y[i] = pack.gain * pack.weights[i] * x[i] + offset

    field, scaled, weighed = ti.field(ti.f64, 9), *(ti.torch_function(k, {"y": "x"}) for k in (scale_by, weigh))
    pack = Pack(weights=np.arange(9.0), gain=0.5)
    field.fill(2)

    def loss(x, scale, steps):
        return weighed(scaled(waved(x * 2, scale=scale), field), pack).sum() + relaxed(x, [0.5, 1.5], steps)[1]

    fast = compiled(loss)
    for count, scale, steps in [(9, 1.5, 1), (5, 2.5, 2), (7, 0.1, 3), (7, tensor(), 3)]:
        x = tensor(count)
        assert_close(*[(y, *torch.autograd.grad(y, x)) for y in (fast(x, scale, steps), loss(x, scale, steps))])


@needs_torch(2, 8)
def test_compiled_calls_draw_afresh_and_their_gradients_agree():
    jittered, x = ti.torch_function(jitter, {"y": "x"}), torch.ones(3, dtype=torch.float64, requires_grad=True)
    first, second = compiled(lambda x: (jittered(x), jittered(x)))(x)
    assert not torch.equal(first, second)
    assert_close(torch.autograd.grad(first.sum(), x)[0], 2 * first)


def test_compile_gives_the_same_where_the_graph_may_break():
    field, scaled = ti.field(ti.f64, 9), ti.torch_function(scale_by, {"y": "x"})
    field.fill(2)

    def loss(x):
        return scaled(waved(x * 2, scale=1.5), field).sum()

    x = tensor(9)
    assert_close(*[(y, *torch.autograd.grad(y, x)) for y in (compiled(loss, fullgraph=False)(x), loss(x))])
