"""A launch leaves a tensor as PyTorch expects to find it."""

import numpy as np
import pytest

import taichi_go as ti

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("fresh")
Array = ti.types.ndarray()


@ti.kernel
def increment(values: Array):
    for i in values:
        values[i] += 1


@ti.kernel
def total(values: Array) -> ti.f32:
    result = 0.0
    for i in values:
        result += values[i]
    return result


@ti.kernel
def cube(x: Array, y: Array):
    for i in x:
        y[i] = x[i] ** 3


def test_write_reaches_subclass_whose_detach_copies():
    class Snapshotting(torch.Tensor):
        def detach(self):
            return super().detach().clone()

    values = torch.zeros(3).as_subclass(Snapshotting)
    increment(values)
    assert values.tolist() == [1, 1, 1]


def test_tensor_can_be_resized_after_a_launch():
    values = torch.zeros(3)
    increment(values)
    values.resize_(1000)
    assert values[:3].tolist() == [1, 1, 1]


def test_to_torch_gives_an_ordinary_resizable_tensor():
    result = ti.field(ti.f32, 3).to_torch().resize_(0)
    torch.arange(1000.0, out=result)
    assert result[-1] == 999


@pytest.mark.parametrize(
    "move",
    [torch.Tensor.share_memory_, lambda t: t.resize_(1 << 20).zero_(), lambda t: t.set_(torch.zeros(5, 2)[:, 1])],
)
def test_launch_context_follows_a_tensor_whose_storage_moves(move):
    values = torch.zeros(1 << 16)
    compiled = increment.compile(values)
    context = compiled.make_launch_context()
    context.set_arg_ndarray(0, values)
    compiled(context)
    move(values.zero_())
    version = values._version
    compiled(context)
    assert values.eq(1).all() and values._version > version


@pytest.mark.parametrize(("start", "size"), [(0, 0), (10, 0), (0, 3996), (999, 400)])
def test_tensor_larger_than_its_storage_is_refused(start, size):
    values = torch.ones(1000)[start:]
    assert total(values) == total(values) == 1000 - start
    values.untyped_storage().resize_(size)  # Sharded training frees parameters in this way.
    with pytest.raises(ValueError, match="`values`.*storage"):
        total(values)
    with pytest.raises(ValueError, match="storage"):
        ti.field(ti.f32, 1000 - start).from_torch(values)


def test_lazily_negated_tensor_is_read_with_its_sign():
    negated, cells = torch.tensor([1 + 2j, 3 + 4j]).conj().imag, ti.field(ti.f32, 2)
    cells.from_torch(negated)
    assert cells.to_numpy().tolist() == [-2, -4]
    assert [total(torch.ones(4)[::2]), total(negated), total(negated)] == [2, -6, -6]
    with pytest.raises(ValueError, match="resolve_neg"):
        increment(negated)


def test_from_torch_converts_bfloat16():
    cells = ti.field(ti.f32, 2)
    cells.from_torch(torch.tensor([1.5, -3], dtype=torch.bfloat16))
    assert cells.to_numpy().tolist() == [1.5, -3]


def test_autograd_notices_that_a_kernel_changed_a_saved_tensor():
    weights, inputs = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weights * inputs).sum()
    total(inputs)
    loss.backward(retain_graph=True)  # Reading is no change.
    increment(inputs)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_parameter_still_trains_after_a_launch_in_inference_mode():
    weights = torch.nn.Parameter(torch.ones(2))
    with torch.inference_mode():
        assert total(weights) == 2
    (3 * weights).sum().backward()
    assert weights.grad.tolist() == [3, 3]


def test_broadcast_output_gradient_reaches_every_input():
    x, y = torch.tensor([1.0, 2.0, 3.0], requires_grad=True), torch.zeros(3, requires_grad=True)
    cube(x, y)
    y.grad = torch.ones(1).expand(3)  # The backward pass of sum() hands on one like this.
    cube.grad(x, y)
    assert x.grad.tolist() == [3, 12, 27]


def test_tape_seeds_a_loss_whose_gradient_was_reset():
    x, loss = torch.tensor([2.0], requires_grad=True), torch.zeros(1, requires_grad=True)
    with ti.ad.Tape(loss):
        x.grad = loss.grad = None
        cube(x, loss)
    assert x.grad.tolist() == [12]


