"""Programs with windows, run with no display: the frame limit, notebooks, recording and the gallery."""

import base64
import io
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import taichi_go as ti
from taichi_go.ui._screen import Screen

GALLERY = sorted((Path(__file__).parents[1] / "examples").glob("[!_]*.py"))
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "TI_GUI_SHOW", "TI_GUI_FRAMES"):
        monkeypatch.delenv(name, raising=False)


def command(*arguments):
    line = [sys.executable, "-m", "taichi_go", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("kind", ["GUI", "Window"])
@pytest.mark.parametrize("by_event", [False, True])
def test_frame_limit_closes_a_window(monkeypatch, kind, by_event):
    monkeypatch.setenv("TI_GUI_FRAMES", "3")
    window, frames = getattr(ti.ui, kind)("test", (8, 8)), 0
    while not (window.get_event(ti.ui.PRESS) and window.event.key == ti.GUI.EXIT) if by_event else window.running:
        window.show()
        frames += 1
    window.running = True
    assert (frames, window.running) == (3, False)


def test_a_program_that_ignores_the_closing_is_ended(monkeypatch, capsys):
    monkeypatch.setenv("TI_GUI_FRAMES", "2")
    gui = ti.GUI("stubborn", 8)
    with pytest.raises(SystemExit) as ending:
        for _ in range(20):
            gui.show()
    assert ending.value.code == 0 and "'stubborn' was closed" in capsys.readouterr().err


@pytest.mark.parametrize("name, value", [("TI_GUI_FRAMES", "ten"), ("TI_GUI_FRAMES", "0"), ("TI_GUI_SHOW", "maybe")])
def test_bad_settings_are_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=name):
        ti.GUI()


def test_nothing_waits_for_a_user_who_is_not_there():
    ti.tools.imshow(np.zeros((4, 4)))
    assert ti.GUI().get_key_event().key == ti.GUI.EXIT


def test_missing_pygame_gives_the_pip_line(monkeypatch):
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(ImportError, match="pip install pygame-ce"):
        ti.GUI()
    monkeypatch.setenv("TI_GUI_SHOW", "0")
    assert ti.GUI().running


def test_drawing_is_untouched_by_the_programs_options_and_outlives_init(fresh):
    gui, images = ti.GUI(res=300, show_gui=False), []
    for options in ({}, {"default_fp": ti.f16, "default_ip": ti.i64, "debug": True}):
        fresh(**options)
        gui.clear()
        gui.circles([[0.9, 0.9]], 7.3)
        images.append(gui.get_image())
    assert images[0][270, 270, 0] == 1
    np.testing.assert_array_equal(*images)


def test_a_notebook_shows_one_picture_that_ends_on_the_last_frame(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shells = pytest.importorskip("IPython.core.interactiveshell").InteractiveShell
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # A shell replaces it.
    shell, outputs = shells.instance(), []
    shell.kernel = "stands for Jupyter's"

    def publish(data, update=False, **_):
        png = data["image/png"]
        picture = Image.open(io.BytesIO(png if isinstance(png, bytes) else base64.b64decode(png)))
        outputs.append((update, picture.getpixel((0, 0))[2]))

    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.display_pub.publish = publish
    shell.push({"ti": ti, "np": np})
    try:
        shell.run_cell("gui = ti.GUI(res=8)\nfor k in range(1, 4): gui.clear(k); gui.show()").raise_error()
        shell.run_cell("ti.tools.imshow(np.ones((4, 4)))").raise_error()
    finally:
        shells.clear_instance()
    assert [level for update, level in outputs if not update] == [1, 255]
    assert outputs[-2] == (True, 3)


FADE = """
import taichi as ti
gui = ti.GUI("fade", (33, 17))
while True:
    gui.clear(0x202020 * gui.frame)
    gui.show()
    {}
"""


@needs_ffmpeg
@pytest.mark.parametrize("last_line, status, frames", [("", 0, 4), ("assert gui.frame < 3", 1, 3)])
def test_record_keeps_the_frames_however_the_program_ends(tmp_path, last_line, status, frames):
    (tmp_path / "fade.py").write_text(FADE.format(last_line))
    done = command("run", "--frames", 4, "--record", tmp_path / "out.gif", tmp_path / "fade.py")
    assert done.returncode == status, done.stderr
    assert done.stderr.count("without a window") == 1 and f"] {frames}/4 frames" in done.stderr
    with Image.open(tmp_path / "out.gif") as gif:
        gif.seek(2)
        assert (gif.n_frames, gif.size, gif.convert("L").getpixel((5, 5))) == (frames, (33, 17), 0x40)


def test_a_bad_destination_is_refused_before_the_program_runs(tmp_path):
    (tmp_path / "program.py").write_text("print('ran')")
    done = command("run", "--record", tmp_path / "out.avi", tmp_path / "program.py")
    assert done.returncode != 0 and "end the name in .mp4 or .gif" in done.stderr and "ran" not in done.stdout


@needs_ffmpeg
def test_example_lists_and_runs_the_gallery(tmp_path):
    assert [line.split()[0] for line in command("example").stdout.splitlines()[:-2]] == [p.stem for p in GALLERY]
    assert "choose from cloth" in command("example", "absent").stderr
    done = command("example", "fractal", "--frames", 2, "--record", tmp_path / "out.mp4")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.mp4").read_bytes()[4:8] == b"ftyp"


def test_an_example_names_the_package_that_it_lacks():
    program = "import sys; sys.modules['torch'] = None; from taichi_go.__main__ import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", program, "example", "thrower"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("error: the example thrower needs torch. Install it with: pip install torch\n")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("script", GALLERY, ids=lambda path: path.stem)
def test_gallery_program_draws_a_picture(script, monkeypatch, fresh):
    if "import torch" in script.read_text(encoding="utf-8"):
        pytest.importorskip("torch")
    frames, present = [], Screen.present
    monkeypatch.setenv("TI_GUI_FRAMES", "3")
    monkeypatch.setattr(sys, "argv", [str(script)])
    monkeypatch.setattr(Screen, "present", lambda screen: (frames.append(screen.frame.rgba()), present(screen)))
    runpy.run_path(str(script), run_name="__main__")
    assert len(frames) == 3 and np.isfinite(frames).all()
    below_widgets = frames[-1][:, :350, :3]
    assert len(np.unique((below_widgets * 255).astype(int))) > 100


def test_drawing_leaves_the_programs_random_numbers_alone(fresh):
    @ti.kernel
    def draw_lot() -> float:
        return ti.random()

    expected = [draw_lot(), draw_lot()]
    fresh()
    first = draw_lot()
    ti.GUI(res=8, show_gui=False).circles([[0.5, 0.5]])
    assert [first, draw_lot()] == expected
