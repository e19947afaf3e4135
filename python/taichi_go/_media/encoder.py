"""Video files, written by piping frames to ffmpeg."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from taichi_go import _system
from taichi_go._extras import require

from .pixels import Array

_SUFFIXES = (".mp4", ".gif")
_FASTEST_GIF = 50  # Browsers stretch a delay below two hundredths of a second to ten.

# Players want 4:2:0 colour, which needs even sides, and guess the matrix of a video that does not name it.
_MP4_FILTERS = (
    "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,"
    "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
)
# Best first. Many builds of ffmpeg leave libx264 out for its licence; mpeg4 is ffmpeg's own.
_MP4_CODECS = {"libx264": ["-crf", "20"], "libopenh264": ["-b:v", "20M"], "mpeg4": ["-q:v", "2"]}

# A GIF's palette depends on every frame. They wait for it in a lossless file, since in one pass they would wait in RAM.
_GIF_FIRST_PASS = ["-c:v", "ffv1", "frames.nut", "-vf", "palettegen", "-update", "1", "palette.png"]
_GIF_SECOND_PASS = ["-i", "frames.nut", "-i", "palette.png", "-lavfi", "paletteuse=dither=bayer:bayer_scale=4"]

_open_pipes: set[Any] = set()


def find_ffmpeg() -> str:
    return shutil.which("ffmpeg") or str(require("imageio_ffmpeg", "Without ffmpeg on PATH, video").get_ffmpeg_exe())


def check_destination(path: Path) -> None:
    """Raise if a video could not be written to `path`."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"cannot write the video '{path}': end the name in {' or '.join(_SUFFIXES)}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write the video '{path}': there is no folder '{path.parent}'")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write the video '{path}': it is a folder")
    find_ffmpeg()


class Encoder:
    """One video being written. The file appears, or is replaced, only when `finish` succeeds.

    Frames are rows from the top, of `size` (width, height), in the pixel format that ffmpeg calls `pixel_format`.
    """

    def __init__(self, path: Path, framerate: float, size: tuple[int, int], pixel_format: str) -> None:
        check_destination(path)
        self._path = path.absolute()
        self._draft = "draft" + path.suffix.lower()
        self._is_gif = self._draft.endswith(".gif")
        self._given_rate = framerate
        self._kept_rate = min(framerate, _FASTEST_GIF) if self._is_gif else framerate
        self._given = self._kept = 0
        self._scratch = Path(tempfile.mkdtemp(prefix=".video-", dir=self._path.parent))
        source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", "{}x{}".format(*size)]
        source += ["-framerate", str(self._kept_rate), "-i", "-"]
        try:
            self._start(source + (_GIF_FIRST_PASS if self._is_gif else self._mp4_options()), subprocess.PIPE)
        except BaseException:
            shutil.rmtree(self._scratch)
            raise
        self._pipe: Any = self._process.stdin
        _open_pipes.add(self._pipe)

    def write(self, frame: Array) -> None:
        self._given += 1
        if self._kept * self._given_rate >= self._given * self._kept_rate:
            return
        self._kept += 1
        rest = memoryview(frame.tobytes())
        with contextlib.suppress(BrokenPipeError):  # `finish` reports why ffmpeg stopped.
            while rest:
                rest = rest[self._pipe.write(rest) :]

    def finish(self) -> None:
        try:
            self._pipe.close()
            self._wait()
            if self._is_gif:
                self._start([*_GIF_SECOND_PASS, self._draft], subprocess.DEVNULL)
                self._wait()
            (self._scratch / self._draft).replace(self._path)
        finally:
            self.close()

    def close(self) -> None:
        """Stop ffmpeg, and delete what is not finished."""
        self._process.kill()
        self._process.wait()
        self._pipe.close()
        _open_pipes.discard(self._pipe)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _mp4_options(self) -> list[str]:
        listing = subprocess.run(
            [find_ffmpeg(), "-hide_banner", "-encoders"], cwd=self._scratch, input=b"", capture_output=True
        )
        codec = next((name for name in _MP4_CODECS if name.encode() in listing.stdout.split()), "mpeg4")
        return ["-vf", _MP4_FILTERS, "-c:v", codec, *_MP4_CODECS[codec], "-movflags", "+write_colr", self._draft]

    def _start(self, arguments: list[str], stdin: int) -> None:
        with (self._scratch / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [find_ffmpeg(), "-loglevel", "error", *arguments],
                cwd=self._scratch,
                stdin=stdin,
                stdout=log,
                stderr=log,
                bufsize=0,  # A forked child would write its copy of a buffer too.
                start_new_session=True,  # Ctrl-C stops the program, and still lets ffmpeg finish the file.
            )

    def _wait(self) -> None:
        if self._process.wait() != 0:
            reason = (self._scratch / "log").read_text(errors="replace").strip()
            raise RuntimeError(f"ffmpeg could not write '{self._path}': {reason}")


def _close_inherited_pipes() -> None:
    """ffmpeg sees the end of its input only once every process has closed it."""
    while _open_pipes:
        _open_pipes.pop().close()


_system.on_fork(after_in_child=_close_inherited_pipes)
