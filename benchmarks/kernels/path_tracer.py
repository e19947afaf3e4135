"""A path tracer over diffuse and mirrored balls, with random bounces and Russian roulette."""

import math

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIZE, SAMPLES, BALLS, BOUNCES = 192, 4, 10, 8
vec3 = ti.math.vec3


@ti.dataclass
class Ball:
    centre: vec3
    radius: ti.f32
    colour: vec3
    mirror: ti.i32

    @ti.func
    def distance(self, origin, ray):
        offset = origin - self.centre
        half = offset.dot(ray)
        discriminant = half * half - offset.norm_sqr() + self.radius**2
        t = -1.0
        if discriminant > 0:
            t = -half - ti.sqrt(discriminant)
        return t


@ti.func
def random_direction():
    height, angle = 2 * ti.random() - 1, 2 * math.pi * ti.random()
    radius = ti.sqrt(1 - height * height)
    return vec3(radius * ti.cos(angle), radius * ti.sin(angle), height)


def build() -> Workload:
    balls = Ball.field(shape=BALLS)
    image = ti.Vector.field(3, ti.f32, shape=(SIZE, SIZE))

    @ti.func
    def nearest(origin, ray):
        found, least = -1, 1e9
        for b in range(BALLS):
            t = balls[b].distance(origin, ray)
            if 1e-3 < t < least:
                found, least = b, t
        return found, least

    @ti.func
    def radiance(origin, ray):
        light, carried = vec3(0.0), vec3(1.0)
        for bounce in range(BOUNCES):
            found, t = nearest(origin, ray)
            if found < 0:
                light = carried * ti.math.mix(vec3(1.0), vec3(0.4, 0.6, 1.0), 0.5 * ray.y + 0.5)
                break
            ball = balls[found]
            origin += ray * t
            normal = (origin - ball.centre).normalized()
            if ball.mirror:
                ray = ti.math.reflect(ray, normal)
            else:
                ray = (normal + 0.999 * random_direction()).normalized()
            carried *= ball.colour
            if bounce > 2:
                if ti.random() > 0.8:
                    break
                carried /= 0.8
        return light

    @ti.kernel
    def render():
        for x, y in image:
            total = vec3(0.0)
            for _ in range(SAMPLES):
                ray = vec3((x + ti.random()) / SIZE - 0.5, (y + ti.random()) / SIZE - 0.6, 0.8)
                total += radiance(vec3(0.0, 1.2, -4.0), ray.normalized())
            image[x, y] = total / SAMPLES

    centres = np.array([[0, -50, 0]] + [[1.3 * (b % 3 - 1), 0.5, 1.3 * (b // 3 - 1)] for b in range(9)], np.float32)
    balls.centre.from_numpy(centres)
    balls.radius.from_numpy(np.array([50] + [0.55] * 9, np.float32))
    balls.colour.from_numpy(uniform((BALLS, 3), 0.4, 0.95))
    balls.mirror.from_numpy((np.arange(BALLS) % 3 == 2).astype(np.int32))

    # Peers draw different random numbers, so only averages over tiles can agree.
    return Workload(render, lambda: image.to_numpy().reshape(6, SIZE // 6, 6, SIZE // 6, 3).mean(axis=(1, 3)))
