"""Where each compatibility name leads. Modules are named without the leading `taichi_go.`."""

from collections.abc import Mapping
from typing import NamedTuple


class Module(NamedTuple):
    """The contents of one module."""

    moved: Mapping[str, str] = {}  # name: the module that has it, and after a colon its name there if that differs
    mirrors: tuple[str, ...] = ()  # modules whose every name it also offers; "" is the package
    unsupported: str = ""  # names that exist, and raise when used
    reason: str = "taichi_go runs kernels on the CPU, straight from Python"


def _from(home: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), home)


_STAND_INS = "_stand_ins"
_GPU_ONLY = "it exists on GPUs only, and taichi_go runs on the CPU"
_PUBLIC = Module(mirrors=("",))
_TYPES = Module(mirrors=("types",))

_SIMT = {
    "block": """SharedArray global_thread_idx mem_sync sync sync_all_nonzero sync_any_nonzero sync_count_nonzero
        thread_idx""",
    "grid": "memfence",
    "subgroup": """all_equal all_true any_true barrier broadcast broadcast_first elect group_size invocation_id
        memory_barrier shuffle shuffle_down shuffle_up shuffle_xor """
    + " ".join(
        f"{scan}_{operation}"
        for scan in ("exclusive", "inclusive", "reduce")
        for operation in ("add", "and", "max", "min", "mul", "or", "xor")
    ),
    "warp": """active_mask all_nonzero any_nonzero ballot match_all match_any shfl_down_f32 shfl_down_i32
        shfl_sync_f32 shfl_sync_i32 shfl_up_f32 shfl_up_i32 shfl_xor_i32 sync unique""",
}

# The workings of Taichi's own compiler and windows. Nothing here corresponds to them, and a stand-in would give wrong
# answers, as to `isinstance(x, Expr)`, so naming one is an error that says so.
INTERNAL_MODULES = frozenset(
    """aot.conventions.gfxruntime140 lang.any_array lang.ast lang.common_ops lang.expr lang.kernel_arguments
    lang.matrix_ops lang.matrix_ops_utils lang.shell lang.source_builder tools.diagnose ui.staging_buffer""".split()
)

MODULES: dict[str, Module] = {
    "": Module(
        moved={
            **_from("ad", "Tape clear_all_gradients"),
            **_from("tools", "PLYWriter VideoManager imread imresize imshow imwrite"),
            **_from("profiler", "clear_kernel_profiler_info print_kernel_profiler_info"),
            **_from(_STAND_INS, "DeviceCapability"),
            "any_arr": "types:ndarray",
            "ext_arr": "types:ndarray",
        },
        unsupported="Mesh MeshInstance mesh_patch_idx",
        reason="taichi_go has no meshes",
    ),
    "_lib": Module(),
    "_lib.core": Module(
        moved={
            **_from(_STAND_INS, "get_max_num_indices get_version_major get_version_minor get_version_patch"),
            **_from(_STAND_INS, "get_version_string GGUI_AVAILABLE"),
            **_from("_arch", "Arch Extension"),
            **{
                f"with_{back_end}": f"{_STAND_INS}:is_absent"
                for back_end in ("amdgpu", "cuda", "dx11", "dx12", "metal", "opengl", "vulkan")
            },
            "DataType": "_dtypes",
            "GGUI_AVAILABLE": _STAND_INS,
        },
        mirrors=("",),
    ),
    "_lib.utils": Module(_from(_STAND_INS, "get_os_name import_ti_python_core")),
    "aot": Module(unsupported="GfxRuntime140", reason="it describes shaders for a GPU, and an export is for the CPU"),
    "aot.conventions": Module(),
    "aot.module": Module(mirrors=("aot",)),
    "aot.utils": Module(),
    "argpack": Module(mirrors=("", "types")),
    "experimental": Module({"real_func": "_frontend.functions"}),
    "lang": _PUBLIC,
    "lang._ndarray": _PUBLIC,
    "lang._texture": _PUBLIC,
    "lang.argpack": Module(mirrors=("", "types")),
    "lang.enums": Module({"SNodeGradType": "ad._clearing"}, mirrors=("",)),
    "lang.exception": _PUBLIC,
    "lang.field": _PUBLIC,
    "lang.impl": Module(
        {
            **_from(_STAND_INS, "get_runtime"),
            "current_cfg": "_runtime:config",
            "inside_kernel": "_tracing:is_compiling",
        },
        mirrors=("",),
    ),
    "lang.kernel_impl": Module({"Kernel": "_launch.kernel"}, mirrors=("",)),
    "lang.matrix": Module(mirrors=("", "types")),
    "lang.mesh": _PUBLIC,
    "lang.misc": Module(
        _from(_STAND_INS, "get_host_arch_list is_arch_supported is_extension_supported"), mirrors=("", "_ops")
    ),
    "lang.ops": Module(mirrors=("_ops",)),
    "lang.runtime_ops": _PUBLIC,
    "lang.snode": _PUBLIC,
    "lang.struct": Module(mirrors=("", "types")),
    "lang.util": Module(
        {
            **_from(_STAND_INS, "has_pytorch to_numpy_type to_pytorch_type"),
            "cook_dtype": "_dtypes:resolve",
            "has_clangpp": f"{_STAND_INS}:is_absent",
            "has_paddle": f"{_STAND_INS}:is_absent",
            "in_taichi_scope": "_tracing:is_compiling",
            "to_taichi_type": "_dtypes:resolve",
        }
    ),
    "linalg": Module(_from("_errors", "TaichiRuntimeError TaichiTypeError")),
    "types": Module(),
    "types.annotations": _TYPES,
    "types.compound_types": _TYPES,
    "types.ndarray_type": _TYPES,
    "types.primitive_types": Module(_from(_STAND_INS, "all_types integer_types real_types"), mirrors=("types",)),
    "types.texture_type": _TYPES,
    "types.utils": _TYPES,
    "ui.scene": Module(
        {"SceneV2": "ui.scene:Scene"},
        unsupported="gen_normals gen_normals_kernel gen_normals_kernel_indexed get_normals_field",
        reason="a scene works out the normals of a mesh by itself",
    ),
    "ui.ui": Module(mirrors=("ui",)),
    "ui.utils": Module({"GGUINotAvailableException": _STAND_INS}, mirrors=("ui",)),
    "math.mathimpl": Module(mirrors=("math",)),
    **{
        f"{package}.{part}": Module(mirrors=(package,))
        for package, parts in (
            ("linalg", "matrixfree_cg sparse_cg sparse_matrix sparse_solver"),
            ("profiler", "kernel_metrics kernel_profiler memory_profiler scoped_profiler"),
        )
        for part in parts.split()
    },
    **{simt: Module() for simt in ("simt", "lang.simt")},
    **{
        f"{simt}.{group}": Module(unsupported=functions, reason=_GPU_ONLY)
        for simt in ("simt", "lang.simt")
        for group, functions in _SIMT.items()
    },
}
