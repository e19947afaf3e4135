"""A path tracer: matte, metal and glass balls under an evening sky. The picture clears as samples add up."""

import taichi_go as ti
import taichi_go.math as tm

ti.init()

WIDTH, HEIGHT = 640, 400
BOUNCES = 8
MATTE, METAL, GLASS = range(3)
NOTHING = 1e9

Ball = ti.types.struct(center=tm.vec3, radius=float, color=tm.vec3, finish=int)
SCENE = [
    Ball((0, -200, 0), 200, (0.7, 0.7, 0.7), MATTE),
    Ball((-2.1, 1, -0.6), 1, (0.85, 0.25, 0.15), MATTE),
    Ball((0, 1, 0), 1, (0.97, 1, 0.98), GLASS),
    Ball((2.1, 1, -0.6), 1, (0.95, 0.8, 0.5), METAL),
    Ball((-1.1, 0.35, 1.6), 0.35, (0.9, 0.9, 0.95), METAL),
    Ball((1.2, 0.35, 1.5), 0.35, (0.1, 0.45, 0.75), MATTE),
]
balls = Ball.field(shape=len(SCENE))
for number, ball in enumerate(SCENE):
    balls[number] = ball
total, image = (ti.Vector.field(3, float, (WIDTH, HEIGHT)) for _ in range(2))


@ti.func
def first_hit(origin, heading):
    nearest, found = NOTHING, 0
    for k in range(len(SCENE)):
        toward = balls[k].center - origin
        middle = toward.dot(heading)
        square = balls[k].radius ** 2 - (toward - middle * heading).norm_sqr()
        if square > 0:
            half = ti.sqrt(square)
            distance = middle - half if middle - half > 2e-3 else middle + half
            if 2e-3 < distance < nearest:
                nearest, found = distance, k
    return nearest, found


@ti.func
def scatter(heading, normal, finish):
    result = tm.reflect(heading, normal)
    if finish == MATTE:  # The normal plus a point on the unit sphere follows the cosine law.
        z, angle = 2 * ti.random() - 1, 2 * tm.pi * ti.random()
        result = normal + 0.999 * tm.vec3(ti.sqrt(1 - z * z) * tm.vec2(ti.cos(angle), ti.sin(angle)), z)
    elif finish == GLASS:
        cosine = -heading.dot(normal)
        bent = tm.refract(heading, normal * tm.sign(cosine), 1 / 1.5 if cosine > 0 else 1.5)
        if bent.norm_sqr() > 0 and ti.random() > 0.04 + 0.96 * (1 - abs(cosine)) ** 5:
            result = bent
    return result.normalized()


@ti.func
def sky(heading):
    sun = tm.smoothstep(0.88, 0.97, heading.dot(tm.vec3(-0.64, 0.6, 0.48)))
    return tm.mix(tm.vec3(0.9, 0.6, 0.45), tm.vec3(0.1, 0.2, 0.5), abs(heading.y) ** 0.5) + sun * tm.vec3(7, 6, 4.5)


@ti.kernel
def add_sample(count: int) -> None:
    for i, j in image:
        film = (tm.vec2(i - WIDTH / 2, j - HEIGHT / 2) + tm.vec2(ti.random(), ti.random())) / HEIGHT
        origin, heading = tm.vec3(0, 1.7, 7), tm.vec3(film.x, film.y - 0.2, -1.6).normalized()
        tint = tm.vec3(1)
        for _ in range(BOUNCES):
            distance, k = first_hit(origin, heading)
            if distance == NOTHING:
                total[i, j] += tint * sky(heading)
                break
            origin += distance * heading
            tint *= balls[k].color
            if k == 0 and (ti.floor(origin.x) + ti.floor(origin.z)) % 2 == 0:
                tint *= 0.35
            heading = scatter(heading, (origin - balls[k].center).normalized(), balls[k].finish)
        image[i, j] = (total[i, j] / count) ** (1 / 2.2)


gui = ti.GUI("Path tracer", (WIDTH, HEIGHT))
while gui.running and not gui.get_event(gui.ESCAPE):
    add_sample(gui.frame + 1)
    gui.set_image(image)
    gui.text(f"{gui.frame + 1} samples", (0.02, 0.98))
    gui.show()
