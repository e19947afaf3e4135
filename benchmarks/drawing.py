"""Times drawing: `ti.GUI` against Taichi's, and a 3-D scene, which Taichi cannot draw without Vulkan.

Run it as `python -m benchmarks.drawing`. Each package works in a process of its own, and they take turns.
"""

import argparse
import functools
import importlib
import importlib.util
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

OURS, TAICHI = "taichi_go", "taichi"
IMAGE, CIRCLES, SCENE = "set_image, 512 x 512", "10,000 circles, 512 x 512", "100,000 particles, 1024 x 1024"
SECONDS_PER_TURN = 0.4

SCENE_SIDE, PARTICLE_RADIUS, EYE_Z = 1024, 0.005, 1.8

Drawing = tuple[Callable[[], None], Callable[[], None], Callable[[], Any]]  # draw, show, read back


def _particles() -> Any:
    """They fill a cube that nearly fills the window."""
    return np.random.default_rng(0).uniform(-0.5, 0.5, (100_000, 3)).astype(np.float32)


def _flat_drawing(ti: Any, case: str, visible: bool) -> Drawing:
    random = np.random.default_rng(0)
    gui = ti.GUI(case, 512, background_color=0x112F41, show_gui=visible)
    gui.fps_limit = None
    if case == IMAGE:
        image = ti.Vector.field(3, ti.f32, (512, 512))
        image.from_numpy(random.random((512, 512, 3), np.float32))
        return lambda: gui.set_image(image), gui.show, lambda: np.array(gui.get_image()[..., :3])
    centers = random.uniform(0.01, 0.99, (10_000, 2)).astype(np.float32)
    return lambda: gui.circles(centers, 1.5, 0xED553B), gui.show, lambda: np.array(gui.get_image()[..., :3])


def _scene_drawing(ti: Any, visible: bool) -> Drawing:
    window = ti.ui.Window(SCENE, (SCENE_SIDE, SCENE_SIDE), show_window=visible)
    scene, camera, centers = window.get_scene(), ti.ui.Camera(), ti.Vector.field(3, ti.f32, 100_000)
    centers.from_numpy(_particles())
    camera.position(0, 0, EYE_Z)
    camera.lookat(0, 0, 0)

    def draw() -> None:
        scene.set_camera(camera)
        scene.ambient_light((0.2, 0.2, 0.2))
        scene.point_light((0, 0, EYE_Z), (0.8, 0.8, 0.8))
        scene.particles(centers, PARTICLE_RADIUS, color=(1, 1, 1))
        window.get_canvas().scene(scene)

    return draw, window.show, lambda: window.get_image_buffer_as_numpy()[..., 0]


@functools.cache
def _drawing(package: str, case: str, visible: bool) -> Drawing:
    ti = importlib.import_module(package)
    ti.init(arch=ti.cpu)
    return _scene_drawing(ti, visible) if case == SCENE else _flat_drawing(ti, case, visible)


def _picture(package: str, case: str, visible: bool) -> Any:
    draw, show, read = _drawing(package, case, visible)
    draw()
    picture = read()
    show()
    return picture


def _seconds_per_frame(package: str, case: str, visible: bool) -> float:
    draw, show, _ = _drawing(package, case, visible)
    frames, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS_PER_TURN:
        draw()
        show()
        frames += 1
    return (time.perf_counter() - start) / frames


def _scene_is_right(picture: Any) -> bool:
    """Casts the rays of some pixels at every particle. The light is at the eye."""
    centers = _particles().astype(np.float64) - (0, 0, EYE_Z)
    squares = (centers**2).sum(axis=1)
    for x, y in np.random.default_rng(1).integers(0, SCENE_SIDE, (200, 2)):
        ray = np.array([*((np.array([x, y]) + 0.5) * 2 / SCENE_SIDE - 1) * np.tan(np.pi / 8), -1])
        along = centers @ (ray / np.linalg.norm(ray))
        half_chords = np.sqrt(np.maximum(PARTICLE_RADIUS**2 - squares + along**2, 0))
        chord = half_chords[np.where(half_chords > 0, along - half_chords, np.inf).argmin()]
        if abs(picture[x, y] - (0.2 + 0.8 * chord / PARTICLE_RADIUS if chord else 0)) > 0.01:
            return False
    return True


def _measure(case: str, packages: list[str], visible: bool, rounds: int) -> tuple[list[float], bool | None]:
    """Median seconds a frame for each package, and whether the picture is right (None if nothing could check it)."""
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = {package: stack.enter_context(ProcessPoolExecutor(1, spawn)) for package in packages}

        def ask(task: Callable[[str, str, bool], Any]) -> list[Any]:
            return [worker.submit(task, package, case, visible).result() for package, worker in workers.items()]

        ours, *theirs = ask(_picture)
        seconds = [statistics.median(turns) for turns in zip(*(ask(_seconds_per_frame) for _ in range(rounds)))]
    if case == SCENE:
        return seconds, _scene_is_right(ours)
    return seconds, bool(np.allclose(ours, theirs[0], atol=1e-3)) if theirs else None


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drawing", description=__doc__)
    parser.add_argument("--window", action="store_true", help="also show each frame in a real window")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=5, metavar="N", help="turns (default: 5)")
    options = parser.parse_args()
    peers = [TAICHI] if importlib.util.find_spec(TAICHI) else []
    rows = [
        "| Frame | taichi_go, ms | Frames a second | Taichi, ms | Speed-up | Picture |",
        "|---|--:|--:|--:|--:|---|",
    ]
    verdicts = []
    for case in (IMAGE, CIRCLES, SCENE):
        (ours, *theirs), right = _measure(case, [OURS] + peers * (case != SCENE), options.window, options.rounds)
        comparison = f"{theirs[0] * 1e3:.2f} | {theirs[0] / ours:.1f}x" if theirs else "- | -"
        verdict = {True: "right", False: "WRONG", None: "unchecked"}[right]
        rows.append(f"| {case} | {ours * 1e3:.2f} | {1 / ours:.0f} | {comparison} | {verdict} |")
        verdicts.append(right)
    print(*rows, sep="\n")
    return int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main())
