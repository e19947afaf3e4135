"""ti.math and ti.randn against NumPy."""

import numpy as np
import pytest

import taichi_go as ti
from taichi_go import math as tm

X = np.concatenate([[[0, 0], [-4, 0], [1, 0], [0, -1]], np.random.default_rng(0).uniform(-3, 3, (33, 2))])
Y = np.random.default_rng(1).uniform(0.5, 2, X.shape)
Z, W = X @ [1, 1j], Y @ [1, 1j]
DIRECTION, NORMAL = (Y * [1, -1]) / np.abs(W)[:, None], np.array([0, 1])


def parts(numbers):
    return np.stack([numbers.real, numbers.imag], axis=1)


def refracted(eta):
    sine = eta * DIRECTION[:, 0]
    return np.where(sine[:, None] <= 1, np.stack([sine, -np.sqrt(np.abs(1 - sine**2))], axis=1), 0)


@ti.pyfunc
def everything(x, y):
    down, up = tm.normalize(y * [1, -1]), tm.vec2(0, 1)
    return {
        "mix": tm.mix(x, y, 0.25),
        "clamp": tm.clamp(x, -1, y),
        "step": tm.step(0, x),
        "smoothstep": tm.smoothstep(0, y, x),
        "sign": tm.sign(x),
        "fract": tm.fract(x),
        "mod": tm.mod(x, y),
        "log2": tm.log2(y),
        "angles": tm.degrees(x) + tm.radians(y),
        "geometry": tm.vec2(tm.dot(x, y) + tm.cross(x, y), tm.length(x) + tm.distance(x, y)),
        "reflect": tm.reflect(down, up),
        "refract": tm.refract(down, up, 1.5),
        "cmul": tm.cmul(x, tm.cconj(y)),
        "cdiv": tm.cdiv(x, y) + tm.cinv(y),
        "csqrt": tm.csqrt(x),
        "cexp": tm.cexp(x) + tm.clog(y),
        "cpow": tm.cpow(x, 1.5),
        "rotation2d": tm.rotation2d(y[0]) @ x + tm.vdir(y[1]),
    }


PROGRESS = np.clip(X / Y, 0, 1)
EXPECTED = {
    "mix": 0.75 * X + 0.25 * Y,
    "clamp": np.clip(X, -1, Y),
    "step": X >= 0,
    "smoothstep": 3 * PROGRESS**2 - 2 * PROGRESS**3,
    "sign": np.sign(X),
    "fract": X % 1,
    "mod": X % Y,
    "log2": np.log2(Y),
    "angles": np.degrees(X) + np.radians(Y),
    "geometry": np.stack([parts(Z.conj() * W).sum(axis=1), np.abs(Z) + np.abs(Z - W)], axis=1),
    "reflect": DIRECTION * [1, -1],
    "refract": refracted(1.5),
    "cmul": parts(Z * W.conj()),
    "cdiv": parts((Z + 1) / W),
    "csqrt": parts(np.sqrt(Z)),
    "cexp": parts(np.exp(Z) + np.log(W)),
    "cpow": parts(Z**1.5),
    "rotation2d": parts(Z * np.exp(1j * Y[:, 0]) + np.exp(1j * Y[:, 1])),
}


def test_in_kernels(runtime):
    names, found = list(EXPECTED), np.zeros((len(EXPECTED), *X.shape), np.float32)
    vectors = ti.types.ndarray(tm.vec2)

    @ti.kernel
    def evaluate(x: vectors, y: vectors, out: vectors):
        for i in x:
            results = everything(x[i], y[i])
            for k in ti.static(range(len(names))):
                out[k, i] = results[names[k]]

    evaluate(X.astype(np.float32), Y.astype(np.float32), found)
    for name, values in zip(names, found):
        np.testing.assert_allclose(values, EXPECTED[name], rtol=1e-5, atol=1e-5, err_msg=name)


def test_in_python_scope(fresh):
    results = [everything(ti.Vector(x), ti.Vector(y)) for x, y in zip(X, Y)]
    for name, expected in EXPECTED.items():
        np.testing.assert_allclose([each[name] for each in results], expected, rtol=1e-5, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nan_and_infinity_are_seen_under_fast_math(runtime, dtype):
    @ti.kernel
    def classify(values: ti.types.ndarray(), kinds: ti.types.ndarray()):
        for i in values:
            kinds[i] = 2 * tm.isnan(values[i]) + tm.isinf(values[i])

    values, kinds = np.array([0, np.nan, np.inf, -np.inf, np.finfo(dtype).max] * 5, dtype), np.zeros(25, np.int32)
    classify(values, kinds)
    assert kinds.tolist() == [0, 2, 1, 1, 0] * 5


def test_transformation_matrices(fresh):
    @ti.kernel
    def matrices() -> tuple[tm.mat4, tm.mat4, tm.mat4, tm.mat4]:
        x, y, z = tm.vec3(2, 0, 0), tm.vec3(0, 1, 0), tm.vec3(0, 0, 1)
        composed = tm.rot_by_axis(z, 0.2) @ tm.rot_by_axis(x, 0.1) @ tm.rot_by_axis(y, 0.3)
        moved = tm.translate(1, 2, 3) @ tm.scale(4, 5, 6) @ tm.eye(4)
        return tm.rot_by_axis(x / 2 + y + z, 2 * tm.pi / 3), composed, tm.rotation3d(0.1, 0.2, 0.3), moved

    cycle, composed, direct, moved = (matrix.to_numpy() for matrix in matrices())
    np.testing.assert_allclose([1, 2, 3, 1] @ cycle, [3, 1, 2, 1], atol=1e-6)
    np.testing.assert_allclose(direct, composed, atol=1e-6)
    assert (moved @ [1, 1, 1, 1]).tolist() == [5, 7, 9, 1]


def test_types_follow_the_defaults(fresh):
    fresh(default_fp=ti.f64, default_ip=ti.i64)
    assert (tm.mat3.dtype, tm.ivec2.dtype, tm.uvec4.dtype) == (ti.f64, ti.i64, ti.u64)


@pytest.mark.parametrize("dtype", [None, ti.f64])
def test_randn_is_standard_normal(runtime, dtype):
    @ti.kernel
    def draw(out: ti.types.ndarray()):
        for i in out:
            out[i] = ti.randn(dtype)

    draws = np.zeros(100_000)
    draw(draws)
    np.testing.assert_allclose([np.mean(draws**k) for k in (1, 2, 3, 4)], [0, 1, 0, 3], atol=0.1)
    assert (draws == draws.astype(np.float32)).all() == (dtype is None)
