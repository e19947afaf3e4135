"""Three plumes of warm smoke, by Stam's stable fluids. Hold the mouse button to add more."""

import taichi_go as ti
import taichi_go.math as tm

ti.init()

N = 256
SWEEPS = 30
BUOYANCY = 0.012
TINTS = [(1.0, 0.35, 0.1), (0.2, 0.9, 0.5), (0.25, 0.45, 1.0)]

# Lengths are in cells and times in frames. The outermost cells are walls.
velocity, next_velocity = (ti.Vector.field(2, float, (N, N)) for _ in range(2))
smoke, next_smoke = (ti.Vector.field(3, float, (N, N)) for _ in range(2))
pressure, next_pressure, outflow = (ti.field(float, (N, N)) for _ in range(3))
INTERIOR = ((1, N - 1), (1, N - 1))


@ti.func
def sample(values: ti.Template, x: float, y: float):
    place = tm.clamp(tm.vec2(x, y), 0, N - 1.001)
    i, j = int(place.x), int(place.y)
    below = tm.mix(values[i, j], values[i + 1, j], place.x - i)
    above = tm.mix(values[i, j + 1], values[i + 1, j + 1], place.x - i)
    return tm.mix(below, above, place.y - j)


@ti.kernel
def puff(x: float, y: float, sway: float, red: float, green: float, blue: float) -> None:
    for i, j in ti.ndrange(*INTERIOR):
        share = ti.max(1 - (tm.vec2(i, j) - tm.vec2(x, y) * N).norm_sqr() / 50, 0) * 0.4
        smoke[i, j] = tm.mix(smoke[i, j], tm.vec3(red, green, blue) * 1.5, share)
        velocity[i, j] = tm.mix(velocity[i, j], tm.vec2(sway, 2), share)


@ti.kernel
def advect() -> None:
    for i, j in ti.ndrange(*INTERIOR):
        x, y = tm.vec2(i, j) - velocity[i, j]
        next_smoke[i, j] = sample(smoke, x, y) * 0.997
        next_velocity[i, j] = sample(velocity, x, y) + tm.vec2(0, BUOYANCY * smoke[i, j].sum())
    for i, j in ti.ndrange(*INTERIOR):
        across = next_velocity[i + 1, j].x - next_velocity[i - 1, j].x
        outflow[i, j] = (across + next_velocity[i, j + 1].y - next_velocity[i, j - 1].y) / 2


@ti.kernel
def relax(old: ti.Template, new: ti.Template) -> None:
    for i, j in ti.ndrange(*INTERIOR):
        new[i, j] = (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1] - outflow[i, j]) / 4
    for k in range(N):
        new[0, k], new[N - 1, k] = new[1, k], new[N - 2, k]
    for k in range(N):
        new[k, 0], new[k, N - 1] = new[k, 1], new[k, N - 2]


@ti.kernel
def project() -> None:
    for i, j in ti.ndrange(*INTERIOR):
        push = tm.vec2(pressure[i + 1, j] - pressure[i - 1, j], pressure[i, j + 1] - pressure[i, j - 1])
        velocity[i, j] = next_velocity[i, j] - push / 2
        smoke[i, j] = next_smoke[i, j]


window = ti.ui.Window("Smoke", (512, 512), vsync=True)
frame = 0
while window.running and not window.is_pressed(ti.ui.ESCAPE):
    for k, tint in enumerate(TINTS):
        puff(0.25 * (k + 1), 0.06, 0.8 * ti.sin(frame / (17 + 6 * k) + 2 * k), *tint)
    if window.is_pressed(ti.ui.LMB):
        x, y = window.get_cursor_pos()
        puff(x, y, 0, 0.7, 0.7, 0.7)
    advect()
    for _ in range(SWEEPS):
        relax(pressure, next_pressure)
        relax(next_pressure, pressure)
    project()
    window.get_canvas().set_image(smoke)
    window.show()
    frame += 1
