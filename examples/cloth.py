"""A flag in the wind, in 3-D, by position-based dynamics. Drag with the right button to look round."""

import numpy as np

import taichi_go as ti
import taichi_go.math as tm

ti.init()

COLUMNS, ROWS = 60, 40
SPACING = 1 / ROWS
SUBSTEPS = 40
DT = 1 / 60 / SUBSTEPS
LINKS = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j] + [(2, 0), (-2, 0), (0, 2), (0, -2)]

position, velocity, guess, color = (ti.Vector.field(3, float, (COLUMNS, ROWS)) for _ in range(4))


@ti.kernel
def hoist() -> None:
    for i, j in position:
        position[i, j] = tm.vec3(i * SPACING, j * SPACING, 0.02 * ti.sin(0.3 * i))
        stripe = tm.smoothstep(-0.6, 0.6, ti.sin((i + abs(j - ROWS / 2)) / 3))
        color[i, j] = tm.mix(tm.vec3(0.95, 0.3, 0.22), tm.vec3(0.98, 0.93, 0.82), stripe)


@ti.kernel
def substep(wind: float, time: float) -> None:
    for i, j in position:
        along = position[ti.min(i + 1, COLUMNS - 1), j] - position[ti.max(i - 1, 0), j]
        upward = position[i, ti.min(j + 1, ROWS - 1)] - position[i, ti.max(j - 1, 0)]
        normal = along.cross(upward).normalized(1e-9)
        gust = 0.45 * ti.sin(7 * time - 6 * position[i, j].x + 2 * position[i, j].y)
        air = wind * tm.vec3(1, 0, gust) - velocity[i, j]
        push = tm.vec3(0, -2.5, 0) + 8 * air.dot(normal) * normal + 1.5 * air
        guess[i, j] = position[i, j] + (velocity[i, j] + push * DT) * DT * (i > 0)

    for i, j in ti.ndrange((1, COLUMNS), ROWS):  # Column 0 is tied to the pole.
        target = guess[i, j]
        for di, dj in ti.static(LINKS):
            if 0 <= i + di < COLUMNS and 0 <= j + dj < ROWS:
                link = guess[i + di, j + dj] - guess[i, j]
                target += 0.12 * link * (1 - SPACING * (di * di + dj * dj) ** 0.5 / link.norm(1e-12))
        velocity[i, j] = (target - position[i, j]) / DT
        position[i, j] = target


corner = np.arange(COLUMNS * ROWS).reshape(COLUMNS, ROWS)[:-1, :-1, None]
triangles = corner + [0, ROWS, 1, 1, ROWS, ROWS + 1]
pole = np.array([[0, -2, 0], [0, 1.04, 0]])

window = ti.ui.Window("Flag", (640, 512), vsync=True)
canvas, scene, camera = window.get_canvas(), window.get_scene(), ti.ui.Camera()
canvas.set_background_color((0.42, 0.65, 0.88))
camera.position(1.2, 0.5, 2.2)
camera.lookat(0.68, 0.42, 0)
wind, time = 3.0, 0.0
hoist()
while window.running and not window.is_pressed(ti.ui.ESCAPE):
    with window.get_gui().sub_window("Weather", 0.66, 0.87, 0.32, 0.1) as panel:
        wind = panel.slider_float("wind", wind, 0, 6)
    for _ in range(SUBSTEPS):
        substep(wind, time)
        time += DT
    camera.track_user_inputs(window, movement_speed=0.03, hold_key=ti.ui.RMB)
    scene.set_camera(camera)
    scene.ambient_light((0.35, 0.35, 0.4))
    scene.point_light((4, 3, 3), (0.8, 0.78, 0.7))
    scene.mesh(position, triangles, per_vertex_color=color, two_sided=True)
    scene.lines(pole, width=7, color=(0.25, 0.22, 0.2))
    scene.particles(pole[1:], radius=0.04, color=(1, 0.8, 0.25))
    canvas.scene(scene)
    window.show()
