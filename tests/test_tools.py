"""ti.tools: image, video, PLY and VTK files."""

import base64
import os
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import taichi_go as ti

ROWS = np.random.default_rng(0).integers(0, 256, (6, 9, 4), np.uint8)  # As a file holds them: from the top.
PICTURE = ROWS[::-1].swapaxes(0, 1)


@pytest.mark.parametrize("name, channels", [("a.png", 1), ("a.PNG", 4), ("a.bmp", 3), ("é 图 %d.tiff", 3)])
def test_images_are_stored_upright_and_come_back_whole(tmp_path, name, channels):
    ti.tools.imwrite(PICTURE[..., :channels], tmp_path / name)
    np.testing.assert_array_equal(np.atleast_3d(Image.open(tmp_path / name)), ROWS[..., :channels])
    np.testing.assert_array_equal(ti.tools.imread(os.fsencode(tmp_path / name)), PICTURE[..., :channels])


@pytest.mark.parametrize(
    "values, levels",
    [
        (np.array([np.nan, -1, 0.5, 64 / 255, np.inf], np.float32), [0, 0, 127, 64, 255]),
        (np.arange(256, dtype=np.uint16) * 257, list(range(256))),
        (np.arange(256, dtype=np.uint32) * 0x01010101, list(range(256))),
        (np.arange(256, dtype=np.uint64) * 0x0101010101010101, list(range(256))),
        (np.arange(256, dtype=np.uint16) * 255, list(range(256))),
        (np.array([False, True]), [0, 255]),
    ],
)
def test_imwrite_levels(tmp_path, values, levels):
    ti.tools.imwrite(values[:, None], tmp_path / "a.png")
    assert ti.tools.imread(tmp_path / "a.png").ravel().tolist() == levels


def test_imread_takes_the_kinds_that_people_have(tmp_path):
    def read(picture, name="a.png", channels=0, **options):
        picture.save(tmp_path / name, **options)
        return ti.tools.imread(tmp_path / name, channels)

    grey, same = ROWS[..., 0], np.testing.assert_array_equal
    for name in ("a.png", "a.tiff", "a.pgm"):
        same(read(Image.fromarray(grey.astype(np.uint16) * 257), name), PICTURE[..., :1])
    same(read(Image.fromarray(grey / np.float32(255)), "a.tiff"), PICTURE[..., :1])
    same(read(Image.fromarray(grey > 99)), (PICTURE[..., :1] > 99) * 255)
    same(read(Image.fromarray(ROWS[..., :2])), PICTURE[..., :2])
    same(read(Image.fromarray(grey), channels=3), PICTURE[..., [0, 0, 0]])
    same(read(Image.fromarray(ROWS[..., :3]).convert("CMYK"), "a.tiff"), PICTURE[..., :3])
    same(read(Image.fromarray(ROWS), "misnamed.jpg", format="PNG"), PICTURE)
    palette = Image.fromarray(ROWS[..., :3]).quantize()
    same(read(palette), PICTURE[..., :3])
    assert read(palette, transparency=palette.getpixel((0, 0)))[0, -2:, 3].tolist() == [255, 0]


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".tga", ".webp", ".bmp", ".ppm", ".jpg"])
@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_whatever_is_read_can_be_written_back(tmp_path, mode, suffix):
    original = Image.fromarray(ROWS)
    (original.convert("L") if mode in ("I;16", "F") else original).convert(mode).save(tmp_path / "in.tiff")
    ti.tools.imwrite(ti.tools.imread(tmp_path / "in.tiff"), tmp_path / f"out{suffix}")
    channels = 3 if suffix in (".bmp", ".ppm", ".jpg") else 4
    before, after = (ti.tools.imread(tmp_path / name, channels) for name in ("in.tiff", f"out{suffix}"))
    np.testing.assert_allclose(after.astype(int), before, atol=25 if suffix == ".jpg" else 0)


def test_a_sixteen_bit_image_keeps_its_transparent_level(tmp_path):
    Image.fromarray(np.array([[300, 301, 65535]], np.uint16)).save(tmp_path / "a.png", transparency=301)
    assert ti.tools.imread(tmp_path / "a.png")[:, 0].tolist() == [[1, 255], [1, 0], [255, 255]]


