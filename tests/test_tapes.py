"""`ti.ad`: what tapes and forward mode record, clear and check."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


class Squares:
    def __init__(self):
        x = self.x = ti.field(ti.f64, shape=4, needs_grad=True, needs_dual=True)
        loss = self.loss = ti.field(ti.f64, shape=(), needs_grad=True, needs_dual=True)
        x.fill(3)

        @ti.kernel
        def add(scale: ti.f64):
            for i in x:
                loss[None] += scale * x[i] ** 2

        @ti.kernel
        def overwrite():
            x[1] = 7

        self.add, self.overwrite = add, overwrite


def test_a_tape_clears_on_entry_unless_told_not_to():
    s = Squares()
    for clear, expected in (True, 18), (True, 18), (False, 36):
        with ti.ad.Tape(s.loss, clear_gradients=clear) as tape:
            s.add(1)
            s.add(scale=2)
        assert (s.loss[None], s.x.grad[0]) == (108, expected)
    assert tape.calls == [(s.add, (1,)), (s.add, (2,))]


def test_clearing_spares_values_and_duals_that_share_a_node_with_gradients():
    a, b = ti.Vector.field(2, ti.f32), ti.field(ti.f32)
    ti.root.dense(ti.i, 5).place(a, a.grad, b.dual)
    ti.root.dense(ti.i, 3).dense(ti.i, 2).place(b.grad)
    ti.root.dense(ti.i, 6).place(b)
    everything = a, a.grad, b, b.grad, b.dual
    for field in everything:
        field.fill(1)
    ti.ad.clear_all_gradients()
    assert [np.unique(field.to_numpy()).tolist() for field in everything] == [[1], [0], [1], [0], [1]]


def test_arguments_are_recorded_by_value():
    s = Squares()
    Weights = ti.types.struct(last=ti.f32)

    @ti.kernel
    def weigh(first: ti.math.vec2, more: Weights):
        s.loss[None] += first.x * s.x[0] + more.last * s.x[1]

    first, more = ti.Vector([1.0, 0.0]), Weights(2)
    with ti.ad.Tape(s.loss):
        weigh(first, more)
        first.x, more.last = 10, 20
        weigh(first, more)
    assert s.x.grad.to_numpy().tolist() == [11, 22, 0, 0]


def test_struct_fields_ndarrays_and_methods():
    @ti.data_oriented
    class Bodies:
        def __init__(self):
            self.all = ti.Struct.field({"mass": ti.f32, "speed": ti.math.vec2}, shape=3, needs_grad=True)

        @ti.kernel
        def energy(self, height: ti.types.ndarray(), total: ti.types.ndarray()):
            for i in self.all:
                total[None] += self.all[i].mass * (self.all[i].speed.norm_sqr() / 2 + height[i])

    bodies, height, total = Bodies(), ti.ndarray(ti.f32, 3, needs_grad=True), ti.ndarray(ti.f32, (), needs_grad=True)
    bodies.all.fill(2)
    height.fill(5)
    for repeats in 1, 2:
        with ti.ad.Tape(total):
            bodies.energy(height, total)
        assert total[None] == 54
        assert bodies.all.grad[1].mass == 9 * repeats and bodies.all.grad[1].speed.x == 4 * repeats
        assert height.grad[1] == 2 * repeats


def test_pytorch_tensors():
    torch = pytest.importorskip("torch")

    @ti.kernel
    def cubes(x: ti.types.ndarray(), total: ti.types.ndarray()):
        for i in x:
            total[0] += x[i] ** 3

    x, total = torch.tensor([1.0, 2.0], requires_grad=True), torch.ones(1, requires_grad=True)
    with ti.ad.Tape(total):
        cubes(x, total)
    assert (total.item(), x.grad.tolist()) == (9, [3, 12])


def test_replaced_and_hidden_functions():
    s = Squares()

    @ti.ad.no_grad
    def hidden():
        s.add(100)

    @ti.ad.grad_replaced
    def replaced(scale):
        hidden()
        s.add(scale)

    with pytest.raises(RuntimeError, match="grad_for"), ti.ad.Tape(s.loss):
        replaced(1)

    @ti.ad.grad_for(replaced)
    def doubled(scale):
        s.add.grad(2 * scale)

    with ti.ad.Tape(s.loss):
        hidden()
        replaced(scale=5)
        s.add(1)
    assert (s.loss[None], s.x.grad[0]) == (206 * 36, 66)
    with ti.ad.FwdMode(s.loss, s.x, seed=[1, 0, 0, 0]):
        replaced(5)
    assert (s.loss.dual[None], s.x.dual[0]) == (30, 0)
    for unsuitable in replaced, hidden, s.add:
        with pytest.raises(RuntimeError):
            ti.ad.grad_for(unsuitable)(doubled)


def test_an_exception_ends_the_tape_without_gradients():
    s = Squares()
    with pytest.raises(RuntimeError, match="inside a ti.ad.Tape"), ti.ad.Tape(s.loss) as tape:
        s.add(1)
        with ti.ad.Tape(s.loss):
            s.add(1)
    s.add(1)
    assert (len(tape.calls), s.x.grad[0]) == (1, 0)
    with pytest.raises(RuntimeError, match="only once"), tape:
        s.add(1)


def test_unsuitable_losses_and_seeds():
    s = Squares()
    plain = ti.field(ti.f32, shape=())
    for loss in None, s.x, plain, ti.field(ti.i32, shape=()), ti.ndarray(ti.f32, 1), ti.ndarray(ti.f32, 2, True):
        with pytest.raises(RuntimeError, match="loss|not placed"), ti.ad.Tape(loss):
            s.add(1)
    for loss, param, seed in (s.loss, s.x, None), (s.loss, s.x, [1]), (plain, s.loss, None), (s.loss, [s.x], None):
        with pytest.raises(RuntimeError, match="FwdMode|not placed"), ti.ad.FwdMode(loss, param, seed):
            s.add(1)


def test_validation_finds_an_overwrite_in_a_later_kernel(fresh):
    with pytest.warns(RuntimeWarning, match="debug=True"):
        ti.ad.Tape(Squares().loss, validation=True)
    fresh(debug=True)
    s = Squares()
    for _ in range(2):
        with ti.ad.Tape(s.loss, validation=True):
            s.overwrite()
            s.add(1)
        assert s.x.grad.to_numpy().tolist() == [6, 0, 6, 6]
    with pytest.raises(ti.TaichiAssertionError, match=r"x\[1\] = 7"), ti.ad.Tape(s.loss, validation=True):
        s.add(1)
        s.overwrite()


def test_grad_check_passes_right_gradients_and_fails_wrong_ones():
    s = Squares()
    with ti.ad.Tape(s.loss, grad_check=[s.x]):
        s.overwrite()
        s.add(1)
    assert (s.loss[None], s.x.to_numpy().tolist(), s.x.grad[0]) == (76, [3, 7, 3, 3], 6)
    s.x.fill(3)
    with pytest.raises(AssertionError, match="finite differences"), ti.ad.Tape(s.loss, grad_check=[s.x]):
        s.add(1)
        s.overwrite()
    with (
        pytest.raises(RuntimeError, match="f64"),
        ti.ad.Tape(s.loss, grad_check=[ti.field(ti.f32, 1, needs_grad=True)]),
    ):
        s.add(1)


def test_the_gallery_optimisation_converges(monkeypatch):
    for name in set(os.environ) & {"DISPLAY", "WAYLAND_DISPLAY"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TI_GUI_FRAMES", "1")
    program = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "copyist.py"))
    first = program["error"][None]
    for _ in range(50):
        with ti.ad.Tape(program["error"]):
            program["compare"]()
        program["descend"](0.012)
    assert program["error"][None] < first / 20
