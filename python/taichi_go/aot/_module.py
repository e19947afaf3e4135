"""Collects kernels, graphs and fields for Go's exporter."""

import contextlib
import inspect
import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from taichi_go import _arch, _limits, _logging, _runtime, _schema
from taichi_go._data import Field, Tree
from taichi_go._errors import TaichiCompilationError, TaichiRuntimeError, UnsupportedError, suggest
from taichi_go._extension import Handle
from taichi_go._launch import backend
from taichi_go._launch.instance import Instance
from taichi_go._launch.kernel import Kernel
from taichi_go._launch.reports import Reporter
from taichi_go._messages import pack, unpack
from taichi_go._placeholders import OpenTypeError, placeholder, unbind
from taichi_go.aot import _linking, _records
from taichi_go.graph import Arg, ArgKind, Graph
from taichi_go.graph._graphs import Dispatch
from taichi_go.types import NdarrayType, Template
from taichi_go.types._annotations import BuilderType


class Module:
    """Kernels, graphs and fields that `save` turns into a library for C and Go.

    Args:
        arch: `ti.x64` or `ti.arm64`. Any other means this machine's.
        caps: What Taichi asks of a GPU. It is ignored.
        target: An architecture, a system or both, such as "aarch64-linux". What it leaves out is this machine's.
        instruction_sets: Those to carry code for, such as ["avx2"]. By default, all of the architecture's.
        compiler: The command of a C compiler for the target. By default `$CC`, `cc`, or GCC's cross-compiler.
    """

    def __init__(
        self,
        arch: Any = None,
        caps: Any = None,
        *,
        target: str | None = None,
        instruction_sets: Sequence[str] = (),
        compiler: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(arch, _arch.Arch | list | None):
            raise TypeError(f"arch is ti.x64, ti.arm64 or the like, not {arch!r}; to name a platform, write target=")
        if arch not in (None, _arch.x64, _arch.arm64):
            _logging.warn(f"ti.aot.Module: there is no code for {arch}, so the library is for the CPU.")
        if target is None and arch in (_arch.x64, _arch.arm64):
            target = arch.name
        sets = (instruction_sets,) if isinstance(instruction_sets, str) else tuple(map(str, instruction_sets))
        platform: _schema.Platform = {"target": str(target or ""), "instruction_sets": sets}
        with backend.using() as compiler_handle:
            self._export = Handle("Export", compiler_handle.call("NewExport", pack(platform)))
        self._compiler = compiler
        self._trees: dict[Tree, int] = {}
        self._kernels: dict[tuple[Instance, Any], int] = {}
        self._streams: dict[int, int] = {}  # by the identity of what a kernel shares with its gradient
        self._fields: dict[str, Field] = {}

    def add_kernel(
        self, kernel_fn: Any, template_args: Mapping[str, Any] | None = None, name: str | None = None
    ) -> None:
        """Add a function that launches a kernel, a method that is one, or the `.grad` of either.

        Args:
            kernel_fn: The kernel.
            template_args: By the name of a parameter: the value of a template, or for an array an example or a
                `ti.types.ndarray`. An array whose annotation has a dtype and ndim needs neither.
            name: What to call it, if not by its own name.
        """
        kernel, owner = unbind(kernel_fn, "add_kernel()")
        examples = dict(template_args or {})
        instance, values = kernel._instance_of((*owner, *_arguments_for(kernel, len(owner), examples)))
        names = tuple([parameter["name"] for parameter in instance.table["params"]])
        shapes = _shapes(instance, values)
        shown = [key for key, example in examples.items() if not isinstance(example, NdarrayType)]
        shown += [str(each.path) for each in instance.held]
        # Python has looked at these, and may have made their shapes constants of the kernel.
        fixed = [str(each.path) for each in instance.held if each.shape is not None]
        known = tuple([shapes[key] if key in shapes and _is_among(key, shown) else () for key in names])
        is_primal = kernel._autodiff == "none"
        self._add_function(
            {
                "name": kernel._label.replace(".", "_") if name is None else name,
                "doc": (is_primal and inspect.getdoc(kernel.__wrapped__)) or f"The kernel {kernel._label}.",
                "steps": ({"kernel": self._add_instance(kernel, instance, known), "arguments": names},),
                "results": tuple(_records.results(kernel._signature.returns)) if is_primal else (),
                "fixed_shapes": {key: shape for key, shape in shapes.items() if _is_among(key, fixed)},
            }
        )

    @contextlib.contextmanager
    def add_kernel_template(self, kernel_fn: Any) -> Iterator["KernelTemplate"]:
        """Return a context, whose value adds one function for each `instantiate`."""
        unbind(kernel_fn, "add_kernel_template()")
        yield KernelTemplate(kernel_fn, self)

    def add_graph(self, name: str, graph: Graph) -> None:
        """Add a function that runs a graph. It takes the graph's arguments in the order in which they first appear."""
        if not isinstance(graph, Graph):
            raise TypeError(f"add_graph() takes what GraphBuilder.compile() returns, not {type(graph).__name__}")
        distinct = {id(each): each for each in graph._dispatches}
        steps = {identity: self._step(each) for identity, each in distinct.items()}
        kernels = ", ".join(dict.fromkeys(each.kernel._label for each in graph._dispatches))
        self._add_function(
            {
                "name": name,
                "doc": f"A graph of {len(graph._dispatches)} launches, of: {kernels}.",
                "steps": tuple([steps[id(each)] for each in graph._dispatches]),
                "results": (),
                "fixed_shapes": {},
            }
        )

    def add_field(self, name: str, field: Any) -> None:
        """Let the caller reach a dense field's memory in the state. Kernels can use fields that are not added."""
        if not isinstance(name, str) or not isinstance(field, Field):
            raise TypeError(f"add_field() takes a name and a field, not {name!r} and {type(field).__name__}")
        records = [record | {"tree": self._add_tree(tree)} for tree, record in _records.blocks(name, field)]
        if not records:
            raise TaichiRuntimeError(f"The field `{name}` has no members, and so no memory to reach.")
        with backend.using():
            self._export.call("AddFields", pack(records))
        self._fields[name] = field

    def save(self, filepath: str | os.PathLike[str], filename: str | None = None) -> None:
        """Write the libraries, the header and the Go package into a folder, after which they are named.

        The state starts with what the fields hold now. `filename` is ignored, as in Taichi.
        """
        folder, config = Path(os.path.abspath(filepath)), _runtime.config()
        compiler = _linking.find_compiler(self._compiler, unpack(self._export.call("Toolchain")))
        with tempfile.TemporaryDirectory(prefix="taichi-go-export-") as scratch:
            order: _schema.Order = {
                "name": folder.name,
                "folder": os.fsencode(scratch),
                "contents": tuple([_records.contents(tree) for tree in self._trees]),
                "threads": 0 if config.cpu_max_num_threads == _limits.usable_cpus() else config.cpu_max_num_threads,
                "seed": config.random_seed % 2**64,
            }
            with backend.using():
                recipe: _schema.Recipe = unpack(self._export.call("Write", pack(order)))
            _linking.link(compiler, recipe, Path(scratch))
            _linking.deliver(recipe, Path(scratch), folder)

    def archive(self, filepath: str) -> NoReturn:
        """Not supported: a .tcm file is for Taichi's own runtime."""
        raise UnsupportedError("archive() is not supported: a .tcm file is for Taichi's own runtime. Use save(folder).")

    def _add_function(self, function: _schema.Function) -> None:
        if not isinstance(function["name"], str):
            raise TypeError(f"a function's name is a string, not {function['name']!r}")
        with backend.using():
            self._export.call("AddFunction", pack(function))

    def _add_tree(self, tree: Tree) -> int:
        with backend.using():
            if tree not in self._trees:
                self._trees[tree] = self._export.call("AddTree", tree.description, tree.table is not None)
        return self._trees[tree]

    def _add_instance(self, kernel: Kernel, instance: Instance, shapes: tuple[tuple[int, ...], ...]) -> int:
        if (instance, shapes) not in self._kernels:
            about: _schema.Kernel = {
                "trees": tuple(map(self._add_tree, instance.trees)),
                "stream": self._streams.setdefault(id(kernel._last_stream), len(self._streams)),
                "shapes": shapes,
                "exceptions": _records.exceptions(instance.exceptions),
                "sources": _records.sources(),
            }
            with backend.using():
                added = unpack(self._export.call("AddKernel", instance.program.number, pack(about)))
            Reporter(added["warnings"], kernel._label, (), set()).show_compiler_warnings()
            self._kernels[instance, shapes] = added["number"]
        return self._kernels[instance, shapes]

    def _step(self, dispatch: Dispatch) -> _schema.Step:
        instance, _ = dispatch.kernel._instance_of(dispatch.placeholders())
        if instance.held:
            raise TaichiRuntimeError(
                f"A graph with the kernel `{dispatch.kernel._label}` cannot be exported: it reaches the ndarray "
                f"{instance.held[0].path}, which is no argument of the graph."
            )
        names = []
        for argument in dispatch.arguments:
            if isinstance(argument, Arg):
                name, entries = argument.name.replace("[", "("), range(math.prod(argument.element_shape))
                names += [f"{name}[{k}]" for k in entries] if argument.tag is ArgKind.MATRIX else [name]
        return {"kernel": self._add_instance(dispatch.kernel, instance, ((),) * len(names)), "arguments": tuple(names)}


class KernelTemplate:
    """Adds instances of one kernel to a module. `Module.add_kernel_template` makes one."""

    def __init__(self, kernel_fn: Any, aot_module: Module) -> None:
        self._kernel, self._module = kernel_fn, aot_module

    def instantiate(self, **kwargs: Any) -> None:
        """Add a function for these templates, named after the kernel and each number or added field among them."""
        words = [self._kernel.__name__]
        for parameter, value in kwargs.items():
            names = [name for name, field in self._module._fields.items() if field is value]
            if not names and not isinstance(value, int | float):
                raise TaichiRuntimeError(
                    f"instantiate() takes numbers, and fields that add_field() has named, but `{parameter}` is "
                    "neither. For other values, use add_kernel() with template_args and a name."
                )
            words.append(names[0] if names else re.sub(r"\W", "_", str(value).replace("-", "minus")))
        self._module.add_kernel(self._kernel, kwargs, "_".join(words))


def _arguments_for(kernel: Kernel, bound: int, examples: dict[str, Any]) -> Iterator[Any]:
    parameters, wants_grad = kernel._signature.parameters[bound:], kernel._autodiff != "none"
    subject = f"Kernel `{kernel._label}`"
    for name in examples.keys() - (names := [p.name for p in parameters]):
        raise TaichiCompilationError(f"{subject} has no parameter {name!r}.{suggest(str(name), names)}")
    for name, annotation, default in parameters:
        if isinstance(annotation, BuilderType):
            raise TaichiRuntimeError(f"{subject} cannot be exported: only Python can build the matrix of `{name}`.")
        value = examples.get(name, default if isinstance(annotation, Template) else inspect.Parameter.empty)
        try:
            if value is inspect.Parameter.empty:
                value = placeholder(annotation, wants_grad)
            elif isinstance(annotation, NdarrayType) and isinstance(value, NdarrayType):
                value = placeholder(value, wants_grad)
        except OpenTypeError as reason:
            raise OpenTypeError(
                f"{subject} cannot be exported without a value for `{name}`: {reason}. Give one, as in "
                f"add_kernel({kernel.__name__}, template_args={{{name!r}: ...}})."
            ) from None
        yield value


def _shapes(instance: Instance, values: list[Any]) -> dict[str, tuple[int, ...]]:
    parameters = zip(instance.table["params"], values)
    return {p["name"]: value.data.shape[: p["array"]["rank"]] for p, value in parameters if p["array"]}


def _is_among(name: str, wholes: list[str]) -> bool:
    """Tell whether a parameter is one of some arguments, or a member of one."""
    return any(f"{name}.".startswith(f"{whole}.") for whole in wholes)
