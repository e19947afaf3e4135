"""Python-scope vectors and matrices, against NumPy and against the same expression in a kernel."""

import copy
import operator

import numpy as np
import pytest

import taichi_go as ti

A = np.array([[4.0, 1, -2], [3, 5, 1], [-1, 2, 6]])
U, V = np.array([1.0, -2, 2]), np.array([3.0, 5, -1])

# name: (expression of a matrix and two vectors, NumPy's value)
EXPRESSIONS = {
    "products": (lambda a, u, v: (u @ a) @ (a @ a @ v), U @ A @ A @ A @ V),
    "transpose": (lambda a, u, v: a.transpose(), A.T),
    "inverse": (lambda a, u, v: a.inverse() * a.determinant() + a.trace(), np.linalg.inv(A) * np.linalg.det(A) + 15),
    "reductions": (lambda a, u, v: a.sum() + 10 * a.max() + 100 * v.min(), A.sum() + 60 - 100),
    "norms": (lambda a, u, v: u.norm(7) + u.norm_sqr() + u.norm_inv() + u.normalized(1), 4 + 9 + 1 / 3 + U / 4),
    "cross": (lambda a, u, v: u.cross(v) * u.dot(v) + u.xy.cross(v.xy), np.cross(U, V) * (U @ V) + 11),
    "outer": (lambda a, u, v: u.outer_product(v), np.outer(U, V)),
    "swizzles": (lambda a, u, v: u.zzx - v.bgr, U[[2, 2, 0]] - V[::-1]),
    "cast": (lambda a, u, v: (v / 2).cast(ti.i32), [1, 2, 0]),
    "stacking": (
        lambda a, u, v: ti.Matrix.rows([u, v]) @ ti.Matrix.cols([v, u]),
        np.array([U, V]) @ np.array([V, U]).T,
    ),
    "makers": (
        lambda a, u, v: (ti.Matrix.diag(3, u.z) + ti.Matrix.identity(float, 3)) @ (v + ti.Vector.unit(3, 1)),
        3 * (V + [0, 1, 0]),
    ),
    "mixed": (lambda a, u, v: ti.types.vector(4, float)(u.xy, 7, v.x) - ti.Vector([1, 1, 1, 1]), [0, -3, 6, 2]),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_both_scopes_agree_with_numpy(fresh, name):
    expression, expected = EXPRESSIONS[name]
    operands = ti.Matrix(A), ti.Vector(U), ti.Vector(V)
    np.testing.assert_allclose(expression(*operands), expected, rtol=1e-6)

    shape = np.shape(expected)
    result = ti.field([float, ti.types.vector, ti.types.matrix][len(shape)](*shape, float) if shape else float, ())

    @ti.kernel
    def evaluate(a: ti.types.matrix(3, 3, float), u: ti.types.vector(3, float), v: ti.types.vector(3, float)):
        result[None] = expression(a, u, v)

    evaluate(*operands)
    np.testing.assert_allclose(result.to_numpy(), expected, rtol=1e-5)


@pytest.mark.parametrize("name", "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor lt ge eq ne".split())
def test_operators_work_entry_by_entry(name):
    apply = getattr(operator, name)
    left, right = np.array([7, 2, 3]), np.array([2, 5, 3])
    for a, b in [(ti.Vector(left), ti.Vector(right)), (left.tolist(), ti.Vector(right)), (ti.Vector(left), right)]:
        assert apply(a, b).to_list() == apply(left, right).tolist()
    assert apply(np.int64(4), ti.Vector(right)).to_list() == apply(4, right).tolist()


def test_subscripts_slices_and_swizzles_assign():
    matrix, vector = ti.Matrix(A), ti.Vector([1, 2, 3])
    matrix[0, 1], matrix[:, 2] = 9, vector
    vector.zx = vector.xz
    assert matrix[:2, 1:].to_list() == [[9, 1], [5, 2]] and list(vector) == [3, 2, 1]
    assert A[0, 1] == 1


def test_an_element_of_a_field_computes_in_pythons_precision(fresh):
    pixels = ti.Vector.field(2, ti.u8, ())
    pixels[None] = [200, 100]
    snapshot = copy.copy(pixels[None])
    assert (pixels[None] + pixels[None]).to_list() == [400, 200]
    pixels.fill(0)
    assert snapshot.to_list() == [200, 100]


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda: ti.Matrix([[1, 2], [3]]), ti.TaichiTypeError),
        (lambda: ti.Vector(3), ti.TaichiTypeError),
        (lambda: ti.Vector(["1"]), ti.TaichiTypeError),
        (lambda: ti.Vector(U) + ti.Matrix(A), ti.TaichiTypeError),
        (lambda: ti.Vector(U).dot([1, 2]), ti.TaichiTypeError),
        (lambda: ti.Vector(U).transpose(), ti.TaichiTypeError),
        (lambda: ti.Matrix(A[:2]).trace(), ti.TaichiTypeError),
        (lambda: ti.Matrix(A)[0], AssertionError),
        (lambda: ti.Vector(U).w, ti.TaichiSyntaxError),
        (lambda: ti.types.vector(3, float)(1, 2), ti.TaichiSyntaxError),
        (lambda: ti.types.vector(0, float), ti.TaichiTypeError),
    ],
)
def test_misuse(misuse, error):
    with pytest.raises(error):
        misuse()
