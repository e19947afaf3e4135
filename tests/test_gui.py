"""ti.GUI without a window: what lands on which pixel."""

import numpy as np
import pytest

import taichi_go as ti

W, H = 70, 40  # Not a whole number of the renderer's bands.
CENTERS = np.stack(np.meshgrid(np.arange(W), np.arange(H), indexing="ij"), -1) + 0.5


@pytest.fixture
def gui(shared_runtime):
    return ti.GUI("test", (W, H), show_gui=False)


def rgb(gui):
    return gui.get_image()[..., :3]


def painted(strokes):
    """Round-ended strokes, in pixels, painted in order over black."""
    image = np.zeros((W, H, 3))
    for start, end, radius, color in strokes:
        run = end - start
        along = np.clip((CENTERS - start) @ run / max(run @ run, 1e-12), 0, 1)
        opacity = np.clip(radius - np.linalg.norm(CENTERS - start - along[..., None] * run, axis=-1), 0, 1)[..., None]
        image += (np.array(ti.hex_to_rgb(color)) - image) * opacity
    return image


def scattered(count=60):
    random = np.random.default_rng(1)
    begin, end = random.uniform(-0.2, 1.2, (2, count, 2))
    end[:5, 0], end[5:10, 1] = begin[:5, 0], begin[5:10, 1]
    return begin, end, random.uniform(0.3, 6, count), random.integers(0, 1 << 24, count)


def test_small_shapes_have_the_coverage_that_taichi_gives_them(gui):
    gui.circle((20 / W, 20 / H), radius=2)
    gui.line((43 / W, 20 / H), (47 / W, 20 / H))
    red = rgb(gui)[..., 0]
    np.testing.assert_allclose(red[19:22, 19:22], [[0.586, 1, 0.586], [1, 1, 1], [0.586, 1, 0.586]], atol=1e-3)
    np.testing.assert_allclose(red[41:49, 19], [0, 0.293, 0.5, 0.5, 0.5, 0.5, 0.293, 0], atol=1e-3)


@pytest.mark.parametrize("one_by_one", [False, True])
def test_circles_and_lines_overlap_in_call_order(gui, one_by_one):
    begin, end, radii, colors = scattered()
    gui.lines(begin[:30], end[:30], radii[:30], colors[:30])
    if one_by_one:
        for center, radius, color in zip(begin, radii, colors):
            gui.circle(center, color, radius)
    else:
        gui.circles(begin, radii, colors)
    gui.lines(begin[50:], end[50:], radii[50:], colors[50:])
    lines = list(zip(begin * (W, H), end * (W, H), radii, colors))
    discs = [(start + 0.5, start + 0.5, radius, color) for start, _, radius, color in lines]
    np.testing.assert_allclose(rgb(gui), painted(lines[:30] + discs + lines[50:]), atol=1e-3)


def test_circles_take_fields_and_a_palette(gui):
    centers, kinds = ti.Vector.field(2, ti.f64, 2), ti.field(ti.i32, 2)
    centers.from_numpy(np.array([[0.2, 0.5], [0.8, 0.5]]))
    kinds[0] = 1
    gui.circles(centers, radius=4, palette=[0xFF0000, 0x0000FF], palette_indices=kinds)
    np.testing.assert_allclose(rgb(gui)[[14, 56], 20], [[0, 0, 1], [1, 0, 0]], atol=1e-6)
    assert centers[0][0] == 0.2


def test_triangles_have_soft_edges_and_no_seams(gui):
    ring = 0.5 + np.array([[np.cos(t), np.sin(t)] for t in np.linspace(0.1, 0.1 + 2 * np.pi, 12)]) * 0.45
    gui.triangles(np.full((11, 2), 0.5), ring[:-1], ring[1:])
    red = rgb(gui)[..., 0]
    assert (red[np.linalg.norm(CENTERS / (W, H) - 0.5, axis=-1) < 0.4] == 1).all()
    assert ((red > 0) & (red < 1)).sum() > 80
    assert red.sum() == pytest.approx(11 / 2 * 0.45**2 * np.sin(2 * np.pi / 11) * W * H, rel=0.003)


def test_later_triangles_cover_earlier_ones_whichever_way_they_wind(gui):
    gui.triangles([[0, 0], [0, 0]], [[1, 0], [0, 0.5]], [[0, 1], [0.5, 0]], color=np.array([0xFF0000, 0x00FF00]))
    gui.triangle((1, 1), (0.8, 1), (1, 0.8), 0x0000FF)
    np.testing.assert_allclose(rgb(gui)[[45, 5, 69, 60], [5, 5, 39, 20]], [*np.eye(3), [0, 0, 0]], atol=1e-6)


