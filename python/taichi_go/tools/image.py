"""Image files. An image's axes are (x, y, channel), and (0, 0) is its lower left corner."""

import operator
from typing import Any

import numpy as np

from taichi_go import _forks
from taichi_go._media import image_files, pixels

__all__ = ["imread", "imresize", "imshow", "imwrite"]


def imread(filename: image_files.FileName, channels: int = 0) -> pixels.Array:
    """Read an image as uint8 with the shape (width, height, channels).

    `channels` is 1 (grey), 2 (grey and alpha), 3 (RGB), 4 (RGBA), or 0 for what the file holds. A damaged file
    raises RuntimeError.
    """
    return pixels.from_rows(image_files.read(filename, channels))


def imwrite(img: Any, filename: image_files.FileName) -> None:
    """Write a field or array of 1 to 4 channels, as `imread` gives them, in the format that the name's suffix gives.

    White is 1 for floats, and the largest value for unsigned integers.
    """
    image_files.write(pixels.to_rows(pixels.to_bytes(pixels.as_image(img))), filename)


def imresize(img: Any, w: int, h: int | None = None) -> pixels.Array:
    """Resize to `w` by `h` (by default `w`) by repeating or dropping pixels."""
    image = pixels.as_array(img)
    w, h = operator.index(w), operator.index(w if h is None else h)
    if image.ndim < 2 or image.size == 0 or min(w, h) < 1:
        raise ValueError(f"cannot resize an image of shape {image.shape} to {w} x {h}")
    return image[np.ix_(np.arange(w) * image.shape[0] // w, np.arange(h) * image.shape[1] // h)]


def imshow(img: Any, title: str = "imshow") -> None:
    """Show an image: inline in Jupyter, else in a window until that is closed or Escape is pressed."""
    with _forks.held_off():
        from taichi_go.ui.gui import GUI  # The other tools do without the renderer.

    image = pixels.as_image(img)
    with GUI(title, image.shape[:2]) as gui:
        while gui.running and not gui.get_event(GUI.ESCAPE):
            gui.set_image(image)
            gui.show()
            if not gui._screen.takes_input:
                break
