"""`ti.graph`."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")
Arg, Kind = ti.graph.Arg, ti.graph.ArgKind


@ti.kernel
def turn(points: ti.types.ndarray(ndim=1), by: ti.math.mat2, shift: ti.f32):
    for i in points:
        points[i] = by @ points[i] + shift


def arguments():
    return (
        Arg(Kind.NDARRAY, "points", ti.math.vec2, ndim=1),
        Arg(Kind.MATRIX, "by", ti.math.mat2),
        Arg(Kind.SCALAR, "shift", ti.f32),
    )


def thrice():
    builder = ti.graph.GraphBuilder()
    builder.dispatch(turn, *arguments())
    sequence = builder.create_sequential()
    builder.append(sequence)
    builder.append(sequence)
    sequence.dispatch(turn, *arguments())
    return builder.compile()


def test_launches_run_in_order_on_ndarrays_and_numpy():
    held, plain = ti.Vector.ndarray(2, float, 3), np.zeros((3, 2), np.float32)
    for points in (held, plain):
        thrice().run({"points": points, "by": ti.Matrix([[0, 2], [1, 0]]), "shift": 1})
    assert held.to_numpy().tolist() == plain.tolist() == [[5, 4]] * 3


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"shift": "far"}, "'shift' is f32"),
        ({"by": [1, 2, 3]}, "'by' is f32\\[2, 2\\]"),
        ({"points": np.zeros((3, 2))}, "given an ndarray with dtype=f64"),
        ({"shift": None, "shfit": 1}, "shfit"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_runs(change, complaint):
    points = np.zeros((3, 2), np.float32)
    given = {"points": points, "by": [[1, 0], [0, 1]], "shift": 1} | change
    with pytest.raises(ti.TaichiRuntimeError, match=complaint):
        thrice().run({name: value for name, value in given.items() if value is not None})
    assert not points.any()


def test_a_dispatch_that_does_not_suit_its_kernel_is_refused():
    points, by, _ = arguments()
    with pytest.raises(ti.TaichiCompilationError, match="`shift` of kernel `turn`"):
        ti.graph.GraphBuilder().dispatch(turn, points, by, Arg(Kind.SCALAR, "shift", ti.i32))
    with pytest.raises(ti.TaichiRuntimeError, match="one name"):
        ti.graph.GraphBuilder().dispatch(turn, points, by, Arg(Kind.SCALAR, "by", ti.f32))
