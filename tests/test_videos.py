"""Videos keep their frames, colours and speed."""

import os
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from PIL import Image, ImageSequence

import taichi_go as ti

pytestmark = pytest.mark.skipif(not (shutil.which("ffmpeg") and shutil.which("ffprobe")), reason="needs ffmpeg")


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=120).stdout


def make_video(folder, frames, suffix, framerate=25):
    video = ti.tools.VideoManager(str(folder), framerate=framerate, automatic_build=False)
    video.write_frames(frames)
    video.make_video(mp4=suffix == ".mp4", gif=suffix == ".gif")
    return video.get_output_filename(suffix)


def grey_frames(count):
    return [np.full((16, 16, 3), 4 * number, np.uint8) for number in range(count)]


def test_memory_for_a_gif_does_not_grow_with_its_length(tmp_path):
    program = textwrap.dedent("""
        import resource, sys
        import numpy as np, taichi_go as ti
        video = ti.tools.VideoManager(sys.argv[1], automatic_build=False)
        video.write_frames(np.full((512, 512, 3), number, np.uint8) for number in range(int(sys.argv[2])))
        video.make_video(mp4=False)
        own = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
        print((own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) // 1024)
    """)
    short, long = (int(output_of(sys.executable, "-c", program, tmp_path / count, count)) for count in ("50", "250"))
    assert long - short < 60  # MiB; a frame takes one


@pytest.mark.parametrize("framerate", [7, 24, 50, 60, 63])
def test_a_gif_plays_at_its_own_speed(tmp_path, framerate):
    with Image.open(make_video(tmp_path, grey_frames(framerate), ".gif", framerate)) as gif:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    shown = [delay if delay >= 20 else 100 for delay in delays]  # Browsers slow shorter delays down to 100 ms.
    assert 970 <= sum(shown) <= 1030


def test_gif_keeps_all_frames_when_some_are_grey(tmp_path):
    frames = grey_frames(6)
    frames[3:] = [frame[..., 0] for frame in frames[3:]]
    with Image.open(make_video(tmp_path, frames, ".gif")) as gif:
        assert gif.n_frames == 6


def test_gif_ignores_alpha_as_the_mp4_does(tmp_path):
    frames = [np.full((16, 16, 4), (level, level, level, 0), np.uint8) for level in (200, 100)]
    with Image.open(make_video(tmp_path, frames, ".gif")) as gif:
        np.testing.assert_allclose(gif.convert("RGBA").getpixel((0, 0)), (200, 200, 200, 255), atol=5)


def test_mp4_is_written_by_an_ffmpeg_without_libx264(tmp_path, monkeypatch):
    real, limited = shutil.which("ffmpeg"), tmp_path / "bin" / "ffmpeg"
    limited.parent.mkdir()
    script = f"""\
        #!/bin/sh
        for word in "$@"; do
            case "$word" in
                libx264*) echo "Unknown encoder '$word'" >&2; exit 1;;
                -encoders|-codecs) "{real}" "$@" | grep -v libx264; exit;;
            esac
        done
        exec "{real}" "$@"
    """
    limited.write_text(textwrap.dedent(script))
    limited.chmod(0o755)
    monkeypatch.setenv("PATH", str(limited.parent), prepend=os.pathsep)
    path = make_video(tmp_path, grey_frames(5), ".mp4")
    assert len(output_of(real, "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-")) == 5 * 16 * 16


def test_mp4_says_how_its_colours_are_coded(tmp_path):
    """Players guess the matrix of an untagged video from its size, and shift its colours where they guess wrong."""
    green = (30, 200, 60)
    path = make_video(tmp_path, [np.full((1280, 720, 3), green, np.uint8)], ".mp4")
    matrix = output_of("ffprobe", "-v", "error", "-show_entries", "stream=color_space", "-of", "csv=p=0", path)
    assert b"unknown" not in matrix
    decoded = output_of("ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    np.testing.assert_allclose(list(decoded[:3]), green, atol=5)


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
def test_frames_may_have_any_number_of_channels(tmp_path, suffix):
    frames = [np.full((16, 16, channels), 50 * channels, np.uint8) for channels in (3, 1, 4, 2)]
    path = make_video(tmp_path, frames, suffix)
    decoded = output_of("ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    np.testing.assert_allclose(list(decoded[:: 16 * 16 * 3]), [150, 50, 200, 100], atol=3)
    assert sorted(os.listdir(tmp_path)) == ["frames", "video" + suffix]


@pytest.mark.parametrize(
    "fork",
    ["pool = multiprocessing.get_context('fork').Pool(1)", "os.fork() or (gui.show(), sys.exit())\nos.wait()"],
    ids=["a worker that lives", "a child that exits"],
)
@pytest.mark.parametrize("name", ["out.mp4", "out.gif"])
def test_a_recording_belongs_to_the_process_that_began_it(tmp_path, fork, name):
    lines = ["import multiprocessing, os, sys, taichi_go as ti", "gui = ti.GUI(res=32, show_gui=False)"]
    (tmp_path / "program.py").write_text("\n".join([*lines, "gui.show()", fork, "gui.show()"]))
    output_of(sys.executable, "-m", "taichi_go", "run", "--record", tmp_path / name, tmp_path / "program.py")
    frames = output_of("ffprobe", "-v", "error", "-show_entries", "packet=pts", "-of", "csv=p=0", tmp_path / name)
    assert len(frames.split()) == 2