def test_rectangles_and_arrows_are_lines(gui):
    gui.rect((10 / W, 30 / H), (30 / W, 10 / H), radius=2)
    gui.arrow((40 / W, 20 / H), (20 / W, 0), radius=2, tip_scale=0.5, angle=90)
    barb = 10 * H / W
    ends = [(10, 10, 10, 30), (10, 30, 30, 30), (30, 30, 30, 10), (30, 10, 10, 10)]
    ends += [(40, 20, 60, 20), (60, 20, 60, 20 + barb), (60, 20, 60, 20 - barb)]
    np.testing.assert_allclose(rgb(gui), painted((*np.reshape(e, (2, 2)), 2, 0xFFFFFF) for e in ends), atol=1e-3)


def test_fields_of_points_and_arrows(gui):
    gui.point_field(np.array([[3.0], [0.0]]))
    assert rgb(gui)[17, 20, 0] == 1 and not rgb(gui)[30:].any()
    flow = np.zeros((4, 4, 2))
    flow[2, 2] = (7, 0)
    images = []
    for draw in (lambda: gui.vector_field(flow, 2), lambda: gui.arrow_field([[[0.1, 0]]])):
        gui.clear()
        draw()
        images.append(rgb(gui)[30:, 10:])
    assert images[0].any()
    np.testing.assert_allclose(*images, atol=1e-4)


def test_shapes_that_blew_up_or_are_missing_draw_nothing(gui):
    wild = np.array([[np.nan, 0.5], [0.5, np.inf], [-1e38, 1e38], [5, 5]])
    for points in (wild, np.empty((0, 2))):
        gui.circles(points, 3)
        gui.lines(points, points[::-1])
        gui.triangles(points, points + 1, points[::-1])
    gui.circle((0.5, 0.5), radius=np.nan)
    gui.triangle((0.1, 0.1), (0.1, 0.1), (0.9, 0.9))
    gui.text("lost", (np.nan, 0.5))
    assert not rgb(gui).any()


@pytest.mark.parametrize("dtype, channels", [("f4", 3), ("f8", 1), ("u1", 4), ("u2", 2)])
def test_set_image(gui, dtype, channels):
    white = np.iinfo(dtype).max if dtype[0] == "u" else 1
    image = (np.random.default_rng(2).random((H, W, channels)) * white).astype(dtype).swapaxes(0, 1)
    gui.set_image(image)
    np.testing.assert_allclose(rgb(gui), gui.cook_image(image)[..., :3], atol=1e-6)
    np.testing.assert_allclose(rgb(gui)[..., 0], image[..., 0] / white, atol=1e-6)


def test_show_saves_every_level_exactly_and_clears(gui, tmp_path):
    levels = (np.arange(W * H * 3) % 256).reshape(W, H, 3)
    field = ti.Vector.field(3, ti.f32, (W, H), offset=(-5, 3))
    field.from_numpy(levels / 255)
    gui.background_color = 0x336699
    gui.set_image(field)
    gui.show(tmp_path / "frame.png")
    np.testing.assert_array_equal(ti.tools.imread(tmp_path / "frame.png"), levels)
    np.testing.assert_allclose(rgb(gui), np.broadcast_to([0.2, 0.4, 0.6], (W, H, 3)), atol=1e-6)
    assert gui.frame == 1


def test_contour_runs_from_dark_blue_to_yellow(gui):
    gui.contour(np.array([[3.0, 3.0], [7.0, 7.0]]), normalize=True)
    assert ti.rgb_to_hex(rgb(gui)[[0, -1], 5].T).tolist() == [0x0C0786, 0xEFF821]


def test_text_hangs_from_its_position_and_is_clipped(gui):
    gui.text("Hello, a long line", (0.2, 0.75), color=0x00FF00)
    xs, ys = np.nonzero(rgb(gui)[..., 1])
    assert 14 <= xs.min() <= 16 and xs.max() >= W - 5
    assert 13 <= ys.min() and ys.max() < 30
    assert not rgb(gui)[..., 0].any()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda gui: gui.set_image(np.zeros((H, W))), "the image is 40 x 70, but the window is 70 x 40"),
        (lambda gui: gui.set_image(np.zeros((W, H), np.int32)), "int32 has no agreed value for white"),
        (lambda gui: gui.circles(np.zeros((4, 3))), "pos must hold vectors of 2 numbers"),
        (lambda gui: gui.circles(np.zeros((4, 2)), radius=[1, 2]), "radius must be one number, or one for each"),
        (lambda gui: gui.circles([[0, 0]], palette=[1], palette_indices=[1]), "palette_indices must be from 0 to 0"),
        (lambda gui: gui.lines(np.zeros((4, 2)), np.zeros((3, 2))), "begin has 4, end has 3"),
        (lambda gui: gui.circle((0, 0), color=(1, 0, 0)), "rgb_to_hex"),
        (lambda gui: gui.show("frame.xyz"), "end the name in .png"),
        (lambda gui: ti.GUI(res=(0, 5)), "sides are from 1"),
        (lambda gui: ti.GUI(res=(5, 5, 5)), "res is a whole number"),
    ],
)
def test_bad_arguments_are_named_and_the_frame_is_kept(gui, call, message):
    gui.clear(0xFFFFFF)
    with pytest.raises((ValueError, TypeError), match=message):
        call(gui)
    assert rgb(gui).all()
