"""A negative number that is written as an index counts from the end. One that is computed does not."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = [pytest.mark.usefixtures("runtime"), pytest.mark.filterwarnings("error")]

BOARD = np.arange(12, dtype=np.int32).reshape(3, 4)
LAST = -1


def make_field(kind):
    field = ti.field(ti.i32, BOARD.shape, order="ji") if kind == "transposed" else ti.field(ti.i32)
    if kind != "transposed":
        getattr(ti.root, kind)(ti.ij, (1, 2)).dense(ti.ij, (3, 2)).place(field)
    source = ti.field(ti.i32, BOARD.shape)
    source.from_numpy(BOARD)
    field.copy_from(source)
    return field


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize("kind", ["array", "dense", "transposed", "pointer", "bitmasked"])
def test_reads_and_writes_agree_with_numpy(runtime, kind, debug):
    runtime(debug=debug)
    board, expected = BOARD.copy() if kind == "array" else make_field(kind), BOARD.copy()

    @ti.pyfunc
    def play(a: ti.template()):
        for i in range(3):
            a[i, -1] += a[i, -4] * 10
        a[-2, 1] = a[-1, -1]

    annotation = ti.types.ndarray() if kind == "array" else ti.template()

    @ti.kernel
    def run(a: annotation) -> int:
        play(a)
        return a[ti.Vector([1]), -2]

    play(expected)
    assert run(board) == expected[1, -2]
    assert np.asarray(board).tolist() == expected.tolist()


def test_offsets_and_clamping_keep_their_meaning():
    shifted = ti.field(ti.i32, BOARD.shape, offset=(-2, 0))
    shifted.from_numpy(BOARD)

    @ti.kernel
    def look(clamped: ti.types.ndarray(boundary="clamp")) -> ti.math.ivec2:
        return [shifted[-1, -1], clamped[-1, -1]]

    assert look(BOARD + 100).to_list() == [7, 100]


def test_matrices_structs_and_lists():
    points, lists = ti.Struct.field({"at": ti.math.ivec2}, shape=3), ti.field(ti.i32)
    ti.root.dense(ti.i, 2).dynamic(ti.j, 16).place(lists)

    @ti.kernel
    def look(m: ti.types.matrix(3, 4, int)) -> ti.math.ivec3:
        points[-1].at[-1] = m[-2, -1]
        lists[-1].append(8)
        lists[-1].append(9)
        return [points[2].at.y, lists[1, -1], lists[-1, -2]]

    assert look(BOARD).to_list() == [7, 9, 8]


def test_a_computed_index_stays_out_of_range(capfd):
    @ti.kernel
    def look(a: ti.types.ndarray(), at: int) -> int:
        return a[at] + a[LAST] + a[0 - 1] + a[-5]

    @ti.kernel
    def row(a: ti.types.ndarray()) -> int:
        return a[1, LAST]

    @ti.kernel
    def entry(v: ti.math.ivec2) -> int:
        return v[-3]

    with pytest.warns(RuntimeWarning):
        assert look(np.ones(4, np.int32), -1) == 0
    row(BOARD)
    assert "negative" in capfd.readouterr().err
    with pytest.raises(ti.TaichiIndexError):
        entry([1, 2])


def test_literal_negative_index_counts_from_the_end():
    board = ti.field(ti.i32, shape=(3, 4))
    centred = ti.field(ti.i32, shape=4, offset=-2)
    seen = ti.field(ti.i32, shape=4)

    @ti.kernel
    def look(samples: ti.types.ndarray(), corner: ti.math.ivec3):
        seen[0] = board[1, -1]
        seen[1] = samples[-2]
        seen[2] = corner[-1]
        seen[3] = centred[-1]  # an axis with an offset owns its negative indices
        samples[-1] = 99

    board.from_numpy(np.arange(12, dtype=np.int32).reshape(3, 4))
    centred.from_numpy(np.array([20, 21, 22, 23], np.int32))
    samples = np.array([5, 6, 8, 9], np.int32)
    look(samples, ti.math.ivec3(30, 31, 32))
    assert seen.to_numpy().tolist() == [7, 8, 32, 21]
    assert samples.tolist() == [5, 6, 8, 99]
