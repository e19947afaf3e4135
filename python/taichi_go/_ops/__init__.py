"""The functions of the kernel language, as Python objects.

In a kernel the transformer recognises each by identity and does not call it. The bodies here serve Python scope, and
plain Python functions that a kernel calls.
"""

from operator import add, floordiv, invert, mod, mul, neg, sub, truediv
from operator import and_ as bit_and
from operator import invert as bit_not
from operator import lshift as bit_shl
from operator import or_ as bit_or
from operator import rshift as bit_sar
from operator import xor as bit_xor

from taichi_go._ops.elementary import (
    abs,
    acos,
    asin,
    atan2,
    bit_shr,
    ceil,
    cos,
    exp,
    floor,
    frexp,
    log,
    max,
    min,
    pow,
    raw_div,
    raw_mod,
    round,
    rsqrt,
    select,
    sin,
    sqrt,
    tan,
    tanh,
)  # fmt: skip
from taichi_go._ops.kernel_only import (
    activate,
    append,
    assume_in_range,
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
    block_local,
    cache_read_only,
    cast,
    clz,
    deactivate,
    get_addr,
    global_thread_idx,
    is_active,
    length,
    loop_config,
    loop_unique,
    mesh_local,
    no_activate,
    one,
    popcnt,
    random,
    rescale_index,
    stop_grad,
    zero,
)  # fmt: skip
from taichi_go._ops.ranges import grouped, ndrange, static, static_assert, static_print

__all__ = [
    "abs", "acos", "activate", "add", "append", "asin", "assume_in_range", "atan2", "atomic_add", "atomic_and",
    "atomic_cas", "atomic_exchange", "atomic_max", "atomic_min", "atomic_mul", "atomic_or", "atomic_sub", "atomic_xor",
    "bit_and", "bit_cast", "bit_not", "bit_or", "bit_sar", "bit_shl", "bit_shr", "bit_xor", "block_local",
    "cache_read_only", "cast", "ceil", "clz", "cos", "deactivate", "exp", "floor", "floordiv", "frexp", "get_addr",
    "global_thread_idx", "grouped", "invert", "is_active", "length", "log", "loop_config", "loop_unique", "max",
    "mesh_local", "min", "mod", "mul", "ndrange", "neg", "no_activate", "one", "popcnt", "pow", "random", "raw_div",
    "raw_mod", "rescale_index", "round", "rsqrt", "select", "sin", "sqrt", "static", "static_assert", "static_print",
    "stop_grad", "sub", "tan", "tanh", "truediv", "zero",
]  # fmt: skip