def test_imread_turns_a_photo_upright(tmp_path):
    lying, exif = Image.new("RGB", (32, 16)), Image.Exif()
    lying.paste((255, 255, 255), (0, 0, 16, 16))
    exif[0x0112] = 6  # The stored left side is the top.
    lying.save(tmp_path / "a.jpg", exif=exif)
    image = ti.tools.imread(tmp_path / "a.jpg")
    assert image.shape == (16, 32, 3) and image[8, 28, 0] > 250 and image[8, 4, 0] < 5


HDR_HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n"
HDR_RUNS = b"\2\2\0\x08" + b"\x88\x80" + b"\x84\x40\x04\0\0\0\0" + b"\x88\0" + b"\x88\x81"


def test_imread_radiance_with_and_without_runs(tmp_path):
    (tmp_path / "a.hdr").write_bytes(HDR_HEADER + HDR_RUNS + b"\0\0\x80\x90" * 8)
    image = ti.tools.imread(tmp_path / "a.hdr")
    assert image[[0, 7, 0], [1, 1, 0]].tolist() == [[255, 186, 0], [255, 0, 0], [0, 0, 255]]


def test_a_damaged_file_is_named(tmp_path):
    Image.fromarray(ROWS).save(tmp_path / "a.png")
    Image.fromarray(ROWS[..., :3]).save(tmp_path / "a.jpg")
    png, jpeg = (tmp_path / "a.png").read_bytes(), (tmp_path / "a.jpg").read_bytes()
    flipped = png[:99] + bytes([png[99] ^ 1]) + png[100:]
    for content in (b"", b"<html>", png[:120], flipped, jpeg[:-30], HDR_HEADER + HDR_RUNS, HDR_HEADER[:20]):
        (tmp_path / "broken.png").write_bytes(content)
        with pytest.raises(RuntimeError, match="cannot read the image '.*broken.png'"):
            ti.tools.imread(tmp_path / "broken.png")
    with pytest.raises(FileNotFoundError, match="absent.png"):
        ti.tools.imread(tmp_path / "absent.png")


def test_missing_extras_give_the_pip_line(tmp_path, monkeypatch):
    video = ti.tools.VideoManager(tmp_path)
    video.write_frame(PICTURE)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(ImportError, match="pip install imageio-ffmpeg"):
        video.make_video()
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    with pytest.raises(ImportError, match="pip install pillow"):
        ti.tools.imread(tmp_path / "frames/000000.png")


def test_imresize_picks_nearest_pixels():
    assert ti.tools.imresize(np.arange(10).reshape(5, 2), 3, 4).tolist() == [[0, 0, 1, 1], [2, 2, 3, 3], [6, 6, 7, 7]]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_video_has_this_runs_frames_only(tmp_path):
    folder = tmp_path / "100% 'odd': name"
    ti.tools.VideoManager(folder, automatic_build=False).write_frames([np.ones((9, 7))] * 6)
    video = ti.tools.VideoManager(folder, "clip.mp4")
    video.write_frames(np.full((9, 7), level, np.uint8) for level in (0, 80, 160, 240))
    assert sorted(path.name for path in folder.iterdir()) == ["clip.gif", "clip.mp4", "frames"]
    with Image.open(video.get_output_filename(".gif")) as gif:
        gif.seek(2)
        assert (gif.n_frames, gif.size, gif.convert("L").getpixel((4, 4))) == (4, (9, 7), 160)
    with pytest.raises(ValueError, match="this frame is 3 x 3, but the video is 9 x 7"):
        video.write_frame(np.ones((3, 3)))
    video.clean_frames()
    assert not os.listdir(video.get_frame_directory())


