"""An instance of a kernel: its program for one set of templates and array types, and the code built from that."""

from typing import Any

import numpy as np

from taichi_go import _extension, _messages, _native, _schema
from taichi_go._config import Config
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._extension import Handle
from taichi_go._frontend import Transformed
from taichi_go._launch import callbacks, routes, tensors, variants
from taichi_go._launch.arguments import Arguments
from taichi_go._launch.context import LaunchContext


class Instance:
    """Holds the trees that its code uses, but not the template arguments through which it reached them."""

    def __init__(self, transformed: Transformed, config: Config, last_stream: bytearray, label: str) -> None:
        self.program: Handle = transformed.program
        self.trees = transformed.trees
        self.places = transformed.places
        self.held = transformed.held
        self.exceptions = transformed.exceptions
        self.watchers: list[Any] = []
        self._signature_text: str = self.program.call("Signature")
        self._signature: Handle = self._parse_signature()
        self.table: _schema.Signature = _messages.unpack(self._signature_text)
        self._maker = variants.Maker(transformed, self.table, config, last_stream, label)
        self._built: dict[str, variants.Built] = {}  # by the repr of a variant
        self._pointer: Any = None

    @property
    def signature(self) -> Handle:
        """The signature in this process's Go runtime."""
        if self._signature.is_stale:
            self._signature = self._parse_signature()
        return self._signature

    def _parse_signature(self) -> Handle:
        return Handle("Signature", _extension.call("ParseSignature", self._signature_text))

    def pin_trees(self) -> list[np.ndarray]:
        """Returns the memory of each tree, to be held during a launch. It raises if a tree is dead."""
        return [tree._memory for tree in self.trees]

    def make_context(self) -> LaunchContext:
        """Returns a context that has the trees and no argument."""
        context = LaunchContext(self.signature, self.table["params"])
        for index, memory in enumerate(self.pin_trees()):
            context._call("SetTree", index, memory.__array_interface__["data"][0])
        return context

    def count_changes(self, values: list[Any]) -> None:
        """Tells PyTorch which of the launch values a launch is about to write to."""
        for parameter, value in zip(self.table["params"], values):
            if parameter["array"] and parameter["array"]["changed"]:
                tensors.count_change(value.owner)
            if parameter["grad"] and parameter["grad"]["changed"]:
                tensors.count_change(value.owner.grad)

    def can_run(self, variant: _schema.Variant) -> bool:
        """Tells whether a variant is built or can be: in a forked child, the parent's program is out of reach."""
        return repr(variant) in self._built or not self.program.is_stale

    def built(self, variant: _schema.Variant) -> variants.Built:
        """Returns a variant, building it on first need."""
        key = repr(variant)
        return self._built.get(key) or self._built.setdefault(key, variants.Built(self._maker, variant))

    def executable(self, variant: _schema.Variant) -> _native.Executable:
        """Returns a variant's code."""
        return self.built(variant).executable

    def pointer(self, variant: _schema.Variant) -> Any:
        """Returns the kernel as a ctypes function. One of scalars has only one variant."""
        if self._pointer is None:
            prototype = callbacks.prototype(self.table, self._maker.pack_results is None)
            built, trees = self.built(variant), self.pin_trees()
            self._pointer = prototype(
                callbacks.address(self.program, self.table, built.executable, trees, built.prints)
            )
        return self._pointer


class CompiledKernel:
    """What `kernel.compile(...)` returns. Call it with a launch context to run it."""

    def __init__(self, instance: Instance, variant: _schema.Variant) -> None:
        self._instance = instance
        self._variant = variant

    def make_launch_context(self) -> LaunchContext:
        """Returns a context for this instance, with no argument set but the ndarrays that its object holds now."""
        context, held = self._instance.make_context(), Arguments(self._instance.table["kernel"], (), ())
        if not held.take_held(self._instance.held):
            raise TaichiRuntimeTypeError("This kernel's object now holds another sort of ndarray; compile it again")
        for index, array in enumerate(held.values, len(self._instance.table["params"]) - len(held.values)):
            context.set_arg_ndarray(index, array.owner)
        return context

    def __call__(self, context: LaunchContext) -> Any:
        """Runs the kernel on a context's arguments and returns its result. Tapes and the profiler do not see it."""
        if not isinstance(context, LaunchContext):
            raise TaichiRuntimeTypeError(f"A compiled kernel takes a launch context, not {type(context).__name__}")
        instance, route = self._instance, context._route
        _trees, signature = instance.pin_trees(), instance.signature
        if route is not None and context._signature is signature:
            if (result := route.run(*context._given)) is not NotImplemented:
                return result
        launch, values, patterns = context._finish_afresh(signature)
        executable = instance.executable(launch["variant"])
        # The route holds no tree, so that a context does not keep one that has been destroyed.
        context._route = routes.make_route(executable, launch, patterns, tuple(context._given), None)
        instance.count_changes(values)
        return executable.run(bytearray(launch["slots"]))

    @property
    def ctypes(self) -> Any:
        """A kernel of scalars as a C function pointer, for `scipy.LowLevelCallable`, Numba and C libraries.

        It stays valid for good. If a call fails it returns NaN or 0, and the error goes to `sys.unraisablehook`.
        """
        return self._instance.pointer(self._variant)

    @property
    def ir(self) -> str:
        """The kernel in the compiler's own representation, before any pass."""
        return self._show("ir")

    @property
    def llvm_ir(self) -> str:
        """What is handed to LLVM: a module for the serial code, then one for each parallel loop."""
        return self._show("llvm_ir")

    @property
    def asm(self) -> str:
        """The machine code of those modules, as assembly."""
        return self._show("asm")

    def explain(self) -> str:
        """Says for each top-level loop how many threads and SIMD lanes it uses, why, and what would make it faster."""
        return self._show("explain")

    def _show(self, view: str) -> str:
        return self._instance.built(self._variant).show(view)
