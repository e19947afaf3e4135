"""Videos made from numbered frames."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taichi_go._media import encoder, image_files, pixels

from .image import imwrite

__all__ = ["VideoManager"]

_FIRST_AUTOMATIC_BUILD = 4


class VideoManager:
    """Keeps frames as `output_dir/frames/000000.png` and so on, and joins them into an MP4 or a GIF.

    `width` and `height` are the size that frames must have, by default that of the first. `post_processor` is an
    object whose `process(img)` returns the image to keep. With `automatic_build` the video is made again each time
    the number of frames doubles.
    """

    def __init__(
        self,
        output_dir: image_files.FileName,
        video_filename: str | None = None,
        width: int | None = None,
        height: int | None = None,
        post_processor: Any = None,
        framerate: float = 24,
        automatic_build: bool = True,
    ) -> None:
        if (width is None) != (height is None):
            raise ValueError("give both width and height, or neither")
        if not framerate > 0:
            raise ValueError(f"framerate must be positive, not {framerate}")
        self.directory = os.path.expanduser(os.fsdecode(output_dir))
        self.frame_directory = os.path.join(self.directory, "frames")
        self.video_filename = video_filename
        self.width, self.height = width, height
        self.post_processor = post_processor
        self.framerate = framerate
        self.automatic_build = automatic_build
        self.frame_counter = 0
        os.makedirs(self.frame_directory, exist_ok=True)

    def get_output_filename(self, suffix: str) -> str:
        """The path of the video with `suffix`, ".mp4" or ".gif"."""
        return os.path.join(self.directory, os.path.splitext(self.video_filename or "video")[0] + suffix)

    def get_frame_directory(self) -> str:
        """The folder that holds the frames."""
        return self.frame_directory

    def write_frame(self, img: Any) -> None:
        """Add a frame: any image that `imwrite` takes."""
        image = pixels.as_array(img)
        image = pixels.as_image(image if self.post_processor is None else self.post_processor.process(image))
        width, height = image.shape[:2]
        if self.width is not None and (width, height) != (self.width, self.height):
            raise ValueError(f"this frame is {width} x {height}, but the video is {self.width} x {self.height}")
        imwrite(image, self._frame_path(self.frame_counter))
        self.width, self.height = width, height
        self.frame_counter += 1
        if (
            self.automatic_build
            and self.frame_counter >= _FIRST_AUTOMATIC_BUILD
            and self.frame_counter.bit_count() == 1
        ):
            self.make_video()

    def write_frames(self, images: Iterable[Any]) -> None:
        """Add several frames."""
        for image in images:
            self.write_frame(image)

    def clean_frames(self) -> None:
        """Delete the numbered frames, those of earlier runs too, and count from zero again."""
        for path in Path(self.frame_directory).glob("[0-9]" * 6 + ".png"):
            path.unlink()
        self.frame_counter = 0

    def make_video(self, mp4: bool = True, gif: bool = True) -> None:
        """Join the frames that this object wrote."""
        if self.frame_counter == 0:
            raise RuntimeError("there is no frame to make a video of: call write_frame first")
        size = self._read_frame(0).shape[1::-1]
        with contextlib.ExitStack() as cleanup:
            videos = []
            for suffix in [".mp4"] * bool(mp4) + [".gif"] * bool(gif):
                videos.append(encoder.Encoder(Path(self.get_output_filename(suffix)), self.framerate, size, "rgb24"))
                cleanup.callback(videos[-1].close)
            for number in range(self.frame_counter):
                frame = self._read_frame(number)
                if frame.shape[1::-1] != size:
                    raise ValueError(f"'{self._frame_path(number)}' differs in size from the first frame")
                for video in videos:
                    video.write(frame)
            for video in videos:
                video.finish()

    def _read_frame(self, number: int) -> pixels.Array:
        """Frames may differ in their channels, which ffmpeg would take for the start of another video."""
        return image_files.read(self._frame_path(number), channels=3)

    def _frame_path(self, number: int) -> Path:
        return Path(self.frame_directory, f"{number:06d}.png")
