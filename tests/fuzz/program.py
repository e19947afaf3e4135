"""A test program: buffers, source text, and the launches to make."""

import inspect
import math
from dataclasses import dataclass, field, replace

from . import harness
from .buffers import Field, element_type, row_major


@dataclass(frozen=True)
class Launch:
    scalars: tuple = ()
    windows: tuple = ()
    """Views that stand in for the arrays of the same names."""
    setting: int = 0
    """The value of the template argument."""
    read_only: bool = False
    """The arrays are made read-only for this launch."""
    by_context: bool = False

    def simpler(self):
        return [replace(self, by_context=False)] * self.by_context + [replace(self, windows=())] * bool(self.windows)


@dataclass(frozen=True)
class Expectation:
    results: dict
    """What the script must leave in `RESULTS`. What is not named here may be anything."""
    written: dict = field(default_factory=dict)
    """For each memory that is named, the only cells that may be stored to."""


@dataclass(frozen=True)
class Configuration:
    options: dict
    """For `ti.init`."""
    environment: dict = field(default_factory=dict)

    def __str__(self):
        return " ".join(f"{name}={value}" for name, value in (self.options | self.environment).items())


@dataclass(frozen=True)
class Template:
    """A way to hand a number to a kernel at compile time."""

    declaration: str
    place: str
    """Where the number is, both to the script and to the kernel."""


TEMPLATES = (Template("t = 0", "t"), Template("t = Setting()", "t.value"), Template("t = [0]", "t[0]"))


@dataclass(frozen=True)
class Program:
    buffers: tuple
    source: str
    """Functions, then the kernel `main`. Its parameters are the scalars and the template; `script` adds the arrays."""
    launches: tuple
    portable: bool = False
    """It must mean the same to Taichi: no guards, strides, aliases or extensions."""
    fast_math: bool = False
    in_range: bool = False
    """No index leaves its axis, so it must draw no warning, and must run alike with `debug` or without guards."""
    debug: bool = False
    """It always runs with `debug`, so an assertion may fail."""
    template: Template | None = None

    @property
    def views(self):
        return self.views_in(Launch())

    def views_in(self, launch):
        windows = {view.name: view for view in launch.windows}
        views = [windows.get(view.name, view) for buffer in self.buffers for view in buffer.views]
        if any(view.is_argument and not view.spills for view in views):
            # One strided array may bring all of a launch's arrays under the check for each axis.
            return [replace(view, spills=None) if view.is_argument and view.spills else view for view in views]
        return views

    @property
    def data(self):
        return {memory: data for buffer in self.buffers for memory, data in buffer.data.items()}

    def script(self):
        """Text that needs `ti`, `DATA`, `WRITTEN` and the harness, and leaves its findings in `RESULTS`."""
        arrays = [view for view in self.views if view.is_argument]
        parameters = [
            f"{a.name}: ti.types.ndarray({element_type(a.dtype, a.element)}, {len(a.shape)}), " for a in arrays
        ]
        lines = [line for buffer in self.buffers for line in buffer.declaration()]
        # Taichi compiles a kernel for each from_numpy and to_numpy, which would be most of its time.
        batched = [buffer for buffer in self.buffers if self.portable and type(buffer) is Field]
        single = [buffer for buffer in self.buffers if not any(buffer is other for other in batched)]
        before, after = _batched_transfers([view for buffer in batched for view in buffer.views])
        lines += [line for buffer in single for line in buffer.loading()] + before
        lines += ["", self.source.replace("def main(", "def main(" + "".join(parameters)), "", "RESULTS = {}"]
        lines += self.launching()
        lines += [f"RESULTS[{name!r}] = {dump}" for buffer in single for name, dump in buffer.dumps().items()] + after
        return "\n".join(lines) + "\n"

    def launching(self):
        """The lines of the script that make the launches."""
        lines = [self.template.declaration] if self.template else []
        lines += ["contexts = Contexts(main)"] * any(launch.by_context for launch in self.launches)
        bound = {}
        for number, launch in enumerate(self.launches):
            arrays = {view.name: view for view in self.views_in(launch) if view.is_argument}
            lines += [line for name, view in arrays.items() for line in view.binding(bound.get(name))]
            bound = arrays
            lines += [f"{self.template.place} = {launch.setting}"] if self.template else []
            arguments, templates = [*arrays, *map(repr, launch.scalars)], ["t"] * bool(self.template)
            call = ["main", *arguments, *templates]
            if launch.by_context:
                call = ["contexts.launch", str(launch.setting), f"[{', '.join(arguments)}]", f"[{''.join(templates)}]"]
            frozen = arrays if launch.read_only else ()
            lines += [f"{name}.flags.writeable = False" for name in frozen]
            lines.append(f"RESULTS |= outcome('call {number}', {', '.join(call)})")
            lines += [f"{name}.flags.writeable = True" for name in frozen]
        return lines

    def standalone(self, package, configuration, expectation):
        """A file that shows the fault by itself."""
        environment = {"TI_EAGER_THREADS": "1"} | configuration.environment
        head = [inspect.getsource(harness), "", "import os", f"os.environ.update({environment})"]
        head += [f"import {package} as ti", f"ti.init(arch=ti.cpu, offline_cache=False, **{configuration.options})"]
        head += [f"DATA = {_literals(self.data)}", f"WRITTEN = {_literals(expectation.written)}"]
        tail = [f"EXPECTED = {_literals(expectation.results)}"]
        tail += ["assert not (wrong := mismatch(EXPECTED, RESULTS)), wrong"]
        return "\n".join([*head, "", self.script(), *tail, ""])


def _batched_transfers(views):
    """Lines that load all these fields with one serial kernel, and lines that dump them with the same one."""
    if not views:
        return [], []
    parameters = ", ".join(f"flat{k}: ti.types.ndarray()" for k in range(len(views)))
    lines = ["@ti.kernel", f"def transfer(direction: ti.i32, {parameters}):", "    k = 0"]
    # One loop for all, since LLVM spends long on each.
    lines.append(f"    while k < {max(math.prod(view.shape + view.element) for view in views)}:")
    for k, view in enumerate(views):
        axes = zip(view.strides, view.shape, view.origin)
        cell = view.at([f"k // {stride} % {extent} + {origin}" for stride, extent, origin in axes])
        if view.element:
            cell += f"[{', '.join(f'k // {step} % {n}' for step, n in zip(row_major(view.element), view.element))}]"
        lines += [f"        if k < flat{k}.shape[0]:", "            if direction > 0:"]
        lines += [f"                {cell} = flat{k}[k]", "            else:", f"                flat{k}[k] = {cell}"]
    lines.append("        k += 1")
    lines.append(f"COPIES = {{name: DATA[name].copy() for name in {[view.name for view in views]}}}")
    arrays = "*(array.reshape(-1) for array in COPIES.values())"
    return [*lines, f"transfer(1, {arrays})"], [f"transfer(-1, {arrays})", "RESULTS.update(COPIES)"]


def _literals(values):
    def literal(value):
        if not hasattr(value, "dtype"):
            return repr(value)
        return f"np.array({value.tolist()}, {value.dtype.name!r})"

    return "{\n" + "".join(f"    {name!r}: {literal(value)},\n" for name, value in values.items()) + "}"
