"""Old, semi-private and unsupported names of Taichi, which programs reach for.

The modules are made on demand from the tables in `names`, by an import hook that is asked only after every other.
"""

import functools
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from taichi_go import _forks
from taichi_go._compat import names
from taichi_go._errors import UnsupportedError

_PACKAGE = "taichi_go"


def look_up(module: str, name: str) -> Any:
    """Return the compatibility attribute `name` of a module, which is named without the package: "" is the package."""
    child = f"{module}.{name}".lstrip(".")
    if child in names.MODULES:
        return _forks.import_module(f"{_PACKAGE}.{child}")
    if child in names.INTERNAL_MODULES:
        raise AttributeError(_refusal(child))
    source = names.MODULES.get(module, names.Module())
    if name in source.moved:
        home, _, attribute = source.moved[name].partition(":")
        return getattr(_forks.import_module(f"{_PACKAGE}.{home}"), attribute or name)
    if name in source.unsupported.split():
        return unsupported(f"ti.{child}", source.reason)
    if not name.startswith("__"):
        for home in source.mirrors:
            found = _forks.import_module(f"{_PACKAGE}.{home}".rstrip("."))
            if hasattr(found, name):
                return getattr(found, name)
    hint = "; of Taichi's internals, only the few that programs often use are supported" if _is_inner(module) else ""
    raise AttributeError(f"module '{f'{_PACKAGE}.{module}'.rstrip('.')}' has no attribute '{name}'{hint}")


class _Unsupported(type):
    """The class of classes that can be imported, named and tested against, but not called."""

    _message: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise UnsupportedError(cls._message)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls


@functools.cache
def unsupported(name: str, reason: str) -> type:
    """Return a stand-in for a feature of Taichi, which says why it is missing when it is used."""
    message = f"{name} is not supported: {reason}"
    return _Unsupported(name.rpartition(".")[2], (), {"_message": message, "__doc__": message})


def _is_inner(module: str) -> bool:
    return module.partition(".")[0] in ("_lib", "aot", "lang") or module == "ui.utils"


def _refusal(module: str) -> str:
    return f"ti.{module} is not supported: it is internal to Taichi, and taichi_go has no counterpart"


def fall_back(package: str) -> Callable[[str], Any]:
    """Return a `__getattr__` for one of the real packages, through which its compatibility names are found."""
    return functools.partial(look_up, package.partition(".")[2])


def inner_method(name: str) -> Callable[..., NoReturn]:
    """Return a stand-in for a method that only Taichi's own runtime calls, although its name is public."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        """Not supported: this is internal to Taichi."""
        raise UnsupportedError(_refusal(name))

    return refuse


def listing(module: str) -> list[str]:
    """Return the names that `look_up` finds in a module, but for those that it mirrors."""
    source = names.MODULES[module]
    children = [name.rpartition(".")[2] for name in names.MODULES if name and name.rpartition(".")[0] == module]
    return [*children, *source.moved, *source.unsupported.split()]


class _Importer:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package == _PACKAGE and module and (module in names.MODULES or module in names.INTERNAL_MODULES):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        short = module.__name__.partition(".")[2]
        if short in names.INTERNAL_MODULES:
            raise ImportError(_refusal(short), name=module.__name__)
        vars(module).update(__getattr__=lambda name: look_up(short, name), __dir__=lambda: listing(short))


sys.meta_path.append(_Importer())
