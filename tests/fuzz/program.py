"""A test program: buffers, source text, and the calls to make."""

from dataclasses import dataclass, replace

from .buffers import element_type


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
        lines += [line for buffer in self.buffers for line in buffer.loading()]
        lines += ["", self.source.replace("def main(", "def main(" + "".join(parameters)), "", "RESULTS = {}"]
        for number, scalars in enumerate(self.calls):
            arguments = [array.name for array in arrays] + [repr(scalar) for scalar in scalars]
            lines.append(f"RESULTS['call {number}'] = main({', '.join(arguments)})")
        lines += [f"RESULTS[{name!r}] = {dump}" for buffer in self.buffers for name, dump in buffer.dumps().items()]
        return "\n".join(lines) + "\n"

    def standalone(self, package, options, expected):
        """A file that shows the fault by itself."""
        head = ["import os", "os.environ['TI_EAGER_THREADS'] = '1'", "import numpy as np", f"import {package} as ti"]
        head += ["from math import inf, nan", f"ti.init(arch=ti.cpu, **{options})", f"DATA = {_literals(self.data)}"]
        tail = [f"EXPECTED = {_literals(expected)}", "for name in EXPECTED:"]
        tail += ["    np.testing.assert_array_equal(RESULTS[name], EXPECTED[name], name)"]
        return "\n".join([*head, "", self.script(), *tail, ""])


def _literals(values):
    def literal(value):
        if not hasattr(value, "dtype"):
            return repr(value)
        return f"np.array({value.tolist()}, {value.dtype.name!r})"

    return "{\n" + "".join(f"    {name!r}: {literal(value)},\n" for name, value in values.items()) + "}"
