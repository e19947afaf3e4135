"""The Taichi kernel language for Python, compiled to vectorised, multi-threaded machine code for the CPU."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from taichi_go import _compat, _forks, _makers, types
from taichi_go._arch import Extension as extension
from taichi_go._arch import amdgpu, arm64, cpu, cuda, dx11, dx12, gles, gpu, metal, opengl, python, vulkan, x64, x86_64
from taichi_go._data import (
    Field,
    FieldsBuilder,
    MatrixField,
    MatrixNdarray,
    Ndarray,
    ScalarField,
    ScalarNdarray,
    SNode,
    StructField,
    VectorNdarray,
    root,
)
from taichi_go._data.axes import axes, i, ij, ijk, ijkl, ijl, ik, ikl, il, j, jk, jkl, jl, k, kl, l
from taichi_go._data.bitpacked import BitpackedFields
from taichi_go._data.declare import Layout, field
from taichi_go._data.ndarray import ndarray
from taichi_go._data.snode import deactivate_all_snodes
from taichi_go._errors import (
    TaichiAssertionError,
    TaichiCompilationError,
    TaichiIndexError,
    TaichiNameError,
    TaichiRuntimeError,
    TaichiRuntimeTypeError,
    TaichiSyntaxError,
    TaichiTypeError,
)
from taichi_go._frontend.functions import func, pyfunc, real_func
from taichi_go._launch import pickling as _pickling  # It registers kernels with pickle.
from taichi_go._launch import quantised as _quantised  # It gives quantised fields their kernels.
from taichi_go._launch.data_oriented import data_oriented
from taichi_go._launch.kernel import kernel
from taichi_go._launch.randomness import get_random_state, seed, set_random_state
from taichi_go._logging import CRITICAL, DEBUG, ERROR, INFO, TRACE, WARN, is_logging_effective, set_logging_level
from taichi_go._matrix import Matrix, Vector
from taichi_go._ops import (
    abs,
    acos,
    activate,
    append,
    asin,
    assume_in_range,
    atan2,
    atomic_add,
    atomic_and,
    atomic_cas,
    atomic_exchange,
    atomic_max,
    atomic_min,
    atomic_mul,
    atomic_or,
    atomic_sub,
    atomic_xor,
    bit_cast,
    bit_shr,
    block_local,
    cache_read_only,
    cast,
    ceil,
    cos,
    deactivate,
    exp,
    floor,
    frexp,
    get_addr,
    global_thread_idx,
    grouped,
    is_active,
    length,
    log,
    loop_config,
    max,
    mesh_local,
    min,
    ndrange,
    no_activate,
    one,
    pow,
    random,
    raw_div,
    raw_mod,
    rescale_index,
    round,
    rsqrt,
    select,
    sin,
    sqrt,
    static,
    static_assert,
    static_print,
    stop_grad,
    tan,
    tanh,
    zero,
)  # fmt: skip
from taichi_go._runtime import TAICHI_VERSION as __version__
from taichi_go._runtime import init, reset, sync
from taichi_go._struct import ArgPack, Struct
from taichi_go.types import (  # fmt: skip
    f16,
    f32,
    f64,
    float16,
    float32,
    float64,
    i8,
    i16,
    i32,
    i64,
    int8,
    int16,
    int32,
    int64,
    ref,
    sparse_matrix_builder,
    template,
    u1,
    u8,
    u16,
    u32,
    u64,
    uint1,
    uint8,
    uint16,
    uint32,
    uint64,
)
from taichi_go.types._annotations import TemplateHint as Template
from taichi_go.types._struct_type import dataclass
from taichi_go.types._texture_type import Format

# Loaded on first use, to keep `import taichi_go` fast: submodules, and names with the module that defines each.
_LAZY_MODULES = {"ad", "algorithms", "aot", "graph", "linalg", "profiler", "math", "sparse", "tools", "ui"}
_LAZY_NAMES = {
    **dict.fromkeys(("eig", "polar_decompose", "solve", "svd", "sym_eig"), "_decompositions"),
    "randn": "_randn",
    "Texture": "_textures",
    **dict.fromkeys(("jax_function", "torch_function"), "_frameworks"),
    "GUI": "ui.gui",
    "hex_to_rgb": "ui.gui",
    "rgb_to_hex": "ui.gui",
}

if _TYPE_CHECKING:  # The same, for editors and for the check of layers.
    from taichi_go import ad, algorithms, aot, graph, linalg, math, profiler, sparse, tools, ui
    from taichi_go._decompositions import eig, polar_decompose, solve, svd, sym_eig
    from taichi_go._frameworks import jax_function, torch_function
    from taichi_go._randn import randn
    from taichi_go._textures import Texture
    from taichi_go.ui.gui import GUI, hex_to_rgb, rgb_to_hex


_makers.picture = lambda container: _forks.import_module("taichi_go._media.portrait").png(container)


def __getattr__(name: str) -> _Any:
    if name in _LAZY_MODULES:
        return _forks.import_module(f"{__name__}.{name}")
    if name not in _LAZY_NAMES:
        return _compat.look_up("", name)
    value = globals()[name] = getattr(_forks.import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_MODULES, *_LAZY_NAMES})
