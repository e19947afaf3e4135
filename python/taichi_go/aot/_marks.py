"""The decorators by which a script tells `taichi-go export` which kernels it means."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from taichi_go._placeholders import unbind

_Kernel = TypeVar("_Kernel")


class Mark(NamedTuple):
    """The arguments of one `Module.add_kernel`."""

    kernel: Any
    template_args: Mapping[str, Any] | None = None
    name: str | None = None


marks: list[Mark] = []


def export_as(name: str, *, template_types: Mapping[str, Any] | None = None) -> Callable[[_Kernel], _Kernel]:
    """Like `export`, under another name. `template_types` is the `template_args` of `Module.add_kernel`."""

    def mark(kernel: _Kernel) -> _Kernel:
        unbind(kernel, "ti.aot.export")
        marks.append(Mark(kernel, template_types, name))
        return kernel

    return mark


def export(f: _Kernel) -> _Kernel:
    """Mark a kernel for `taichi-go export`. It goes above `@ti.kernel`."""
    return export_as(getattr(f, "__name__", ""))(f)
