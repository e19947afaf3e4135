"""Newton's fractal: which root of a polynomial each starting point finds, while the roots wander."""

import taichi_go as ti
import taichi_go.math as tm

ti.init()

SIZE = 512
TINTS = [(0.98, 0.45, 0.25), (0.99, 0.82, 0.35), (0.25, 0.75, 0.70), (0.25, 0.45, 0.90), (0.80, 0.40, 0.80)]
MAX_STEPS = 40

image = ti.Vector.field(3, float, (SIZE, SIZE))
roots = ti.Vector.field(2, float, len(TINTS))


@ti.kernel
def paint(time: float) -> None:
    for k in roots:
        angle = 2 * tm.pi * k / len(TINTS) + 0.35 * ti.sin(time * (1 + 0.3 * k))
        roots[k] = tm.vec2(ti.cos(angle), ti.sin(angle))

    for i, j in image:
        z = (tm.vec2(i, j) / SIZE - 0.5) * 3
        color = tm.vec3(0)
        for step in range(MAX_STEPS):
            # p'(z) / p(z) is the sum of 1 / (z - root).
            slope, nearest = tm.vec2(0), 1e9
            for k in ti.static(range(len(TINTS))):
                gap = z - roots[k]
                slope += tm.cinv(gap)
                if gap.norm_sqr() < nearest:
                    nearest, color = gap.norm_sqr(), tm.vec3(TINTS[k])
            if nearest < 1e-4:
                smooth_steps = step - tm.log2(ti.log(nearest + 1e-20) / ti.log(1e-4))
                color *= 1.15 * ti.exp(-0.075 * smooth_steps)
                break
            z -= tm.cinv(slope)
            color = tm.vec3(0)
        image[i, j] = color


gui = ti.GUI("Newton's fractal", SIZE)
while gui.running and not gui.get_event(gui.ESCAPE):
    paint(gui.frame / 50)
    gui.set_image(image)
    gui.show()
