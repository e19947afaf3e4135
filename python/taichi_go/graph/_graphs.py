"""Collects launches, and runs them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from taichi_go import _tracing
from taichi_go._errors import TaichiCompilationError, TaichiRuntimeError, suggest
from taichi_go._launch.kernel import Kernel
from taichi_go._placeholders import unbind
from taichi_go.graph._arguments import Arg
from taichi_go.types import Template


class Dispatch(NamedTuple):
    """One launch. Each parameter has an `Arg`, or for a template its value."""

    kernel: Kernel
    arguments: tuple[Any, ...]

    def placeholders(self) -> tuple[Any, ...]:
        """Return arguments for which to compile the kernel."""
        values = []
        for (name, annotation, _), argument in zip(self.kernel._signature.parameters, self.arguments):
            subject = f"Parameter `{name}` of kernel `{self.kernel.__name__}`"
            if isinstance(argument, Arg):
                argument = argument._placeholder(annotation, subject)
            elif not isinstance(annotation, Template):
                raise TaichiCompilationError(f"{subject} needs a ti.graph.Arg, but was given {type(argument).__name__}")
            values.append(argument)
        return tuple(values)


class Sequential:
    """Launches that can be appended to a graph many times. `GraphBuilder.create_sequential` makes one."""

    def __init__(self, known: dict[str, Arg]) -> None:
        self._known = known  # shared by all of one builder
        self._nodes: list[Dispatch | Sequential] = []

    def dispatch(self, kernel_fn: Any, *args: Any) -> None:
        """Add a launch. Each parameter takes an `Arg`, but a template takes its value."""
        kernel, owner = unbind(kernel_fn, "dispatch()")
        node = Dispatch(kernel, kernel._signature.bind((*owner, *args), {}))
        kernel._instance_of(node.placeholders())  # so that a mistake shows here
        self._add(node, [each for each in args if isinstance(each, Arg)])

    def _add(self, node: "Dispatch | Sequential", arguments: list[Arg]) -> None:
        self._known.update(_by_name([*self._known.values(), *arguments]))
        self._nodes.append(node)

    def _dispatches(self) -> Iterator[Dispatch]:
        for node in self._nodes:
            yield from node._dispatches() if isinstance(node, Sequential) else [node]


class GraphBuilder:
    """Collects the launches of a `Graph`."""

    def __init__(self) -> None:
        self._root = Sequential({})

    def dispatch(self, kernel_fn: Any, *args: Any) -> None:
        """Add a launch. Each parameter takes an `Arg`, but a template takes its value."""
        self._root.dispatch(kernel_fn, *args)

    def create_sequential(self) -> Sequential:
        """Return an empty sequence, which is no part of the graph until it is appended."""
        return Sequential(self._root._known)

    def append(self, node: Sequential) -> None:
        """Add the launches that a sequence has when the graph is compiled."""
        if not isinstance(node, Sequential):
            raise TypeError(f"append() takes what create_sequential() returns, not {type(node).__name__}")
        self._root._add(node, list(node._known.values()))

    def compile(self) -> "Graph":
        """Return a graph of the launches so far."""
        return Graph(tuple(self._root._dispatches()))


class Graph:
    """Launches that run in order. `GraphBuilder.compile` makes one."""

    def __init__(self, dispatches: tuple[Dispatch, ...]) -> None:
        self._dispatches = dispatches
        self._arguments = _by_name([a for each in dispatches for a in each.arguments if isinstance(a, Arg)])

    def run(self, args: Mapping[str, Any]) -> None:
        """Check the value under the name of each argument, and then launch the kernels. Their results are dropped."""
        _tracing.require_python_scope("running a graph")
        for name in self._arguments:
            if name not in args:
                unused = [key for key in args if isinstance(key, str) and key not in self._arguments]
                raise TaichiRuntimeError(f"The graph needs a value for {name!r}.{suggest(name, unused)}")
        values = {name: argument._admit(args[name]) for name, argument in self._arguments.items()}
        for kernel, arguments in self._dispatches:
            kernel(*[values[each.name] if type(each) is Arg else each for each in arguments])


def _by_name(arguments: list[Arg]) -> dict[str, Arg]:
    found: dict[str, Arg] = {}
    for argument in arguments:
        if (first := found.setdefault(argument.name, argument)) is not argument and first != argument:
            raise TaichiRuntimeError(f"Two arguments of the graph have one name: {first!r} and {argument!r}")
    return found
