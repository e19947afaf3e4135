"""The `ti.kernel` decorator, and the general path from a call to a launch."""

import contextlib
import functools
import inspect
import operator
import sys
import weakref
from collections.abc import Callable, Hashable
from typing import Any

from taichi_go import _arch, _data, _dtypes, _forks, _native, _runtime, _schema, _tracing
from taichi_go._config import Config
from taichi_go._errors import TaichiCompilationError, TaichiRuntimeError, TaichiSyntaxError
from taichi_go._frontend import held, transform
from taichi_go._frontend.signature import Signature
from taichi_go._launch import notices, observers, operands, patterns, rebinding, routes, templates, timings
from taichi_go._launch.arguments import Arguments
from taichi_go._launch.instance import CompiledKernel, Instance

_LIBRARY_OPTIONS = {
    "default_fp": _dtypes.f32,
    "default_ip": _dtypes.i32,
    **dict.fromkeys(("debug", "check_out_of_bound", "check_nan", "check_races", "kernel_profiler"), False),
}
_compiled_kernels: "weakref.WeakSet[Kernel]" = weakref.WeakSet()
portable_owners: "weakref.WeakKeyDictionary[Any, weakref.ref[Kernel]]" = weakref.WeakKeyDictionary()
_is_started = False


class Kernel(_native.Dispatcher):
    """A function that is compiled when first called, once for each combination of templates and array types."""

    __name__: str
    __qualname__: str
    __wrapped__: Any

    def __init__(self, function: Any, signature: Signature, autodiff: str = "none", is_library: bool = False) -> None:
        parameters = signature.parameters
        defaults = tuple(p.default for p in parameters if p.default is not inspect.Parameter.empty)
        super().__init__(tuple(sys.intern(p.name) for p in parameters), defaults, not is_library)
        functools.update_wrapper(self, function)
        self._signature = signature
        self._autodiff = autodiff
        self._is_library = is_library
        self._label = self.__name__ + {"none": "", "reverse": ".grad"}.get(autodiff, f".{autodiff}")
        self._instances: dict[Hashable, Instance] = {}
        self._interpreted: dict[Hashable, Any] = {}  # the same, under arch=ti.python
        self._derivatives: dict[str, Kernel] = {}
        self._last_stream = bytearray(8)
        self._repetitions = notices.Repetitions(self.__name__, parameters)

    @property
    def grad(self) -> "Kernel":
        """The kernel that carries gradients from this one's outputs back to its inputs, given the same arguments."""
        if self._autodiff != "none":
            raise AttributeError(f"{self._label} is a derivative, and has no gradient of its own")
        return self._derivative("reverse")

    def compile(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """Returns the compiled instance that a call with these arguments would run, without running it."""
        _start()
        arguments = self._take_apart(args, kwargs)
        instance = self._buildable_instance_for(arguments)
        variant = _check(instance, arguments, wants_route=False)["variant"]
        instance.executable(variant)
        return CompiledKernel(instance, variant)

    def __get__(self, owner: Any, owner_class: type | None = None) -> Any:
        return self if owner is None else BoundKernel(self, owner)

    def __repr__(self) -> str:
        return f"<kernel {self._label}>"

    def __copy__(self) -> "Kernel":
        return self

    def __deepcopy__(self, memo: Any) -> "Kernel":
        return self

    @_forks.cached_property
    def _portable_function(self) -> Any:
        """What pickle stores in the kernel's place. It finds the function again under this attribute's name."""
        copy = self._signature.portable_copy(self.__wrapped__)
        portable_owners[copy] = weakref.ref(self)
        return copy

    def _derivative(self, autodiff: str) -> "Kernel":
        if autodiff not in self._derivatives:
            derivative = Kernel(self.__wrapped__, self._signature, autodiff, self._is_library)
            derivative._last_stream = self._last_stream
            self._derivatives.setdefault(autodiff, derivative)
        return self._derivatives[autodiff]

    def _observe(self, /, *args: Any, **kwargs: Any) -> Any:
        """Called by C in place of a launch while there are observers."""
        if not _is_started:
            _start()
        return observers.Launch(self, self._signature.bind(args, kwargs)).run()

    def _launch(self, /, *args: Any, **kwargs: Any) -> Any:
        """Called by C when no route fits."""
        if _start() and _runtime.config().kernel_profiler:
            return self(*args, **kwargs)  # The profiler has only now begun to observe.
        if _runtime.config().arch is _arch.python and self._autodiff == "none" and not self._is_library:
            return self._interpret(self._take_apart(args, kwargs))
        try:
            executable, slots, _pins = self._prepare(self._take_apart(args, kwargs))
        except TaichiCompilationError as error:
            if _runtime.config().print_full_traceback:
                raise
            raise error.with_traceback(None) from None
        return executable.run(slots)

    def _interpret(self, arguments: Arguments) -> Any:
        with _forks.held_off():
            from taichi_go._interpreter import Interpreted  # Few programs need it.

        _data.materialize()
        _compiled_kernels.add(self)
        if held.pins.found is not None:
            # A tape replays on the ndarrays that objects hold now, and only the transformer knows which those are.
            with contextlib.suppress(TaichiCompilationError):
                self._instance_for(self._take_apart(arguments.given, {}))
        # The interpreter must meet each subscript, which C would otherwise serve.
        _native.forget_routes()
        if (instance := self._interpreted.get(arguments.key)) is None:
            instance = self._interpreted[arguments.key] = Interpreted(self._signature, _helper, self._last_stream)
            forget = functools.partial(_forget_instance, weakref.ref(self), arguments.key)
            instance.watchers = [templates.watch(template, forget) for template in arguments.watched]
        return instance.launch(arguments.bindings(), arguments.values)

    def _take_apart(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        if _tracing.is_compiling() and not self._is_library:
            raise TaichiSyntaxError(
                f"The kernel `{self.__name__}` cannot be called from another kernel. Decorate it with @ti.func instead."
            )
        given = self._signature.bind(args, kwargs)
        if self._signature.is_method and not hasattr(given[0], "_data_oriented"):
            raise TaichiSyntaxError(
                f"The kernel `{self.__name__}` is a method: decorate the class {type(given[0]).__name__} with "
                "@ti.data_oriented."
            )
        return Arguments(self.__name__, self._signature.parameters, given)

    def _prepare(self, arguments: Arguments) -> tuple[_native.Executable, bytearray, Any]:
        """Returns the code to run, its slots, and what must stay alive while it runs."""
        _data.materialize()
        instance = self._instance_for(arguments)
        # Read before the trees are, so that the route is refused if one of them dies meanwhile.
        route_epoch = _native.route_epoch()
        pins = instance.pin_trees()
        launch = _check(instance, arguments, wants_route=patterns.NOTHING not in arguments.patterns)
        if not instance.can_run(launch["variant"]):
            self._instantiate(arguments)
            return self._prepare(arguments)
        executable = instance.executable(launch["variant"])
        route = routes.make_route(executable, launch, arguments.patterns, arguments.given, pins)
        if route is not None and self._instances.get(arguments.key) is instance:
            self._add_route(route, route_epoch)
        instance.count_changes(arguments.values)
        return executable, bytearray(launch["slots"]), (pins, arguments)

    def _instance_for(self, arguments: Arguments) -> Instance:
        instance = self._instances.get(arguments.key)
        # The name of a destroyed field may by now mean another. If not, compiling raises the error.
        if instance is None or not all(tree.is_alive for tree in instance.trees):
            return self._instantiate(arguments)
        return instance if arguments.take_held(instance.held) else self._instantiate(arguments)

    def _buildable_instance_for(self, arguments: Arguments) -> Instance:
        instance = self._instance_for(arguments)
        return self._instantiate(arguments) if instance.program.is_stale else instance

    def _instance_of(self, args: tuple[Any, ...]) -> tuple[Instance, list[Any]]:
        """Returns the instance for some arguments, and their launch values. It builds no machine code."""
        _start()
        arguments = self._take_apart(args, {})
        return self._buildable_instance_for(arguments), arguments.values

    def _instantiate(self, arguments: Arguments) -> Instance:
        _compiled_kernels.add(self)
        instances = self._instances  # A reset replaces it, and with it this instance of the old options.
        config = _runtime.config()
        if self._is_library:
            config = Config(**vars(config) | _LIBRARY_OPTIONS)
        _data.materialize()
        # Python code that the transformer runs must meet the checks that shortcuts skip.
        _native.forget_routes()
        options = _runtime.using(config) if self._is_library else contextlib.nullcontext()
        with options, timings.stage(self.__name__, "front end"):
            transformed = transform(self.__wrapped__, self._signature, arguments.bindings(), self._autodiff)
        instance = Instance(transformed, config, self._last_stream, self._label)
        operands.refuse_written_inputs(instance.table, arguments.values)
        forget = functools.partial(_forget_instance, weakref.ref(self), arguments.key)
        instance.watchers = [templates.watch(template, forget) for template in arguments.watched]
        if not arguments.take_held(instance.held):
            raise TaichiRuntimeError(f"An ndarray that `{self.__name__}` uses is of another sort at each look-up")
        instances[arguments.key] = instance
        if not self._is_library:
            rebinding.watch(self, instance, transformed.captured)
        if not self._is_library and self._autodiff == "none":
            self._repetitions.count(arguments)
        return instance


class BoundKernel(functools.partial):
    """A kernel that is a method, together with its object."""

    func: Kernel

    @property
    def __self__(self) -> Any:
        return self.args[0]

    @property
    def __func__(self) -> Kernel:
        return self.func

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        return self.func.__doc__

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(functools.partial(self.func.__wrapped__, self.__self__))

    @property
    def grad(self) -> "BoundKernel":
        """The gradient kernel, for the same object."""
        return BoundKernel(self.func.grad, self.__self__)

    def compile(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """Returns the compiled instance that a call with these arguments would run, without running it."""
        return self.func.compile(self.__self__, *args, **kwargs)

    def __get__(self, owner: Any, owner_class: type | None = None) -> "BoundKernel":
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.func, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BoundKernel) and self.func is other.func and self.__self__ is other.__self__

    def __hash__(self) -> int:
        return hash((id(self.func), id(self.__self__)))

    def __reduce__(self) -> tuple[Any, ...]:
        return BoundKernel, (self.func, self.__self__)


def kernel(fn: Callable[..., Any]) -> Kernel:
    """Marks a function as a kernel: it is compiled at its first call, and its top-level loops run in parallel.

    Every parameter but a method's `self` needs a type annotation, and so does the result if there is one.
    """
    return Kernel(fn, Signature(fn, "kernel"))


def library_kernel(fn: Callable[..., Any]) -> Kernel:
    """Like `kernel`, for this package's own: compiled with f32, i32 and no debugging, and unseen by observers."""
    return Kernel(fn, Signature(fn, "kernel"), is_library=True)


_helper = functools.cache(library_kernel)


def instance_count() -> int:
    """Returns how many instances of the user's kernels are compiled."""
    return sum(len(each._instances) for each in list(_compiled_kernels) if not each._is_library)


def _check(instance: Instance, arguments: Arguments, wants_route: bool) -> _schema.Launch:
    context = instance.make_context()
    for index, value in enumerate(arguments.values):
        context._set(index, value)
    return context._finish(instance.signature, wants_route)


def _forget_instance(reference: "weakref.ref[Kernel]", key: Hashable, _template: object) -> None:
    owner = reference()
    if owner is not None:
        owner._drop_routes()
        owner._instances.pop(key, None)
        owner._interpreted.pop(key, None)


def _start() -> bool:
    """Applies the options that concern all kernels, and tells whether this is the first launch since a reset."""
    global _is_started
    if _is_started:
        return False
    config = _runtime.config()
    _native.seed_random(operator.index(config.random_seed))
    observers.remove(timings.record)
    if config.kernel_profiler:
        observers.add(timings.record, innermost=True)
    _is_started = True
    return True


def _reset() -> None:
    global _is_started
    _is_started = False
    observers.remove(timings.record)
    timings.clear()
    timings.compiling.clear()
    for each in list(_compiled_kernels):
        each._instances, each._interpreted = {}, {}
        each._repetitions.forget()
    _native.forget_routes()


_runtime.on_reset(_reset)
