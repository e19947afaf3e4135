"""Real windows on a private X server, driven by xdotool."""

import ctypes
import ctypes.util
import os
import queue
import shutil
import subprocess
import sys
import threading

import pytest
from PIL import ImageGrab

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["Xvfb", "xdotool"])), reason="needs Xvfb and xdotool")

GUI_PROGRAM = """
import taichi_go as ti
gui = ti.GUI("driven", (400, 300), background_color=0x102030)
size, go, last = gui.slider("Size", 10, 50, step=10), gui.button("Go"), None
while gui.running:
    for event in gui.get_events(gui.PRESS, gui.WHEEL):
        print(event.key, *event.modifier, *(event.delta if event.key == gui.WHEEL else ()))
        if event.key == gui.RMB:
            print("at", int(event.pos[0] * 400), int(event.pos[1] * 300))
    gui.circle((0.25, 0.25), 0xFF8000 if gui.is_pressed("a") else 0x00FF00, size.value)
    state = size.value, gui.is_pressed("a")
    gui.show()
    if state != last:
        print("drew", *state)
    last = state
print("closed")
"""

WINDOW_PROGRAM = """
import taichi_go as ti
window = ti.ui.Window("driven", (400, 300), vsync=True, pos=(30, 20))
level, checked, last = 0, False, None
while window.running:
    for event in window.get_events(ti.ui.RELEASE):
        print("released", event.key)
    with window.get_gui().sub_window("Panel", 0, 0, 0.5, 0.5) as panel:
        level = panel.slider_int("Level", level, 0, 4)
        checked = panel.checkbox("Check", checked)
        if panel.button("Press"):
            print("pressed")
    window.get_canvas().set_background_color((level / 4, checked, 0))
    window.show()
    if (level, checked) != last:
        print("drew", level, checked)
    last = level, checked
print("closed")
"""


@pytest.fixture(scope="module")
def display():
    try:
        ctypes.CDLL("libX11.so.6")
    except OSError:
        pytest.skip("this system has no libX11")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        number = server.stdout.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"
        server.terminate()


class ClientMessage(ctypes.Structure):
    _fields_ = [
        ("type", ctypes.c_int),
        ("serial", ctypes.c_ulong),
        ("send_event", ctypes.c_int),
        ("display", ctypes.c_void_p),
        ("window", ctypes.c_ulong),
        ("message_type", ctypes.c_ulong),
        ("format", ctypes.c_int),
        ("data", ctypes.c_long * 24),
    ]


class Program:
    def __init__(self, script, display):
        self.display = display
        unset = ("WAYLAND_DISPLAY", "TI_GUI_SHOW", "TI_GUI_FRAMES", "SDL_VIDEODRIVER")
        self.env = {name: value for name, value in os.environ.items() if name not in unset} | {"DISPLAY": display}
        self.process = subprocess.Popen([sys.executable, "-u", script], env=self.env, stdout=subprocess.PIPE, text=True)
        self.lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self.lines.put(line.strip())
        self.lines.put(None)

    def expect(self, wanted):
        seen = []
        while wanted not in seen:
            try:
                seen.append(self.lines.get(timeout=60))
            except queue.Empty:
                seen.append(None)
            assert seen[-1] is not None, f"no {wanted!r} in {seen}"

    def xdotool(self, arguments):
        line = ["xdotool", *arguments.split()]
        return subprocess.run(line, env=self.env, check=True, capture_output=True, text=True, timeout=20).stdout

    def focus(self):
        self.window = int(self.xdotool("search --onlyvisible --class ."))
        self.xdotool(f"windowfocus --sync {self.window}")

    def point(self, x, y, then=""):
        self.xdotool(f"mousemove --window {self.window} {x} {y} {then}")

    def pixel(self, x, y):
        place = dict(line.split("=") for line in self.xdotool(f"getwindowgeometry --shell {self.window}").split())
        return ImageGrab.grab(xdisplay=self.display).getpixel((int(place["X"]) + x, int(place["Y"]) + y))

    def click_close_button(self):
        """Send what a window manager would. The `windowclose` of xdotool destroys a window without asking."""
        x11 = ctypes.CDLL(ctypes.util.find_library("X11"))
        x11.XOpenDisplay.restype = ctypes.c_void_p
        connection = ctypes.c_void_p(x11.XOpenDisplay(self.display.encode()))
        protocols, delete = (x11.XInternAtom(connection, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
        message = ClientMessage(type=33, window=self.window, message_type=protocols, format=32, data=(delete,))
        x11.XSendEvent(connection, ctypes.c_ulong(self.window), 0, ctypes.c_long(0), ctypes.byref(message))
        x11.XCloseDisplay(connection)


@pytest.fixture
def start(display, tmp_path):
    programs = []

    def start(source):
        (tmp_path / "program.py").write_text(source)
        programs.append(Program(tmp_path / "program.py", display))
        return programs[-1]

    yield start
    for program in programs:
        program.process.kill()
        program.process.wait()


def test_gui_takes_keys_clicks_a_slider_and_the_close_button(start):
    program = start(GUI_PROGRAM)
    program.expect("drew 10.0 False")
    program.focus()
    assert [program.pixel(x, 225) for x in (100, 130)] == [(0, 255, 0), (0x10, 0x20, 0x30)]

    program.point(50, 100, "click 3 click 4 key shift+Left")
    for line in ("RMB", "at 50 199", "Wheel 0 120", "Left Shift"):
        program.expect(line)
    program.point(300, 38, "click 1")
    program.expect("WidgetButton_Go")
    program.point(200, 14, "mousedown 1")
    program.point(346, 80, "mouseup 1 keydown a")
    program.expect("drew 40.0 True")
    assert [program.pixel(x, 225) for x in (130, 145)] == [(255, 128, 0), (0x10, 0x20, 0x30)]
    program.xdotool("keyup a")
    program.expect("drew 40.0 False")

    program.click_close_button()
    program.expect("closed")
    assert program.process.wait(20) == 0


def test_window_widgets_follow_the_mouse(start):
    program = start(WINDOW_PROGRAM)
    program.expect("drew 0 False")
    program.focus()
    program.point(116, 34, "click 1")
    program.expect("drew 4 False")
    program.point(18, 58, "click 1")
    program.expect("drew 4 True")
    assert program.pixel(300, 200) == (255, 255, 0)
    program.point(25, 82, "click 1")
    program.expect("pressed")
    program.xdotool("key space key Escape")
    program.expect("released Escape")

    program.click_close_button()
    program.expect("closed")
    assert program.process.wait(20) == 0
