"""Forward mode around gradient kernels."""

import math

import numpy as np
import pytest

import taichi_go as ti


def curvature(kernel, x, loss, direction):
    """Return the Hessian times a direction, and the same by finite differences of the gradient."""

    def gradient():
        x.grad.fill(0)
        loss[None], loss.grad[None] = 0, 1
        kernel()
        kernel.grad()
        return x.grad.to_numpy()

    point, step, slopes = x.to_numpy(), 1e-6, []
    for moved in (point + step * direction, point - step * direction, point):
        x.from_numpy(moved)
        slopes.append(gradient())
    with ti.ad.FwdMode(loss=x.grad, param=x, seed=direction):
        gradient()
        np.testing.assert_allclose(gradient(), slopes[2], rtol=1e-7, atol=1e-7)
    return x.grad.dual.to_numpy(), (slopes[0] - slopes[1]) / (2 * step)


def fields(element, shape):
    return (ti.field(kind, size, needs_grad=True, needs_dual=True) for kind, size in [(element, shape), (ti.f64, ())])


def test_loops_branches_and_fields_in_between(runtime):
    runtime(default_fp=ti.f64)
    x, loss = fields(ti.f64, 600)
    between = ti.field(ti.f64, 600, needs_grad=True, needs_dual=True)

    @ti.kernel
    def energy():
        for i in x:
            value = x[i]
            while value < 3:
                value = value * 1.5 + math.erf(x[(i + 1) % 600])
            between[i] = math.lgamma(value) if i % 2 else math.frexp(value)[0] ** 3
        for i in x:
            loss[None] += between[i] * between[599 - i]

    random = np.random.default_rng(0)
    x.from_numpy(random.uniform(0.2, 1, 600))
    np.testing.assert_allclose(*curvature(energy, x, loss, random.normal(size=600)), rtol=1e-5, atol=1e-6)


def test_an_adjoint_of_zero_keeps_its_tangent_and_a_dropped_arm_has_none(fresh):
    fresh(default_fp=ti.f64)
    x, loss = fields(ti.f64, 2)

    @ti.kernel
    def energy():
        for i in x:
            loss[None] += ti.select(x[i] > 0, (ti.sqrt(x[i]) - 2) ** 2, x[i] ** 2)

    x.from_numpy(np.array([4.0, -1.0]))
    assert curvature(energy, x, loss, np.ones(2))[0].tolist() == [0.125, 2]


@pytest.mark.parametrize("size", [2, 3])
def test_decompositions(fresh, size):
    fresh(default_fp=ti.f64)
    x, loss = fields(ti.types.matrix(size, size, ti.f64), 4)

    @ti.kernel
    def energy():
        for i in x:
            U, S, V = ti.svd(x[i])
            R, _ = ti.polar_decompose(x[i])
            values, vectors = ti.sym_eig(x[i] + x[i].transpose())
            loss[None] += (U @ S**3 @ V.transpose())[0, 1] + R[1, 0] * S[0, 0] + values[0] * vectors[0, 1] ** 2

    random = np.random.default_rng(size)
    x.from_numpy(random.normal(size=(4, size, size)))
    np.testing.assert_allclose(*curvature(energy, x, loss, random.normal(size=(4, size, size))), rtol=1e-5, atol=1e-6)


def test_sparse_fields(runtime):
    x, loss = ti.field(ti.f64), ti.field(ti.f64, (), needs_grad=True, needs_dual=True)
    ti.root.pointer(ti.i, 4).dense(ti.i, 2).place(x, x.grad, x.dual)

    @ti.kernel
    def energy():
        for i in x:
            loss[None] += x[i] ** 3

    x[2], x[3], loss.grad[None] = 1, 2, 1
    with ti.ad.FwdMode(loss, x, seed=np.ones(8)):
        energy()
        energy.grad()
    assert x.grad.dual.to_numpy().tolist() == [0, 0, 6, 12, 0, 0, 0, 0]
