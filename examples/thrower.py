"""A small network learns to throw spinning balls through a whirlwind. It needs PyTorch. Press space to start again."""

import torch

import taichi_go as ti
import taichi_go.math as tm

ti.init()

STEPS = 100
DT = 0.012
SIZE = 512
HAND = tm.vec2(0.08, 0.1)
EYE = tm.vec2(0.42, 0.5)

screen = ti.Vector.field(3, float, (SIZE, SIZE))


@ti.func
def wind(p):
    away = p - EYE
    return tm.vec2(-away.y, away.x) * 18 * ti.exp(-away.norm_sqr() / 0.05)


@ti.kernel
def fly(throws: ti.types.NDArray[tm.vec3, 1], paths: ti.types.NDArray[tm.vec2, 2]) -> None:
    """A throw is a velocity and a spin. The air drags on the ball, and the spin pushes it sideways."""
    for ball in throws:
        position, velocity, spin = HAND, throws[ball].xy + tm.vec2(0.8, 1.2), throws[ball].z
        for step in range(STEPS):
            air = wind(position) - velocity
            velocity += DT * (0.9 * air + spin * tm.vec2(-air.y, air.x) - tm.vec2(0, 1))
            position += DT * velocity
            paths[ball, step] = position


@ti.func
def tint(ball):
    return 0.6 + 0.4 * ti.cos(0.75 * ball + tm.vec3(0, 2, 4))


@ti.kernel
def draw(paths: ti.types.NDArray[tm.vec2, 2], targets: ti.types.NDArray[tm.vec2, 1]) -> None:
    for i, j in screen:
        p = tm.vec2(i, j) / SIZE
        swirl = 0.75 + 0.25 * ti.sin(60 * (p - EYE).norm() + 3 * tm.atan2(p.y - EYE.y, p.x - EYE.x))
        color = tm.vec3(0.04, 0.06, 0.12) + tm.vec3(0.05, 0.13, 0.2) * wind(p).norm() * swirl
        for ball in range(targets.shape[0]):
            color += tint(ball) * ti.exp(-((((p - targets[ball]).norm() - 0.02) * 400) ** 2))
        screen[i, j] = color
    for ball, step, i, j in ti.ndrange(targets.shape[0], STEPS // 2, (-6, 7), (-6, 7)):
        centre = paths[ball, 2 * step + 1] * SIZE
        pixel = int(centre) + tm.ivec2(i, j)
        if 0 <= pixel.min() and pixel.max() < SIZE:
            screen[pixel] += tint(ball) / (1 + ((pixel - centre).norm_sqr() / 4.4) ** 2)


simulate = ti.torch_function(fly, {"paths": lambda throws: throws.new_zeros(len(throws), STEPS, 2)})


def random_targets(count):
    return torch.tensor([0.55, 0.1]) + torch.rand(count, 2) * torch.tensor([0.4, 0.8])


def untrained() -> tuple[torch.nn.Module, torch.optim.Adam]:
    hidden = [torch.nn.Linear(2, 32), torch.nn.Tanh(), torch.nn.Linear(32, 32), torch.nn.Tanh()]
    network = torch.nn.Sequential(*hidden, torch.nn.Linear(32, 3))
    return network, torch.optim.Adam(network.parameters(), lr=0.004)


gui = ti.GUI("Thrower", screen.shape)
shown = torch.cartesian_prod(torch.tensor([0.65, 0.9]), torch.tensor([0.15, 0.38, 0.62, 0.85]))
(network, optimiser), step = untrained(), 0
while gui.running and not gui.get_event(gui.ESCAPE):
    if gui.is_pressed(gui.SPACE):
        (network, optimiser), step = untrained(), 0
    step += 1
    targets = random_targets(256)
    miss = (simulate(network(4 * targets - 2.5))[:, -1] - targets).norm(dim=1).mean()
    optimiser.zero_grad()
    miss.backward()
    optimiser.step()
    with torch.no_grad():
        draw(simulate(network(4 * shown - 2.5)), shown)
    gui.set_image(screen)
    gui.text(f"step {step}, mean miss {miss.item():.3f}", (0.03, 0.97))
    gui.show()
