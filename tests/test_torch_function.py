"""`ti.torch_function` under the rules of autograd."""

import dataclasses
import pickle

import numpy as np
import pytest

import taichi_go as ti

torch = pytest.importorskip("torch")
pytest.importorskip("torch.utils.checkpoint")
pytestmark = pytest.mark.usefixtures("fresh")
Array = ti.types.ndarray()


@ti.kernel
def cube(x: Array, y: Array):
    for i in x:
        y[i] = x[i] ** 3


def test_third_derivative_is_refused():
    cubed, x = ti.torch_function(cube, {"y": "x"}), torch.tensor([2.0], requires_grad=True)
    (slope,) = torch.autograd.grad((cubed(x) + x**2).sum(), x, create_graph=True)
    (bend,) = torch.autograd.grad(slope.sum(), x, create_graph=True)
    assert (slope.tolist(), bend.tolist()) == ([16], [14])
    with pytest.raises(RuntimeError, match="third derivative"):
        torch.autograd.grad(bend.sum(), x)


def test_backward_uses_vector_argument_as_it_was_in_forward():
    @ti.kernel
    def affine(x: Array, line: ti.math.vec2, y: Array):
        for i in x:
            y[i] = line[0] * x[i] + line[1]

    x, line = torch.ones(2, requires_grad=True), [2.0, 1.0]
    y = ti.torch_function(affine, {"y": "x"})(x, line)
    line[0] = 7.0
    y.sum().backward()
    assert x.grad.tolist() == [2, 2]


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpoint_recomputes_with_the_same_random_numbers(use_reentrant):
    @ti.kernel
    def jitter(x: Array, y: Array):
        for i in x:
            y[i] = x[i] * ti.random()

    jittered, x = ti.torch_function(jitter, {"y": "x"}), torch.ones(8, requires_grad=True)
    y = torch.utils.checkpoint.checkpoint(lambda x: jittered(x) ** 2, x, use_reentrant=use_reentrant)
    y.sum().backward()
    torch.testing.assert_close(x.grad, 2 * y.detach())


def test_function_takes_tensor_made_in_inference_mode():
    @ti.kernel
    def double(x: ti.types.ndarray(needs_grad=True), y: ti.types.ndarray(needs_grad=True)):
        for i in x:
            y[i] = 2 * x[i]

    with torch.inference_mode():
        features = torch.ones(2)
    assert ti.torch_function(double, {"y": "x"})(features).tolist() == [2, 2]


def test_function_pickles_as_its_kernel_does():
    cubed = pickle.loads(pickle.dumps(ti.torch_function(cube, {"y": "x"})))
    assert cubed(torch.tensor([2.0])).tolist() == [8]


def test_function_can_be_a_class_attribute_of_a_module():
    class Layer(torch.nn.Module):
        cubed = ti.torch_function(cube, {"y": "x"})

        def forward(self, x):
            return self.cubed(x)

    assert Layer()(torch.tensor([2.0])).tolist() == [8]


def test_gradient_flows_through_the_first_contents_of_an_output():
    @ti.kernel
    def drift(start: Array, velocity: Array, position: Array):
        for i in position:
            position[i] += 0.5 * velocity[i]

    start, velocity = torch.ones(2, requires_grad=True), torch.ones(2, requires_grad=True)
    position = ti.torch_function(drift, {"position": lambda start, velocity: start})(start, velocity)
    position.sum().backward()
    assert position.tolist() == [1.5, 1.5]
    assert start.grad.tolist() == [1, 1]


def test_gradient_reaches_a_tensor_inside_an_argpack():
    Layer = ti.types.argpack(weights=Array)

    @ti.kernel
    def weigh(x: Array, layer: Layer, y: Array):
        for i in x:
            y[i] = layer.weights[i] * x[i]

    x, weights = torch.full((2,), 3.0), torch.ones(2, requires_grad=True)
    y = ti.torch_function(weigh, {"y": "x"})(x, Layer(weights=weights))
    (y + weights).sum().backward()
    assert weights.grad.tolist() == [4, 4]


def test_first_contents_that_are_overwritten_get_no_gradient():
    @ti.kernel
    def patch(x: Array, y: Array):
        y[0] = 5
        y[1] = 3 * x[1]

    x = torch.ones(3, requires_grad=True)
    y = ti.torch_function(patch, {"y": lambda x: 2 * x})(x)
    for _ in range(2):
        y.sum().backward(retain_graph=True)
    assert (y.tolist(), x.grad.tolist(), x.tolist()) == ([5, 3, 2], [0, 6, 4], [1, 1, 1])


def test_backward_uses_every_argument_as_it_was_in_forward():
    @dataclasses.dataclass
    class Settings:
        gain: int

    Pair = ti.types.struct(gain=ti.f32)
    Pack = ti.types.argpack(gain=ti.f32, gains=Array)

    @ti.kernel
    def scale(x: Array, settings: ti.template(), pair: Pair, pack: Pack, y: Array):
        y[0] = settings.gain * pair.gain * pack.gain * pack.gains[0] * x[0]

    x, settings, pair, pack = torch.ones(1, requires_grad=True), Settings(2), Pair(3), Pack(5, np.array([7]))
    y = ti.torch_function(scale, {"y": "x"})(x, settings, pair, pack)
    settings.gain = pair.gain = pack.gain = pack.gains[0] = 0
    y.backward()
    assert x.grad.tolist() == [210]


def test_random_numbers_follow_the_seed_of_the_runtime(fresh):
    @ti.kernel
    def noise(x: Array, y: Array):
        y[0] = ti.random()

    function = ti.torch_function(noise, {"y": "x"})

    def draws(seed):
        fresh(random_seed=seed)
        return [function(torch.ones(1)).item() for _ in range(3)]

    assert draws(1) == draws(1) != draws(2) and len(set(draws(1))) == 3
