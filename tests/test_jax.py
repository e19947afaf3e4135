"""`ti.jax_function` under JAX's transformations. `make test-torch` installs JAX and runs these."""

import functools
import pickle

import numpy as np
import pytest
from framework_kernels import jitter, relax, relax_in, relax_outputs, scale_by, wave, wave_in

import taichi_go as ti

jax = pytest.importorskip("jax")
jnp = jax.numpy
pytestmark = pytest.mark.usefixtures("fresh")
waved, relaxed = ti.jax_function(wave, {"y": "x"}), ti.jax_function(relax, relax_outputs(jnp))
X = np.array([0.3, 0.9, 0.5, 0.7])


@pytest.fixture(autouse=True)
def doubles():
    with jax.enable_x64(True):
        yield


@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        jax.grad,
        lambda f: jax.jit(jax.jacfwd(f)),
        lambda f: jax.jit(jax.hessian(f)),
        lambda f: jax.grad(lambda x: (jax.grad(f)(x) ** 2).sum()),
        lambda f: jax.jit(lambda x: jax.vmap(jax.grad(f), in_axes=1)(jnp.stack([x, 2 * x], 1))),
        lambda f: jax.jit(jax.grad(lambda x: jax.vmap(jax.checkpoint(f))(jnp.stack([x, 2 * x])).prod())),
    ],
)
def test_transformations(transform):
    def loss(wave, relax):
        return lambda x: (wave(x, x[0]) ** 2).sum() + relax(x, [x[1], 0.5], 2)[1]

    theirs = loss(functools.partial(wave_in, jnp), functools.partial(relax_in, jnp))
    np.testing.assert_allclose(*(transform(f)(jnp.asarray(X)) for f in (loss(waved, relaxed), theirs)), rtol=1e-12)


def test_traced_integers_templates_and_pickles():
    for ours, theirs in zip(jax.jit(relaxed)(X, (0.5, 1.5), 3), relax_in(np, X, (0.5, 1.5), 3), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    field, scaled = ti.field(ti.f64, 4), pickle.loads(pickle.dumps(ti.jax_function(scale_by, {"y": "x"})))
    field.fill(3)
    np.testing.assert_allclose(jax.jit(scaled, static_argnames="factor")(X, factor=field), 3 * X**2)


def test_random_numbers_follow_a_key():
    jittered, keys = ti.jax_function(jitter, {"y": "x"}), jax.random.split(jax.random.key(0))
    first, second = jax.jit(jax.vmap(lambda key: jittered(X, key=key)))(keys)
    assert (first != second).all()
    np.testing.assert_allclose(jax.grad(lambda x: jittered(x, key=keys[0]).sum())(X), 2 * first / X)
    with pytest.raises(ti.TaichiRuntimeError, match="needs key="):
        jax.jit(jittered)(X)


def test_mistakes_are_raised_while_tracing():
    with pytest.raises(ti.TaichiCompilationError, match=r"x\.shape\[0\]"):
        jax.eval_shape(waved, jnp.ones(()), 1.0)
    with pytest.raises(ti.TaichiRuntimeError, match="writes to 'y'"):
        jax.eval_shape(ti.jax_function(wave, {"x": "y"}), 1.0, X)
    with pytest.raises(TypeError, match="static_argnames"):
        jax.jit(ti.jax_function(scale_by, {"y": "x"}))(X, 2.0)
    with pytest.raises(ti.TaichiRuntimeError, match="reverse mode"):
        jax.jacfwd(jax.jacfwd(waved))(X, 1.0)
