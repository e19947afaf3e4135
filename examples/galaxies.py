"""Two galaxies collide: 100,000 stars as lit spheres. Fly with w, a, s, d and the right mouse button."""

import taichi_go as ti
import taichi_go.math as tm

ti.init()

STARS = 100_000
DT = 0.004
SOFTENING = 0.02

# After Toomre and Toomre (1972): only the two cores attract. They are bodies 0 and 1.
position, velocity, color = (ti.Vector.field(3, float, STARS) for _ in range(3))


@ti.kernel
def form() -> None:
    for k in position:
        side = 2 * (k % 2) - 1
        position[k] = side * tm.vec3(1.3, 0, 0.75)
        velocity[k] = side * tm.vec3(-0.45, 0, 0.1)
        if k >= 2:
            radius, angle = 0.01 + 0.8 * ti.random() ** 1.3, 2 * tm.pi * ti.random()
            across, along = tm.vec3(1, 0, 0), tm.vec3(0, 0.2 + 0.4 * side, 1).normalized()
            speed = radius / (radius**2 + SOFTENING) ** 0.75
            position[k] += radius * (ti.cos(angle) * across + ti.sin(angle) * along)
            position[k].y += 0.03 * (ti.random() - 0.5)
            velocity[k] += speed * (ti.cos(angle) * along - ti.sin(angle) * across)
            rim = tm.vec3(0.25, 0.5, 1) if side > 0 else tm.vec3(1, 0.35, 0.2)
            color[k] = tm.mix(tm.vec3(1, 0.97, 0.85), rim, ti.min(2.2 * radius, 1))


@ti.kernel
def advance() -> None:
    for k in position:
        for core in ti.static(range(2)):
            toward = position[core] - position[k]
            velocity[k] += DT * toward * ti.rsqrt(toward.norm_sqr() + SOFTENING) ** 3
    for k in position:
        position[k] += DT * velocity[k]


window = ti.ui.Window("Galaxies", (768, 512), vsync=True)
canvas, scene, camera = window.get_canvas(), window.get_scene(), ti.ui.Camera()
canvas.set_background_color((0.01, 0.01, 0.04))
camera.position(0, 4, 3.2)
camera.lookat(0, 0, 0)
form()
while window.running and not window.is_pressed(ti.ui.ESCAPE):
    for _ in range(5):
        advance()
    camera.track_user_inputs(window, movement_speed=0.04, hold_key=ti.ui.RMB)
    scene.set_camera(camera)
    scene.ambient_light((0.45, 0.45, 0.45))
    scene.point_light((0, 6, 3), (0.7, 0.7, 0.7))
    scene.particles(position, radius=0.005, per_vertex_color=color)
    canvas.scene(scene)
    window.show()
