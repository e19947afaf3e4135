"""Gradient descent learns to copy a picture with 96 soft brush strokes. Press space to start again."""

import taichi_go as ti
import taichi_go.math as tm

ti.init()

SIZE = 128
STROKES = 96
ZOOM = 3

# A stroke is its centre, the two axes of its ellipse, its colour and its opacity.
strokes = ti.Vector.field(10, float, STROKES, needs_grad=True)
momentum, variance = (ti.Vector.field(10, float, STROKES) for _ in range(2))
error = ti.field(float, (), needs_grad=True)
original = ti.Vector.field(3, float, (SIZE, SIZE))
screen = ti.Vector.field(3, float, (2 * SIZE * ZOOM, SIZE * ZOOM))


@ti.func
def sunset(p):
    color = tm.mix(tm.vec3(1, 0.6, 0.25), tm.vec3(0.2, 0.15, 0.45), tm.smoothstep(0.35, 1, p.y))
    color = tm.mix(tm.vec3(1, 0.95, 0.7), color, tm.smoothstep(0.125, 0.135, tm.distance(p, tm.vec2(0.62, 0.58))))
    for ridge in ti.static(range(3)):
        height = 0.46 - 0.14 * ridge + 0.07 * ti.sin((7 - ridge) * p.x + 2.4 * ridge) + 0.02 * ti.sin(19 * p.x + ridge)
        color = tm.mix(tm.vec3(0.6, 0.25, 0.4) * 0.5**ridge, color, tm.smoothstep(-0.005, 0.005, p.y - height))
    return color


@ti.func
def paint(p):
    color = tm.vec3(0.5)
    for k in range(STROKES):
        stroke = strokes[k]
        away = 20 * (p - stroke[0:2])
        spread = away.dot(stroke[2:4]) ** 2 + away.dot(stroke[4:6]) ** 2
        color = tm.mix(color, stroke[6:9], stroke[9] / (1 + spread**4))
    return color


@ti.kernel
def begin() -> None:
    for i, j in original:
        original[i, j] = sunset(tm.vec2(i + 0.5, j + 0.5) / SIZE)
    for k in strokes:
        tightness = 0.15 + 0.6 * k / STROKES
        strokes[k] = [ti.random(), ti.random(), tightness, 0, 0, tightness, ti.random(), ti.random(), ti.random(), 0.7]
        momentum[k] = variance[k] = 0


@ti.kernel
def compare() -> None:
    for i, j in original:
        error[None] += (paint(tm.vec2(i + 0.5, j + 0.5) / SIZE) - original[i, j]).norm_sqr() / SIZE**2


@ti.kernel
def descend(rate: float) -> None:
    """A step of Adam (Kingma and Ba, 2015)."""
    for k in strokes:
        momentum[k] = tm.mix(momentum[k], strokes.grad[k], 0.1)
        variance[k] = tm.mix(variance[k], strokes.grad[k] ** 2, 0.01)
        strokes[k] -= rate * momentum[k] / (ti.sqrt(variance[k]) + 1e-9)
        strokes[k][6:] = tm.clamp(strokes[k][6:], 0, 1)


@ti.kernel
def draw() -> None:
    for i, j in ti.ndrange(SIZE * ZOOM, SIZE * ZOOM):
        p = tm.vec2(i + 0.5, j + 0.5) / (SIZE * ZOOM)
        screen[i, j], screen[i + SIZE * ZOOM, j] = sunset(p), paint(p)


gui = ti.GUI("Copyist", screen.shape)
step = 0
while gui.running and not gui.get_event(gui.ESCAPE):
    if step == 0 or gui.is_pressed(gui.SPACE):
        begin()
        step = 0
    step += 1
    with ti.ad.Tape(error):
        compare()
    descend(0.012 / (1 + step / 200))
    draw()
    gui.set_image(screen)
    gui.text(f"step {step}, error {error[None]:.5f}", (0.52, 0.08))
    gui.show()
