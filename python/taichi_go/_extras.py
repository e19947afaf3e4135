"""Optional dependencies, imported when first needed."""

from typing import Any

from taichi_go import _forks

_DISTRIBUTIONS = {"PIL": "pillow", "pygame": "pygame-ce", "imageio_ffmpeg": "imageio-ffmpeg"}


def require(module: str, purpose: str) -> Any:
    """Import `module`, or raise an ImportError that says how to install it."""
    try:
        return _forks.import_module(module)
    except ImportError as error:
        raise ImportError(lacking(module, purpose)) from error


def lacking(module: str, purpose: str) -> str:
    """Says how to install `module`."""
    package = module.partition(".")[0]
    name = _DISTRIBUTIONS.get(package, package)
    return f"{purpose} needs {name}. Install it with: pip install {name}"
