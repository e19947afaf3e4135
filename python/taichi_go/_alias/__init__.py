"""The import hook that makes the name `taichi` mean taichi_go."""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import taichi_go

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_EXAMPLES = "taichi.examples"


def install() -> None:
    """Take over the name `taichi`, here and in the workers that `multiprocessing` starts."""
    loaded = sys.modules.get("taichi", taichi_go)
    if loaded is not taichi_go and os.path.dirname(getattr(loaded, "__file__", None) or "") != _FOLDER:
        raise ImportError("Taichi itself is imported already; import taichi_go.as_taichi before it")
    sys.modules["taichi"] = taichi_go
    if not any(isinstance(finder, _Redirect) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Redirect())
    # A spawned worker inherits sys.path but no import hook. Through it, it finds taichi.py in this folder.
    if _FOLDER not in sys.path:
        sys.path.insert(min(1, len(sys.path)), _FOLDER)


class _Redirect:
    """Answers for `taichi.x` with the very module `taichi_go.x`, so that no class exists twice."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == _EXAMPLES:
            return _installed_examples()
        if not name.startswith("taichi.") or name.startswith(_EXAMPLES + "."):
            return None
        real_name = "taichi_go" + name.removeprefix("taichi")
        if importlib.util.find_spec(real_name) is None:
            return None
        return ModuleSpec(name, self, loader_state=real_name)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        assert placeholder.__spec__ is not None
        sys.modules[placeholder.__name__] = importlib.import_module(placeholder.__spec__.loader_state)


def _installed_examples() -> ModuleSpec:
    installed = PathFinder.find_spec("taichi", [entry for entry in sys.path if entry != _FOLDER])
    for folder in (installed and installed.submodule_search_locations) or ():
        examples = os.path.join(folder, "examples")
        if os.path.isdir(examples):
            spec = ModuleSpec(_EXAMPLES, None, is_package=True)
            spec.submodule_search_locations = [examples]
            return spec
    raise ModuleNotFoundError("taichi.examples is part of Taichi itself, which is not installed", name=_EXAMPLES)
