"""What this package asks of IPython, which it never imports itself."""

import sys
from types import FrameType
from typing import Any


def shell() -> Any:
    """Return the running shell, in a terminal or behind a notebook, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def magic_cell_lines() -> list[str]:
    """Return the body of the cell magic that is running, such as %%time, which keeps no source for what it compiles."""
    frame: FrameType | None = sys._getframe(1) if shell() else None
    while frame is not None:
        if frame.f_code.co_name == "run_cell_magic" and frame.f_globals["__name__"].startswith("IPython."):
            return shell().transform_cell(frame.f_locals["cell"]).splitlines(keepends=True)
        frame = frame.f_back
    return []
