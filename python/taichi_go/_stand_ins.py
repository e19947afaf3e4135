"""The few compatibility names that have no counterpart in taichi_go to lead to."""

import importlib.util
from typing import Any

from taichi_go import _arch, _data, _dtypes, _forks, _runtime, graph
from taichi_go._data.axes import MAX_AXES
from taichi_go._launch.kernel import instance_count
from taichi_go.types import _texture_type

real_types = [*(dtype for dtype in _dtypes.ALL if dtype.numpy.kind == "f"), float]
integer_types = [*(dtype for dtype in _dtypes.ALL if dtype.numpy.kind != "f"), int, bool]
all_types = real_types + integer_types

GGUI_AVAILABLE = True


class GGUINotAvailableException(Exception):
    """Programs catch this to fall back to `ti.GUI`. It is never raised, since `ti.ui` needs no GPU here."""


def is_absent(*args: Any) -> bool:
    return False


def get_version_major() -> int:
    return _runtime.TAICHI_VERSION[0]


def get_version_minor() -> int:
    return _runtime.TAICHI_VERSION[1]


def get_version_patch() -> int:
    return _runtime.TAICHI_VERSION[2]


def get_version_string() -> str:
    return ".".join(map(str, _runtime.TAICHI_VERSION))


def get_max_num_indices() -> int:
    return MAX_AXES


def get_os_name() -> str:
    return "linux"


def import_ti_python_core() -> Any:
    return _forks.import_module("taichi_go._lib.core")


def get_host_arch_list() -> list[_arch.Arch]:
    return [_arch.cpu]


def is_arch_supported(arch: _arch.Arch) -> bool:
    return arch is _arch.cpu


def is_extension_supported(arch: _arch.Arch, extension: _arch.Extension) -> bool:
    return arch is _arch.cpu and extension.name not in ("mesh", "bls", "extfunc")


def has_pytorch() -> bool:
    return importlib.util.find_spec("torch") is not None


def to_numpy_type(dtype: Any) -> type:
    return _dtypes.resolve(dtype).numpy.type


def to_pytorch_type(dtype: Any) -> Any:
    return getattr(_forks.import_module("torch"), _dtypes.resolve(dtype).numpy.name)


class _Runtime:
    """What `ti.lang.impl.get_runtime()` returns. Options such as `default_fp` are its attributes."""

    materialize = staticmethod(_data.materialize)
    sync = staticmethod(_runtime.sync)
    config = staticmethod(_runtime.config)

    def get_num_compiled_functions(self) -> int:
        return instance_count()

    @property
    def prog(self) -> "_Runtime":
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(_runtime.config(), name)


def get_runtime() -> _Runtime:
    return _Runtime()


# Stored pickles name these two here.
ArgKind, Format = graph.ArgKind, _texture_type.Format

DeviceCapability = type(
    "DeviceCapability",
    (),
    {
        **{f"spirv_version_1_{minor}": f"spirv_version={0x10000 + (minor << 8)}" for minor in (3, 4, 5)},
        **{
            f"spirv_has_{feature}": f"spirv_has_{feature}"
            for feature in """atomic_int64 float16 float64 int8 int16 int64 no_integer_wrap_decoration
            non_semantic_info physical_storage_buffer subgroup_arithmetic subgroup_ballot subgroup_basic subgroup_vote
            variable_ptr""".split()
            + [f"atomic_float{bits}{use}" for bits in ("", "16", "64") for use in ("", "_add", "_minmax")]
        },
    },
)