def test_write_reaches_a_subclass_that_intercepts_every_function():
    class Copying(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            result = super().__torch_function__(function, types, args, kwargs or {})
            return result.clone() if function in (torch.Tensor.detach, torch.Tensor.contiguous) else result

    values = torch.zeros(3).as_subclass(Copying)
    increment(values), increment(values)
    assert values.tolist() == [2, 2, 2]
    assert ti.torch_function(cube, {"y": "x"})(values).tolist() == [8, 8, 8]


def test_write_does_not_reach_a_lazy_clone():
    values = torch.zeros(3)
    increment(values)
    clone = torch._lazy_clone(values)
    increment(values)
    assert (values.tolist(), clone.tolist()) == ([2, 2, 2], [1, 1, 1])


def test_what_has_no_plain_memory_is_refused():
    total(torch.ones(3))
    for unusable in (torch.ones(3).to_sparse(), torch.ones(3, device="meta"), torch._efficientzerotensor(3)):
        with pytest.raises(ValueError, match="`values`.*cannot share"):
            total(unusable)
    with pytest.raises(ValueError, match="cannot share"):
        torch.func.vmap(total)(torch.ones(2, 3))


def test_every_exchange_leaves_tensors_resizable():
    cells, particles = ti.Vector.field(2, ti.f32, 3), ti.Struct.field({"mass": ti.f32}, shape=3)
    pairs, masses, weights = torch.ones(3, 2), torch.ones(3), torch.ones(3, requires_grad=True)
    cells.from_torch(pairs), cells.from_numpy(pairs), particles.from_torch({"mass": masses}), total(weights)
    made = [cells.to_torch(keep_dims=True), particles.to_torch()["mass"], ti.ndarray(ti.u8, 2).to_torch()]
    assert [each.tolist() for each in made] == [[[[1], [1]]] * 3, [1, 1, 1], [0, 0]]
    assert all(each.untyped_storage().resizable() for each in (pairs, masses, weights, weights.grad, *made))


@pytest.mark.parametrize(
    "convert", [torch.Tensor.to_sparse, lambda t: t.to(torch.float8_e5m2), torch.Tensor.requires_grad_]
)
def test_from_torch_converts_other_kinds_of_tensor(convert):
    particles = ti.Struct.field({"mass": ti.f32}, shape=2)
    particles.from_torch({"mass": convert(torch.tensor([1.5, 0]))})
    assert particles.mass.to_numpy().tolist() == [1.5, 0]


def test_only_what_a_launch_writes_gets_a_new_version():
    pack = ti.types.argpack(x=Array, y=Array)

    @ti.kernel
    def packed(p: pack):
        for i in p.x:
            p.y[i] = 1 // int(p.x[i])

    x, y = torch.ones(3, requires_grad=True), torch.zeros(3, requires_grad=True)
    cube(x, y)

    def changed(launch):
        before = [each._version for each in (x, y, x.grad, y.grad)]
        launch()
        return [each._version > old for each, old in zip((x, y, x.grad, y.grad), before)]

    for _ in range(2):
        assert changed(lambda: cube.compile(x, y)) == [False] * 4
        assert changed(lambda: cube(x, y[:].detach())) == [False, True, False, False]
        assert changed(lambda: packed(pack(x, y))) == [False, True, False, False]
        assert changed(lambda: cube.grad(x, y)) == [False, False, True, True]
        failing = pack(torch.zeros(3), y)
        assert changed(lambda p=failing: pytest.raises(ZeroDivisionError, packed, p)) == [False, True, False, False]


def test_a_tensor_made_in_inference_mode_can_be_written():
    with torch.inference_mode():
        values = torch.zeros(2)
        increment(values), increment(values)
    increment(values)
    assert values.tolist() == [3, 3]


def test_a_launch_gives_back_a_gradient_that_was_reset():
    weights = torch.nn.Parameter(torch.ones(2))
    for _ in range(3):
        weights.grad = None
        total(weights)
        assert weights.grad.tolist() == [0, 0]


def test_outputs_may_not_share_the_cells_of_their_gradients():
    @ti.kernel
    def twice(x: Array, y: Array, z: Array):
        for i in x:
            y[i], z[i] = x[i], x[i]

    x, y, z = (torch.ones(3, requires_grad=True) for _ in range(3))
    y.grad, z.grad = torch.ones(3, 2).unbind(1)
    twice.grad(x, y, z)
    assert x.grad.tolist() == [2, 2, 2]
    y.grad = z.grad = torch.ones(3)  # The backward pass of y + z hands on one like this.
    twice(x, y, z)
    with pytest.raises(ValueError, match="overlaps that of `z`"):
        twice.grad(x, y, z)


def test_tape_follows_a_loss_whose_storage_moves():
    x, loss = torch.tensor([2.0], requires_grad=True), torch.zeros(1, requires_grad=True)
    with ti.ad.Tape(loss):
        loss.share_memory_(), loss.grad.share_memory_()
        cube(x, loss)
    assert (loss.tolist(), x.grad.tolist()) == ([8], [12])


def test_a_torch_tensor_sees_an_array_change_only_where_it_is_shared():
    cells = ti.field(ti.f32, 2)
    copied, shared = cells.to_torch(), torch.from_dlpack(cells)
    cells.from_numpy(np.ones(2))
    assert (copied.tolist(), shared.tolist()) == ([0, 0], [1, 1])


@pytest.mark.skipif(not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"), reason="this PyTorch has no C interface")
@pytest.mark.parametrize(
    "make",
    [
        torch.ones,
        lambda n: torch.ones(3 * n)[1::3],
        lambda n: torch.ones(n, dtype=torch.bool),
        lambda n: torch.ones(n, dtype=torch.uint8),
        lambda n: torch.ones(n, dtype=torch.float16),
        lambda n: torch.nn.Parameter(torch.ones(n)),
    ],
)
def test_tensors_are_served_in_c_from_their_second_call(make, monkeypatch):
    tensors = [make(n) for n in (3, 0, 90)]
    assert [total(each) for each in tensors] == [3, 0, 90]
    monkeypatch.setattr(total, "_launch", None)
    assert [total(each) for each in tensors] == [3, 0, 90]


def test_a_route_tells_tensors_apart_by_type_and_gradient():
    @ti.kernel
    def first(values: Array) -> ti.f32:
        return values[0]

    kinds = [torch.float32, torch.int32, torch.uint32, torch.float16, torch.int16]
    for _ in range(2):
        assert [first(torch.ones(2, dtype=kind)) for kind in kinds] == [1] * 5
        with pytest.raises(ValueError, match="bfloat16"):
            first(torch.ones(2, dtype=torch.bfloat16))
    x, y = torch.ones(2, requires_grad=True), torch.ones(2, requires_grad=True)
    for seed in (1.0, 2.0, 3.0):
        x.grad, y.grad = torch.zeros(2), torch.full((2,), seed)
        cube.grad(x.detach(), y.detach().requires_grad_())
        cube.grad(x, y)
        assert x.grad.tolist() == [3 * seed] * 2