def test_ply_as_text_and_binary(tmp_path):
    writer = ti.tools.PLYWriter(3, num_faces=1)
    writer.add_vertex_pos([0, 1, 0], [0, 0, 0.1], [2, 2, 2])
    writer.add_vertex_channel("heat", "uchar", [7, 8, 255])
    with pytest.raises(ValueError, match="call add_faces"):
        writer.export(tmp_path / "mesh.ply")
    with pytest.raises(ValueError, match="do not fit uchar"):
        writer.add_vertex_channel("heat", "uchar", [7, 8, 256])
    with pytest.warns(UserWarning, match="no type 'half', so the channel is left out") as caught:
        writer.add_face_channel("area", "half", [1])
    assert caught[0].filename == __file__
    writer.add_faces([2, 0, 1])
    writer.add_face_piece([5])
    writer.export_frame_ascii(4, tmp_path / "mesh.ply")
    writer.export(tmp_path / "mesh.ply")

    header, body = (tmp_path / "mesh_000004.ply").read_text().split("end_header\n")
    assert header.splitlines()[-4:] == [
        "property uchar heat",
        "element face 1",
        "property list uchar int vertex_indices",
        "property int piece",
    ]
    assert body == "0.0 0.0 2.0 7\n1.0 0.0 2.0 8\n0.0 0.1 2.0 255\n3 2 0 1 5\n"
    data = (tmp_path / "mesh.ply").read_bytes().split(b"end_header\n")[1]
    assert np.frombuffer(data[:39], "<f4,<f4,<f4,u1")[1].item() == (1, 0, 2, 8)
    assert np.frombuffer(data[39:], "u1,<i4,<i4,<i4,<i4").item() == (3, 2, 0, 1, 5)


@pytest.mark.parametrize("shape", [(4, 3), (2, 2, 3), (4, 3, 1)])
def test_ply_channel_with_columns_becomes_numbered_properties(tmp_path, shape):
    mesh, values = ti.tools.PLYWriter(num_vertices=4, num_faces=1), np.arange(12.0)
    mesh.add_vertex_pos(*np.zeros((3, 4)))
    mesh.add_faces([0, 1, 2])
    mesh.add_vertex_channel("force", "float", values.reshape(shape))
    mesh.add_face_channel("pair", "int", [[7, 8]])
    with pytest.raises(ValueError, match="needs 4 values"):
        mesh.add_vertex_channel("transposed", "float", values.reshape(3, 4))
    mesh.export_ascii(tmp_path / "a.ply")
    header, body = (tmp_path / "a.ply").read_text().split("end_header\n")
    names = [line.split()[-1] for line in header.splitlines() if line.startswith("property")]
    assert names[3:] == ["force_1", "force_2", "force_3", "vertex_indices", "pair_1", "pair_2"]
    assert np.loadtxt(body.splitlines()[:4])[:, 3:].ravel().tolist() == values.tolist()
    assert body.splitlines()[4] == "3 0 1 2 7 8"


def test_ply_warns_of_what_it_loses():
    cloud = ti.tools.PLYWriter(num_vertices=1)
    with pytest.warns(UserWarning, match="fractions"):
        cloud.add_vertex_channel("red", "uchar", [0.5])
    with pytest.warns(UserWarning, match="replaced"):
        cloud.add_vertex_channel("red", "uchar", [5])


def test_vtk_cells_vary_fastest_along_x(tmp_path, fresh):
    field = ti.field(ti.f32, (2, 3, 1))
    field.from_numpy(np.arange(6).reshape(2, 3, 1))
    ti.tools.write_vtk(field, tmp_path / "heat")
    root = ElementTree.parse(tmp_path / "heat.vtr")
    assert root.find("RectilinearGrid").get("WholeExtent") == "0 2 0 3 0 1"
    data = base64.b64decode(root.find(".//CellData/DataArray[@Name='heat']").text)
    assert np.frombuffer(data[8:], "<f4").tolist() == [0, 3, 1, 4, 2, 5]
    with pytest.raises(ValueError, match="scalar field"):
        ti.tools.write_vtk(ti.Vector.field(3, ti.f32, (2, 2)), tmp_path / "flow")


def test_a_jpeg_keeps_the_colour_of_single_pixels(tmp_path):
    image = np.zeros((16, 16, 3), np.uint8)
    image[::2, :, 0] = image[1::2, :, 2] = 255
    ti.tools.imwrite(image, tmp_path / "stripes.jpg")
    assert np.abs(ti.tools.imread(tmp_path / "stripes.jpg").astype(int) - image).max() < 16
