"""PyTorch tensors as arguments and in torch.autograd. `make test-torch` installs PyTorch and runs these."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import taichi_go as ti

torch = pytest.importorskip("torch")
Array = ti.types.ndarray()


@ti.kernel
def ripple(x: Array, weights: Array, y: Array, total: Array, gain: ti.f64 = 2.0):
    for i, j in x:
        value = gain * ti.sin(x[i, j]) * weights[j]
        y[i, j] = value
        total[None] += value**2


def ripple_function():
    return ti.torch_function(ripple, {"y": "x", "total": lambda x, weights, gain: x.new_zeros(())})


def tensor(*shape):
    return torch.rand(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1), requires_grad=True)


def test_kernels_share_the_memory_of_tensors(runtime):
    @ti.kernel
    def number(a: Array):
        for i, j in a:
            a[i, j] = 10 * i + j

    whole = torch.zeros(3, 4, dtype=torch.int16)
    number(whole.T[::2])
    assert whole.tolist() == [[0, 0, 10, 0], [1, 0, 11, 0], [2, 0, 12, 0]]
    for unusable in (torch.zeros(2, 2, dtype=torch.bfloat16), torch.zeros(2, 2, device="meta")):
        with pytest.raises(TypeError, match="cannot share the memory"):
            number(unusable)


def test_fields_trade_with_tensors(fresh):
    field = ti.Vector.field(2, ti.f32, 3)
    field.from_torch(tensor(3, 2))
    np.testing.assert_allclose(field.to_torch(), tensor(3, 2).detach(), rtol=1e-6)
    torch.from_dlpack(field)[1, 0] = 7
    assert field[1].x == 7


def test_gradients_match_finite_differences(runtime):
    function, x, weights = ripple_function(), tensor(3, 5), tensor(5)
    y, total = function(x, weights, gain=3.0)
    torch.testing.assert_close(y, 3 * x.sin() * weights)
    torch.testing.assert_close(total, (y**2).sum())
    assert torch.autograd.gradcheck(function, (x, weights), nondet_tol=1e-12)
    assert x.grad is None and weights.grad is None


def test_inputs_may_be_views_constants_or_repeated(fresh):
    def gradient(function):
        x = tensor(4, 4)
        (function(x.T, x[0]).sum() + function(x[1].expand(2, 4), torch.ones(4, dtype=x.dtype)).sum()).backward()
        return x.grad

    torch.testing.assert_close(gradient(lambda *a: ripple_function()(*a)[0]), gradient(lambda x, w: 2 * x.sin() * w))


def test_backward_draws_the_random_numbers_of_its_forward(fresh):
    @ti.data_oriented
    class Dropout:
        @ti.kernel
        def run(self, x: ti.types.ndarray(needs_grad=True), y: ti.types.ndarray(needs_grad=True)):
            for i in x:
                y[i] = x[i] * (ti.random() < 0.5)

    dropout, x = ti.torch_function(Dropout().run, {"y": "x"}), tensor(200)
    first, second = dropout(x), dropout(x)
    first.sum().backward()
    assert torch.equal(x.grad, (first != 0).double()) and not torch.equal(first, second)


def test_what_would_give_wrong_gradients_is_refused(fresh):
    x, weights = tensor(2, 2), tensor(2)
    with pytest.raises(ti.TaichiRuntimeError, match="writes to 'total'"):
        ti.torch_function(ripple, {"y": "x"})(x, weights, x.new_zeros(()))
    with pytest.raises(ti.TaichiRuntimeError, match="Did you mean 'total'"):
        ti.torch_function(ripple, {"totl": "x"})
    with pytest.raises(TypeError, match="`gain` of kernel `ripple` needs ndim=0"):
        ripple_function()(x, weights, tensor(2))
    changed = x + 0
    _, total = ripple_function()(changed, weights)
    changed += 1
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        total.backward()


def test_the_samples_in_the_manual(tmp_path):
    pytest.importorskip("jax")
    page = (Path(__file__).parents[1] / "docs" / "interop.md").read_text(encoding="utf-8")
    script, samples = tmp_path / "sample.py", [part.split("```")[0] for part in page.split("```py\n")[1:]]
    script.write_text("import taichi_go as ti\n" + "".join(samples), encoding="utf-8")
    assert runpy.run_path(str(script))["x"].grad.tolist() == [-2, -2, 4]
    ti.reset()


def test_the_gallery_trains_a_network_through_a_simulation(monkeypatch):
    monkeypatch.setenv("TI_GUI_FRAMES", "50")
    monkeypatch.setenv("TI_GUI_SHOW", "0")
    torch.manual_seed(0)
    assert runpy.run_path(str(Path(__file__).parents[1] / "examples" / "thrower.py"))["miss"] < 0.08
    ti.reset()
