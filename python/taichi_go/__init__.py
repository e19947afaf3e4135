"""The Taichi kernel language for Python, compiled to vectorised, multi-threaded machine code for the CPU."""

import typing as _typing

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
from taichi_go._launch import cell_kernels as _cell_kernels  # It gives quantised and sparse fields their kernels.
from taichi_go._launch import pickling as _pickling  # It registers kernels with pickle.
from taichi_go._launch.data_oriented import data_oriented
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

if not _typing.TYPE_CHECKING:
    from taichi_go._launch.kernel import kernel
    from taichi_go.types import Template
    from taichi_go.types._struct_type import dataclass

    # Hidden from type checkers, so that they refuse a misspelt name.
    def __getattr__(name: str) -> _typing.Any:
        if name in _LAZY_MODULES:
            return _forks.import_module(f"{__name__}.{name}")
        if name not in _LAZY_NAMES:
            return _compat.look_up("", name)
        value = globals()[name] = getattr(_forks.import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)
        return value

else:  # The same, for editors and for the check of layers.
    from taichi_go import ad, algorithms, aot, graph, linalg, math, profiler, sparse, tools, ui
    from taichi_go._decompositions import eig, polar_decompose, solve, svd, sym_eig
    from taichi_go._editors import Template, dataclass, kernel
    from taichi_go._frameworks import jax_function, torch_function
    from taichi_go._randn import randn
    from taichi_go._textures import Texture
    from taichi_go.ui.gui import GUI, hex_to_rgb, rgb_to_hex

    lang: _typing.Any
    """Taichi's semi-private names, each of which leads to a public one."""
    simt: _typing.Any
    """Intrinsics of GPUs. Kernels can name them, and compiling one that does is an error."""

    # Not at run time, where `import *` would load every lazy module.
    __all__ = [
        "ArgPack", "BitpackedFields", "CRITICAL", "DEBUG", "ERROR", "Field", "FieldsBuilder", "Format", "GUI", "INFO",
        "Layout", "Matrix", "MatrixField", "MatrixNdarray", "Ndarray", "SNode", "ScalarField", "ScalarNdarray",
        "Struct", "StructField", "TRACE", "TaichiAssertionError", "TaichiCompilationError", "TaichiIndexError",
        "TaichiNameError", "TaichiRuntimeError", "TaichiRuntimeTypeError", "TaichiSyntaxError", "TaichiTypeError",
        "Template", "Texture", "Vector", "VectorNdarray", "WARN", "__version__", "abs", "acos", "activate", "ad",
        "algorithms", "amdgpu", "aot", "append", "arm64", "asin", "assume_in_range", "atan2", "atomic_add",
        "atomic_and", "atomic_cas", "atomic_exchange", "atomic_max", "atomic_min", "atomic_mul", "atomic_or",
        "atomic_sub", "atomic_xor", "axes", "bit_cast", "bit_shr", "block_local", "cache_read_only", "cast", "ceil",
        "cos", "cpu", "cuda", "data_oriented", "dataclass", "deactivate", "deactivate_all_snodes", "dx11", "dx12",
        "eig", "exp", "extension", "f16", "f32", "f64", "field", "float16", "float32", "float64", "floor", "frexp",
        "func", "get_addr", "get_random_state", "gles", "global_thread_idx", "gpu", "graph", "grouped", "hex_to_rgb",
        "i", "i16", "i32", "i64", "i8", "ij", "ijk", "ijkl", "ijl", "ik", "ikl", "il", "init", "int16", "int32",
        "int64", "int8", "is_active", "is_logging_effective", "j", "jax_function", "jk", "jkl", "jl", "k", "kernel",
        "kl", "l", "lang", "length", "linalg", "log", "loop_config", "math", "max", "mesh_local", "metal", "min",
        "ndarray", "ndrange", "no_activate", "one", "opengl", "polar_decompose", "pow", "profiler", "pyfunc", "python",
        "randn", "random", "raw_div", "raw_mod", "real_func", "ref", "rescale_index", "reset", "rgb_to_hex", "root",
        "round", "rsqrt", "seed", "select", "set_logging_level", "set_random_state", "simt", "sin", "solve", "sparse",
        "sparse_matrix_builder", "sqrt", "static", "static_assert", "static_print", "stop_grad", "svd", "sym_eig",
        "sync", "tan", "tanh", "template", "tools", "torch_function", "types", "u1", "u16", "u32", "u64", "u8", "ui",
        "uint1", "uint16", "uint32", "uint64", "uint8", "vulkan", "x64", "x86_64", "zero",
    ]  # fmt: skip

_makers.picture = lambda container: _forks.import_module("taichi_go._media.portrait").png(container)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_MODULES, *_LAZY_NAMES})
