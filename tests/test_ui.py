"""ti.ui without a window: the canvas, and the 3-D scene against rays cast in NumPy."""

import numpy as np
import pytest

import taichi_go as ti

W, H = 72, 48
EYE = np.array([0.0, 0.0, 3.0])
LIGHT = np.array([2.0, 3.0, 4.0])
NEAR, FAR = 0.1, 1000
_plane = (np.stack(np.meshgrid(np.arange(W), np.arange(H), indexing="ij"), -1) + 0.5 - (W / 2, H / 2)) / (H / 2)
RAYS = np.dstack([_plane * np.tan(np.pi / 8), -np.ones((W, H))])
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * 0.5
SQUARE_INDICES = [0, 1, 2, 0, 2, 3]


@pytest.fixture
def window(shared_runtime):
    return ti.ui.Window("test", (W, H), show_window=False)


@pytest.fixture
def camera():
    camera = ti.ui.Camera()
    camera.position(*EYE)
    camera.lookat(0, 0, 0)
    return camera


@pytest.fixture
def scene(window, camera):
    scene = window.get_scene()
    scene.set_camera(camera)
    scene.ambient_light((0.2, 0.2, 0.2))
    return scene


def rgb(window):
    return window.get_image_buffer_as_numpy()[..., :3]


def rendered(window):
    window.get_scene().point_light(LIGHT, (0.7, 0.7, 0.7))
    window.get_canvas().scene(window.get_scene())
    return rgb(window)


def lit(distance, normal, color):
    toward = LIGHT - (EYE + RAYS * distance[..., None])
    facing = (toward * normal).sum(-1) / np.linalg.norm(toward, axis=-1) / np.linalg.norm(normal, axis=-1)
    return np.where(distance > NEAR, distance, np.inf), (0.2 + 0.7 * np.maximum(facing, 0))[..., None] * color


def cast_at_sphere(center, radius, color):
    a, b = (RAYS**2).sum(-1), RAYS @ (center - EYE)
    square = b**2 - a * (((center - EYE) ** 2).sum() - radius**2)
    distance = np.where(square > 0, (b - np.sqrt(np.abs(square))) / a, 0)
    return lit(distance, EYE + RAYS * distance[..., None] - center, color)


def cast_at_triangle(corners, colors):
    weights = RAYS @ np.linalg.inv(corners - EYE)
    distance = np.where((weights >= 0).all(-1), 1 / weights.sum(-1), 0)
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    return lit(distance, normal, (weights * distance[..., None]) @ colors)


def test_spheres_and_triangles_match_cast_rays(window, scene):
    random = np.random.default_rng(3)
    centers, radii = random.uniform(-1.5, 1.5, (30, 3)), random.uniform(0.05, 0.4, 30)
    centers[0], radii[0] = (0.9, 0, 2.5), 0.75  # Reaches behind the camera, as does the first triangle.
    corners = random.uniform(-1.5, 1.5, (24, 3))
    corners[:3] = [[-5, -0.8, 9], [5, -0.8, 9], [0, -0.8, -9]]
    colors = random.random((30, 3))
    scene.particles(centers, 0, per_vertex_color=colors, per_vertex_radius=radii)
    scene.mesh(corners, per_vertex_color=colors)

    hits = [cast_at_sphere(*sphere) for sphere in zip(centers, radii, colors)]
    hits += [cast_at_triangle(corners[k : k + 3], colors[k : k + 3]) for k in range(0, 24, 3)]
    distances, shades = map(np.array, zip(*hits))
    distance = np.minimum(distances.min(0), FAR)
    expected = np.take_along_axis(shades, distances.argmin(0)[None, ..., None], 0)[0] * (distance < FAR)[..., None]
    np.testing.assert_allclose(rendered(window), expected, atol=2e-3)
    depth = ti.field(ti.f32, (W, H))
    window.get_depth_buffer(depth)
    np.testing.assert_allclose(depth.to_numpy(), NEAR * (FAR - distance) / (FAR - NEAR) / distance, atol=1e-4)


