"""Video files, written by piping frames to ffmpeg."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from taichi_go._extras import require

_OUTPUT_OPTIONS = {
    # Players want 4:2:0 colour, which needs even sides.
    ".mp4": ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-c:v", "libx264", "-crf", "20", "-pix_fmt", "yuv420p"],
    ".gif": ["-vf", "split[a][b];[a]palettegen[palette];[b][palette]paletteuse=dither=bayer:bayer_scale=4"],
}


def find_ffmpeg() -> str:
    return shutil.which("ffmpeg") or str(require("imageio_ffmpeg", "Without ffmpeg on PATH, video").get_ffmpeg_exe())


def check_destination(path: Path) -> None:
    """Raise if a video could not be written to `path`."""
    if path.suffix.lower() not in _OUTPUT_OPTIONS:
        raise ValueError(f"cannot write the video '{path}': end the name in {' or '.join(_OUTPUT_OPTIONS)}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write the video '{path}': there is no folder '{path.parent}'")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write the video '{path}': it is a folder")
    find_ffmpeg()


class Encoder:
    """One video being written. The file appears, or is replaced, only when `finish` succeeds.

    Frames are the bytes of PNG files, or with `raw_size` rows of 0x00RRGGBB words.
    """

    def __init__(self, path: Path, framerate: float, raw_size: tuple[int, int] | None = None) -> None:
        check_destination(path)
        self._path = path.absolute()
        self._scratch = tempfile.TemporaryDirectory(prefix=".video-", dir=self._path.parent)
        self._draft = Path(self._scratch.name, "draft" + path.suffix.lower())
        self._log = Path(self._scratch.name, "log")
        source = ["-f", "image2pipe", "-c:v", "png"]
        if raw_size is not None:
            source = ["-f", "rawvideo", "-pix_fmt", "bgr0", "-s", "{}x{}".format(*raw_size)]
        command = [find_ffmpeg(), "-loglevel", "error", *source, "-framerate", str(framerate), "-i", "-"]
        with self._log.open("wb") as log:
            # In a process group of its own, Ctrl-C stops the program and still lets ffmpeg finish the file.
            self._process = subprocess.Popen(
                [*command, *_OUTPUT_OPTIONS[self._draft.suffix], self._draft.name],
                cwd=self._scratch.name,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def write(self, frame: bytes) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # `finish` reports why ffmpeg stopped.
            self._process.stdin.write(frame)

    def finish(self) -> None:
        with self._scratch:
            self._process.communicate()
            if self._process.returncode != 0:
                reason = self._log.read_text(errors="replace").strip()
                raise RuntimeError(f"ffmpeg could not write '{self._path}': {reason}")
            self._draft.replace(self._path)

    def abandon(self) -> None:
        with self._scratch:
            self._process.kill()
            self._process.communicate()
