"""How `Matrix.field` and its kin reach storage.

The language hangs these makers on the values, yet fields hand out values and so lie above them. The storage layer
therefore provides the makers when it is imported, which `import taichi_go` always does.
"""

from collections.abc import Callable
from typing import Any

matrix_field: Callable[..., Any]
struct_field: Callable[..., Any]
matrix_ndarray: Callable[..., Any]
vector_ndarray: Callable[..., Any]

picture: Callable[[Any], bytes | None]
"""Draws a field for a notebook. The package itself provides this, since pictures are the top layer."""