def test_a_mesh_has_no_cracks_where_pixel_centres_lie_on_its_edges(window, scene):
    scene.mesh(SQUARE, SQUARE_INDICES, color=(1, 1, 1))
    np.testing.assert_array_equal(rendered(window)[..., 0] > 0, (np.abs(RAYS[..., :2] * 3) < 0.5).all(-1))


def test_backs_are_lit_only_if_two_sided(window, scene):
    levels = []
    for indices, two_sided in [(SQUARE_INDICES, False), (SQUARE_INDICES[::-1], False), (SQUARE_INDICES[::-1], True)]:
        scene.mesh(SQUARE, indices, color=(1, 1, 1), two_sided=two_sided)
        levels.append(rendered(window)[36, 24, 0])
    assert levels[0] > 0.6 and levels[1:] == pytest.approx([0.2, levels[0]])


def test_instances_are_transformed_meshes(window, scene):
    turn = np.array([[0.8, 0, 0.6, 0.7], [0, 0.5, 0, 0.1], [-0.6, 0, 0.8, 0], [0, 0, 0, 1]])
    scene.mesh_instance(SQUARE, SQUARE_INDICES, transforms=[np.eye(4), turn], instance_offset=1)
    instanced = rendered(window)
    scene.mesh(SQUARE @ turn[:3, :3].T + turn[:3, 3], SQUARE_INDICES)
    assert instanced.any()
    np.testing.assert_allclose(instanced, rendered(window), atol=1e-4)


def test_offsets_and_counts_draw_a_part(window, scene):
    scene.mesh(np.vstack([SQUARE + 9, SQUARE]), SQUARE_INDICES, vertex_offset=4, index_offset=3, index_count=3)
    scene.particles(SQUARE * 2, 0.2, index_offset=1, index_count=2)
    part = rendered(window)
    scene.mesh(SQUARE[[0, 2, 3]])
    scene.particles(SQUARE[1:3] * 2, 0.2)
    np.testing.assert_allclose(part, rendered(window), atol=1e-5)


def test_lines_are_hidden_by_what_is_nearer_and_cut_at_the_camera(window, scene):
    scene.lines([[-9, 0, -1], [9, 0, -1], [0, -0.5, 0], [0, -0.5, 9]], 4, color=(0, 1, 0))
    scene.particles([[0, 0, 0]], 0.25, color=(1, 0, 0))
    green = rendered(window)[..., 1]
    assert np.flatnonzero(green[5]).tolist() == [22, 23, 24, 25]
    assert green[36, :14].all() and not green[36, 17:].any()


def test_wireframe_leaves_faces_empty(window, scene):
    scene.mesh(SQUARE, SQUARE_INDICES, show_wireframe=True)
    assert np.flatnonzero(rendered(window)[:, 28, 0]).tolist() == [26, 40, 45]


def test_parallel_projection_ignores_distance(window, scene, camera):
    camera.projection_mode(ti.ui.ProjectionMode.Orthogonal)
    camera.left(-1.5)
    camera.right(1.5)
    scene.set_camera(camera)
    scene.particles([[-0.75, 0.5, 0], [0.75, 0.5, -50]], 0.25)
    shape = rendered(window)[..., 0] > 0
    np.testing.assert_array_equal(shape[:36], shape[36:])
    assert np.argwhere(shape[:36]).mean(0) == pytest.approx([17.5, 35.5])


def test_broken_geometry_is_skipped(window, scene):
    wild = np.array([[np.nan, 0, 0], [0, np.inf, 0], [0, 0, 1e30]])
    scene.particles(wild, 0.5)
    scene.mesh(np.vstack([wild, np.zeros((3, 3))]))
    scene.lines(wild, 2)
    with pytest.warns(RuntimeWarning, match="outside the 4 vertices") as caught:
        scene.mesh(SQUARE, [0, 1, 4, 0, -1, 2])
    assert caught[0].filename == __file__
    assert not rendered(window).any()


