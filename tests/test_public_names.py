"""Every public name has a docstring, type checkers can use the package, and importing it is light."""

import functools
import importlib
import inspect
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import taichi_go as ti

SKIPPED = ("taichi_go.examples", "taichi_go.as_taichi")


def public_modules(package):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", []), package.__name__ + "."):
        if "._" not in found.name and found.name not in SKIPPED:
            yield from public_modules(importlib.import_module(found.name))


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("taichi_go")


def undocumented(module):
    if not module.__doc__:
        yield module.__name__
    for name in getattr(module, "__all__", None) or dir(module):
        value = getattr(module, name)
        if name.startswith("_") or not is_ours(value):
            continue
        if not (value.__doc__ or "").strip():
            yield name
        for member, content in inspect.getmembers(value) if inspect.isclass(value) else ():
            is_code = (
                isinstance(content, property | functools.cached_property) or callable(content) and is_ours(content)
            )
            if is_code and not member.startswith("_") and not inspect.getdoc(content):
                yield f"{name}.{member}"


@pytest.mark.parametrize("module", list(public_modules(ti)), ids=lambda module: module.__name__)
def test_public_names_have_docstrings(module):
    assert list(undocumented(module)) == []


def test_the_package_says_that_it_is_typed():
    assert Path(ti.__file__).with_name("py.typed").exists()


def test_importing_the_package_leaves_out_what_is_slow_to_load():
    program = "import sys, numpy; before = set(sys.modules); import taichi_go; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "taichi_go" in loaded
    assert not {"scipy", "PIL", "pygame", "taichi_go.ui", "taichi_go.math"} & set(loaded)
    assert not {"dataclasses", "hashlib", "statistics", "tempfile"} & set(loaded)
