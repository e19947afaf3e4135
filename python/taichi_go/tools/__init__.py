"""Images, videos and 3-D data files."""

from taichi_go import _compat

from . import image, np2ply, video, vtk
from .image import imread, imresize, imshow, imwrite
from .np2ply import PLYWriter
from .video import VideoManager
from .vtk import write_vtk

__all__ = [
    "PLYWriter",
    "VideoManager",
    "image",
    "imread",
    "imresize",
    "imshow",
    "imwrite",
    "np2ply",
    "video",
    "vtk",
    "write_vtk",
]

__getattr__ = _compat.fall_back(__name__)
