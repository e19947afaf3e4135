"""Textures, against NumPy."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")


def filled(fmt, values):
    texture, ndim = ti.Texture(fmt, values.shape[:-1]), values.ndim - 1

    @ti.kernel
    def fill(texture: ti.types.rw_texture(ndim, fmt=fmt), values: ti.types.ndarray(ti.math.vec4)):
        for index in ti.grouped(values):
            texture.store(index, values[index])

    fill(texture, values.astype(np.float32))
    return texture


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("rgba32f", [-1.75, 0.3, 2.7, 300.1]),
        ("rg16f", [-1.75, float(np.float16(0.3)), 0, 1]),
        ("rgba8", [0, 77 / 255, 1, 1]),
        ("rgba8u", [0, 0, 2, 255]),
        ("r32i", [-1, 0, 0, 1]),
    ],
)
def test_a_store_rounds_to_the_format(name, kept):
    texture = filled(ti.Format[name], np.tile([-1.75, 0.3, 2.7, 300.1], (3, 2, 1)))
    np.testing.assert_allclose(texture.to_numpy(), np.tile(kept, (3, 2, 1)), rtol=1e-6)


@pytest.mark.parametrize("shape", [(5,), (4, 7), (3, 1, 6)])
def test_sampling_interpolates_and_repeats(shape):
    ndimage = pytest.importorskip("scipy.ndimage")
    random, ndim = np.random.default_rng(0), len(shape)
    values, places = random.random((*shape, 4)), random.uniform(-2, 2, (50, ndim)).astype(np.float32)

    @ti.kernel
    def sample(
        texture: ti.types.texture(ndim), places: ti.types.ndarray(ti.types.vector(ndim, float)), out: np.ndarray
    ):
        for i in places:
            out[i] = texture.sample_lod(places[i], 0.0).y

    out = np.zeros(50)
    sample(filled(ti.Format.rgba32f, values), places, out)
    wanted = ndimage.map_coordinates(values[..., 1], (places * shape - 0.5).T, order=1, mode="grid-wrap")
    np.testing.assert_allclose(out, wanted, atol=1e-5)


def test_outside_reads_zero_and_stores_nothing():
    texture = filled(ti.Format.rgba32f, np.ones((2, 3, 4)))

    @ti.kernel
    def probe(rw: ti.types.rw_texture(2, fmt=ti.Format.rgba32f), ro: ti.types.texture(2), x: int, y: int) -> float:
        seen = rw.load(ti.Vector([x, y])).x + ro.fetch(ti.Vector([x, y]), 0).x
        rw.store(ti.Vector([x, y]), ti.Vector([9.0] * 4))
        return seen

    assert [probe(texture, texture, *at) for at in [(0, 3), (-1, 0), (2, 2), (1, 2)]] == [0, 0, 0, 2]
    assert np.argwhere(texture.to_numpy()[..., 0] == 9).tolist() == [[1, 2]]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
def test_an_image_comes_back_as_it_went_in(mode):
    pillow = pytest.importorskip("PIL.Image")
    image = pillow.fromarray(np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8)).convert(mode)
    texture = ti.Texture(ti.Format.rgba8, image.size)
    texture.from_image(image)
    assert np.array_equal(texture.to_image(), image.convert("RGB"))


def test_mistakes_are_named():
    @ti.kernel
    def draw(texture: ti.types.rw_texture(2, fmt=ti.Format.r32f)):
        texture.store(ti.Vector([0]), ti.Vector([0.0] * 4))

    with pytest.raises(ti.TaichiCompilationError, match="(?s)test_textures.py.*one coordinate for each"):
        draw(ti.Texture(ti.Format.r32f, (2, 2)))
    for wrong in (ti.Texture(ti.Format.rgba8, (2, 2)), ti.Texture(ti.Format.r32f, (2,)), np.zeros((2, 2))):
        with pytest.raises(ti.TaichiRuntimeError, match="texture"):
            draw(wrong)
    with pytest.raises(NotImplementedError, match="depth16"):
        ti.Texture(ti.Format.depth16, (2, 2))
