"""A test program: buffers, source text, and the calls to make."""

import math
from dataclasses import dataclass, replace

from .buffers import Field, element_type, row_major


@dataclass(frozen=True)
class Program:
    buffers: tuple
    source: str
    """Functions, then the kernel `main`. Its parameters are the scalars; `script` adds the arrays."""
    calls: tuple
    """The scalar arguments of each launch."""
    portable: bool = False
    """It must mean the same to Taichi: no guards, strides, aliases or extensions."""
    fast_math: bool = False
    in_range: bool = False
    """No index leaves its axis, so it must draw no warning, and must run alike with `debug` or without guards."""

    @property
    def views(self):
        views = [view for buffer in self.buffers for view in buffer.views]
        if any(view.is_argument and not view.spills for view in views):
            # One strided array may bring all of a launch's arrays under the check for each axis.
            return [replace(view, spills=None) if view.is_argument and view.spills else view for view in views]
        return views

    @property
    def data(self):
        return {memory: data for buffer in self.buffers for memory, data in buffer.data.items()}

    def script(self):
        """Text that needs `ti`, `np` and `DATA`, and leaves its findings in `RESULTS`."""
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
        for number, scalars in enumerate(self.calls):
            arguments = [array.name for array in arrays] + [repr(scalar) for scalar in scalars]
            lines.append(f"RESULTS['call {number}'] = main({', '.join(arguments)})")
        lines += [f"RESULTS[{name!r}] = {dump}" for buffer in single for name, dump in buffer.dumps().items()] + after
        return "\n".join(lines) + "\n"

    def standalone(self, package, options, expected):
        """A file that shows the fault by itself."""
        head = ["import os", "os.environ['TI_EAGER_THREADS'] = '1'", "import numpy as np", f"import {package} as ti"]
        head += ["from math import inf, nan", f"ti.init(arch=ti.cpu, **{options})", f"DATA = {_literals(self.data)}"]
        tail = [f"EXPECTED = {_literals(expected)}", "for name in EXPECTED:"]
        tail += ["    np.testing.assert_array_equal(RESULTS[name], EXPECTED[name], name)"]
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
