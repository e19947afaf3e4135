"""The options of `ti.init`: their defaults, their environment variables and their checks."""

import numbers
import os
from collections.abc import Mapping
from typing import Any

from taichi_go import _arch, _dtypes, _logging, _system
from taichi_go._errors import suggest
from taichi_go._limits import usable_cpus
from taichi_go._schema import INSTRUCTION_SETS

SIMD_WIDTHS = (0, 1, 2, 4, 8, 16, 32, 64)
MAX_THREADS = 1024

# Taichi's options that steer its own passes or a GPU, with its defaults. They can be set and read, and do nothing.
_IGNORED: dict[str, Any] = {
    **dict.fromkeys(
        """allow_nv_shader_extension cache_loop_invariant_global_vars cfg_optimization cpu_block_dim_adaptive
        demote_dense_struct_fors demote_no_access_mesh_fors detect_read_only dynamic_index lower_access
        make_block_local make_cpu_multithreading_loop make_mesh_block_local make_thread_local
        mesh_localize_to_end_mapping optimize_mesh_reordered_mapping packed print_ir_dbg_info
        quant_opt_atomic_demotion quant_opt_store_fusion real_matrix_scalarize simplify_after_lower_access
        simplify_before_lower_access use_llvm verbose""".split(),
        True,
    ),
    **dict.fromkeys(
        """experimental_auto_mesh_local flatten_if force_scalarize_matrix gdb_trigger half2_vectorization
        mesh_localize_all_attr_mappings mesh_localize_from_end_mapping move_loop_invariant_outside_if
        print_accessor_ir print_kernel_amdgcn print_preprocessed_ir print_struct_llvm_ir timeline
        verbose_kernel_launches""".split(),
        False,
    ),
    "auto_mesh_local_default_occupacy": 4,
    "cuda_stack_limit": 0,
    "default_cpu_block_dim": 32,
    "default_gpu_block_dim": 128,
    "device_memory_GB": 1.0,
    "device_memory_fraction": 0.0,
    "gpu_max_reg": 0,
    "max_block_dim": 1024,
    "num_compile_threads": 4,
    "offline_cache_cleaning_factor": 0.25,
    "offline_cache_cleaning_policy": "lru",
    "opt_level": 1,
    "saturating_grid_dim": 0,
    "vk_api_version": "",
}


class Config:
    """The options in force. Those that taichi_go ignores can be read as attributes too."""

    arch: _arch.Arch = _arch.cpu
    default_fp: _dtypes.DataType = _dtypes.f32
    default_ip: _dtypes.DataType = _dtypes.i32
    debug: bool = False
    check_out_of_bound: bool = False  # debug=True turns it on
    check_nan: bool = False
    check_races: bool = False
    memory_safe: bool = True
    fast_math: bool = True
    advanced_optimization: bool = True
    short_circuit_operators: bool = True
    unrolling_limit: int = 32
    random_seed: int = 0
    ad_stack_size: int = 0
    cpu_max_num_threads: int
    simd_width: int = 0  # 0 lets the compiler choose for each loop
    instruction_set: str = "native"
    autotune: bool = True
    sparse_memory_MB: int = 0  # for the active blocks of each sparse tree; 0 is three quarters of the machine
    kernel_profiler: bool = False
    perf_map: bool = False
    offline_cache: bool = True
    offline_cache_file_path: str
    offline_cache_max_size_of_files: int = 100 << 20
    log_level: str = _logging.INFO
    print_full_traceback: bool = False
    print_ir: bool = False
    print_kernel_llvm_ir: bool = False
    print_kernel_llvm_ir_optimized: bool = False
    print_kernel_asm: bool = False

    def __init__(self, **options: Any) -> None:
        self.cpu_max_num_threads = usable_cpus()
        self.offline_cache_file_path = os.path.join(_system.cache_folder(), "taichi_go")
        vars(self).update({name: getattr(self, name) for name in Config.__annotations__} | _IGNORED | options)

    def __repr__(self) -> str:
        return f"Config({', '.join(f'{name}={getattr(self, name)!r}' for name in Config.__annotations__)})"

    @property
    def default_up(self) -> _dtypes.DataType:
        """The unsigned type as wide as `default_ip`."""
        return _dtypes.u64 if self.default_ip is _dtypes.i64 else _dtypes.u32


def make_config(options: Mapping[str, Any]) -> Config:
    """Build a configuration from keywords, over the TI_* variables, over the defaults. `arch` is not among them."""
    config = Config()
    defaults = {name: value for name, value in vars(config).items() if name != "arch"}
    for name in options:
        if name not in defaults and name != "default_up":
            raise KeyError(f"ti.init() has no option '{name}'.{suggest(name, defaults)}")
    for name, default in defaults.items():
        variable = f"TI_{name.upper()}"
        if options.get(name) is not None:
            value = options[name]
            setattr(config, name, value if name in _IGNORED else _check_type(name, value, default))
            if (text := os.environ.get(variable)) and not _says(variable, text, getattr(config, name)):
                _logging.warn(f"ti.init({name}={value!r}) overrides {variable}={text}.")
        elif text := os.environ.get(variable):
            setattr(config, name, _parse(variable, text, default))
    _check_ranges(config)
    config.check_out_of_bound |= config.debug
    return config


def _check_type(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, _dtypes.DataType):
        return _dtypes.resolve(value)
    if isinstance(default, str):
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
    elif isinstance(value, numbers.Integral) or _dtypes.lookup(type(value)) is _dtypes.u1:
        return type(default)(value)
    raise TypeError(f"ti.init(): {name} must be of type {type(default).__name__}, not {value!r}")


_TRUTHS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


def _parse(variable: str, text: str, default: Any) -> Any:
    try:
        if isinstance(default, _dtypes.DataType):
            return _dtypes.BY_NAME[default.name[0] + text if text.isdigit() else text]
        if isinstance(default, bool):
            return _TRUTHS[text.lower()]
        return type(default)(text)
    except (KeyError, ValueError):
        raise ValueError(f"the environment variable {variable} cannot be {text!r}; its default is {default}") from None


def _says(variable: str, text: str, value: Any) -> bool:
    try:
        return bool(_parse(variable, text, value) == value)
    except (TypeError, ValueError):
        return False


def _check_ranges(config: Config) -> None:
    allowed: dict[str, tuple[Any, ...]] = {
        "default_fp": (_dtypes.f16, _dtypes.f32, _dtypes.f64),
        "default_ip": (_dtypes.i32, _dtypes.i64),
        "simd_width": SIMD_WIDTHS,
        "instruction_set": INSTRUCTION_SETS,
    }
    if config.perf_map and not _system.HAS_PERF:
        raise ValueError("perf_map is for perf, which only Linux has")
    for name, values in allowed.items():
        if getattr(config, name) not in values:
            raise ValueError(f"ti.init(): {name} must be one of {values}, not {getattr(config, name)}")
    if not 1 <= config.cpu_max_num_threads <= MAX_THREADS:
        raise ValueError(f"ti.init(): cpu_max_num_threads must be 1 to {MAX_THREADS}, not {config.cpu_max_num_threads}")
    for name in ("unrolling_limit", "ad_stack_size", "sparse_memory_MB", "offline_cache_max_size_of_files"):
        if getattr(config, name) < 0:
            raise ValueError(f"ti.init(): {name} cannot be negative")
    _logging.rank(config.log_level)