def test_canvas_measures_by_height_and_keeps_the_values_it_was_given(window):
    canvas, centers = window.get_canvas(), ti.Vector.field(2, ti.f32, 1)
    centers[0] = (0.25, 0.5)
    canvas.circles(centers, radius=0.2, color=(1, 0, 0))
    centers[0] = (9, 9)
    canvas.lines([[0.75, -1], [0.75, 2]], width=0.125, color=(0, 1, 0))
    canvas.set_background_color((0, 0, 1))
    image = rgb(window)
    assert image[..., 0].sum() == pytest.approx(np.pi * (0.2 * H) ** 2, rel=0.01)
    assert image[..., 1].sum() == pytest.approx(6 * H)
    assert image[0, 0].tolist() == [0, 0, 1]


def test_canvas_blends_vertex_colors_and_stretches_images(window):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    window.get_canvas().triangles(corners, indices=SQUARE_INDICES, per_vertex_color=np.pad(corners, [(0, 0), (0, 1)]))
    gradient = rgb(window)
    np.testing.assert_allclose(gradient[..., :2], _plane * (H / 2) / (W, H) + 0.5, atol=0.01)
    window.get_canvas().set_image(gradient[1::3, 1::3])
    np.testing.assert_allclose(rgb(window)[1:-1, 1:-1], gradient[1:-1, 1:-1], atol=0.01)


def test_a_hidden_window_starts_a_frame_after_each_save(window, tmp_path):
    for x in (0.25, 0.75):
        window.get_canvas().circles([[x, 0.5]], 0.1, (1, 1, 1))
        window.save_image(tmp_path / "frame.png")
    assert ti.tools.imread(tmp_path / "frame.png")[[18, 54], 24, 0].tolist() == [0, 255]
    assert rgb(window)[54, 24, 0] == 1
    window.show()
    assert not rgb(window).any()


def test_untouched_widgets_return_their_values_and_cover_the_canvas(window):
    with window.get_gui().sub_window("Panel", 0, 0, 0.5, 1) as panel:
        panel.text("text", color=(1, 0, 0))
        values = [panel.slider_float("f", 0.3, 0, 1), panel.slider_int("i", 7, 0, 5), panel.checkbox("c", True)]
        values += [panel.button("b"), panel.color_edit_3("rgb", (0.1, 0.2, 0.3))]
    assert values == [0.3, 7, True, False, (0.1, 0.2, 0.3)]
    window.get_canvas().set_image(np.ones((W, H)))
    assert rgb(window)[:36].mean() < 0.4 and (rgb(window)[36:] == 1).all()


def test_camera_matrices_are_taichis(camera):
    camera.position(1, 2, 3)
    np.testing.assert_allclose(camera.get_view_matrix()[0], [0.94868, -0.16903, 0.26726, 0], atol=1e-5)
    np.testing.assert_allclose(camera.get_view_matrix()[3], [0, 0, -3.74166, 1], atol=1e-5)
    expected = [[1.2071067, 0, 0, 0], [0, 2.4142134, 0, 0], [0, 0, 1.0001e-4, -1], [0, 0, 0.10001, 0]]
    np.testing.assert_allclose(camera.get_projection_matrix(2), expected, rtol=1e-5)


def test_camera_follows_keys_and_mouse(camera):
    class User:
        keys, cursor = {"w", "d"}, (0.5, 0.5)

        def is_pressed(self, key):
            return key in self.keys

        def get_cursor_pos(self):
            return self.cursor

    user = User()
    for user.cursor in [(0.5, 0.5), (0.9, 0.9)]:
        camera.track_user_inputs(user, hold_key=ti.ui.RMB)
    x, y, z = camera.curr_position.to_numpy() - EYE
    assert x > 0 and (y, z) == pytest.approx((0, -x))
    user.keys = {ti.ui.RMB}
    for user.cursor in [(0.5, 0.5), (0.5 + np.pi / 4, 0.5)]:
        camera.track_user_inputs(user, hold_key=ti.ui.RMB)
    np.testing.assert_allclose((camera.curr_lookat - camera.curr_position).to_numpy(), [3, 0, 0], atol=1e-6)


def test_an_empty_scene_replaces_the_last_frame(window, scene):
    scene.particles([[0, 0, 0]], 0.5)
    assert rendered(window).any()
    assert not rendered(window).any()
