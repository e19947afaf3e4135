"""Kuwahara's filter, on NumPy arrays, turns a picture into an oil painting. Name an image file to use your own."""

import sys

import numpy as np

import taichi_go as ti
import taichi_go.math as tm

ti.init()


@ti.kernel
def make_landscape(picture: ti.types.NDArray[tm.vec3, 2]) -> None:
    for i, j in picture:
        x, y = tm.vec2(i, j) / picture.shape[1]
        color = tm.mix(tm.vec3(1.2, 0.6, 0.2), tm.vec3(0.3, 0.35, 0.7), y)
        if tm.vec2(x - 0.9, y - 0.68).norm() < 0.1:
            color = tm.vec3(1, 0.95, 0.7)
        for ridge in range(4):
            crest = 0.6 - 0.14 * ridge + 0.06 * ti.sin(5 * x + 2 * ridge) + 0.02 * ti.sin(19 * x + 5 * ridge)
            if y < crest:
                color = tm.mix(tm.vec3(0.6, 0.35, 0.5), tm.vec3(0.05, 0.2, 0.2), ridge / 3) + (crest - y) * 0.6
        picture[i, j] = color + (ti.random() - 0.5) * 0.35


@ti.kernel
def kuwahara(source: ti.types.NDArray[tm.vec3, 2], result: ti.types.NDArray[tm.vec3, 2], radius: int) -> None:
    """Each pixel takes the mean of the calmest of the four squares that meet at it."""
    last = tm.ivec2(source.shape[0], source.shape[1]) - 1
    for i, j in source:
        least_spread, best = 1e9, tm.vec3(0)
        for quadrant in ti.static([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
            total, squares = tm.vec3(0), 0.0
            for u, v in ti.ndrange(radius + 1, radius + 1):
                color = source[ti.min(ti.max(tm.ivec2(i + u * quadrant[0], j + v * quadrant[1]), 0), last)]
                total += color
                squares += color.norm_sqr()
            mean = total / (radius + 1) ** 2
            spread = squares / (radius + 1) ** 2 - mean.norm_sqr()
            if spread < least_spread:
                least_spread, best = spread, mean
        result[i, j] = best


if len(sys.argv) > 1:
    loaded = ti.tools.imread(sys.argv[1], channels=3)
    size = np.ceil(np.array(loaded.shape[:2]) * min(800 / max(loaded.shape), 1)).astype(int)
    photo = np.ascontiguousarray(ti.tools.imresize(loaded, *size) / 255, np.float32)
else:
    photo = np.empty((640, 400, 3), np.float32)
    make_landscape(photo)

gui = ti.GUI("Oil paint: click to move the divide", photo.shape[:2])
brush = gui.slider("Brush", 0, 10)
brush.value = 5
painting, painted_with, divide = np.empty_like(photo), None, 0.4
while gui.running and not gui.get_event(gui.ESCAPE):
    if painted_with != brush.value:
        painted_with = brush.value
        kuwahara(photo, painting, int(brush.value))
    if gui.is_pressed(gui.LMB) and gui.get_cursor_pos()[1] < 0.9:
        divide = gui.get_cursor_pos()[0]
    column = round(divide * len(photo))
    gui.set_image(np.concatenate([photo[:column], painting[column:]]))
    gui.line((divide, 0), (divide, 1), radius=1.5)
    gui.show()
