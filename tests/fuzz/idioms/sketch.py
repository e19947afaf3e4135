"""What an idiom is written on: it collects buffers and parameters as they are asked for."""

import math
from dataclasses import replace

import numpy as np

from ..buffers import Arrays, Field, View, row_major
from ..generator import expressions, functions, statements
from ..generator.context import Draft, Scope, Variable, indent
from ..generator.indices import plus
from ..program import Launch, Program
from ..scalars import F32, F64, I32, TYPES

_MARGIN = 4
"""Spare cells at each end of an array's memory."""


def family(idioms):
    """The `generate` of a family, from weighted functions that take a Sketch and give a kernel's body."""

    def generate(seed, portable):
        if portable:
            raise ValueError("only the dense family keeps to what Taichi defines")
        sketch = Sketch(seed)
        return sketch.program(sketch.dice.weighted(idioms)(sketch))

    return generate


class Sketch:
    def __init__(self, seed):
        draft = self.draft = Draft(seed, False, expressions.scalar, functions.call)
        dice = self.dice = draft.dice
        draft.strays = draft.matrices = draft.extremes = draft.specials = draft.elementary = False
        draft.debug = draft.fails and dice.chance(0.3)
        self.dtype = dice.weighted({I32: 6, F32: 3, F64: 1, TYPES["i64"]: 0.5, TYPES["u8"]: 0.5})
        """The type of the data that the idiom works on."""
        draft.types = [I32, self.dtype]
        draft.fast_math = dice.chance(0.5)
        self.launches = [Launch()] * dice.choice([1, 2, 2, 3])
        self.template = None
        self.in_range = True
        self.array_share = dice.choice([0, 0.5, 1, 1])
        """How many of the buffers are arrays rather than fields."""
        self._buffers, self._parameters = [], []

    def program(self, body):
        parameters = self._parameters + ["t: ti.template()"] * bool(self.template)
        source = "\n".join(["@ti.kernel", f"def main({', '.join(parameters)}):", *indent(body)])
        return Program(
            tuple(self._buffers),
            source,
            tuple(self.launches),
            fast_math=self.draft.fast_math,
            in_range=self.in_range,
            debug=self.draft.debug,
            template=self.template,
        )

    def buffer(self, shape, dtype=None, values=None, origin=None, element=()):
        """The name of a new field or array. `values` fill it in row-major order; by default they are small."""
        dice, dtype, size = self.dice, dtype or self.dtype, math.prod(shape + element)
        if values is None:
            values = dice.choices([self.draft.number(dtype) for _ in range(24)], k=size)
        origin = origin or (0,) * len(shape)
        if any(origin) or not shape or not dice.chance(self.array_share):
            name, layout = self.draft.name("x"), dice.weighted({"aos": 8, "reversed": len(shape) > 1})
            self._buffers.append(
                Field(name, shape, origin, {name: np.array(values, dtype.numpy).reshape(shape + element)}, layout)
            )
            return name
        memory = self.draft.name("memory")
        strides = row_major(shape, math.prod(element))
        view = View(self.draft.name("a"), memory, dtype, shape, element, origin, strides, _MARGIN, is_argument=True)
        data = np.pad(np.array(values, dtype.numpy), _MARGIN, "edge")
        self._buffers.append(Arrays({memory: data}, [view], dice.choice(["first", "last"])))
        return view.name

    def view(self, name):
        return next(view for view in self._views() if view.name == name)

    def source_for(self, name):
        """What a loop that writes the buffer `name` reads: itself, its like, or an array that overlaps it."""
        view = self.view(name)
        kind = self.dice.weighted({"itself": 5, "like": 3, "overlapping": view.is_argument})
        if kind != "overlapping":
            return name if kind == "itself" else self.buffer(view.shape, view.dtype, origin=view.origin)
        alias = replace(view, name=self.draft.name("a"), start=view.start + self.dice.randint(-_MARGIN, _MARGIN))
        next(buffer for buffer in self._buffers if view in buffer.views).views.append(alias)
        return alias.name

    def argument(self, choices, dtype=I32):
        """The name of a new parameter, to which each launch gives one of the `choices`."""
        name = self.draft.name("p")
        self._parameters.append(f"{name}: {dtype}")
        self.launches = [replace(old, scalars=(*old.scalars, self.dice.choice(choices))) for old in self.launches]
        return name

    def number(self, *choices):
        """One of the `choices`, as a constant or as an argument."""
        return self.argument(choices) if self.dice.chance(0.5) else f"({self.dice.choice(choices)})"

    def length(self):
        """A number of iterations: mostly few enough to run in order."""
        return self.dice.weighted({5: 1, 16: 1, 17: 1, 33: 2, 64: 2, 100: 3, 255: 1, 512: 1, 700: 1.5, 1100: 0.5})

    def grid(self):
        rows, columns = self.dice.choice([3, 4, 7, 8, 13, 30]), self.dice.choice([3, 4, 8, 9, 16, 19, 33, 40])
        return rows, columns

    def bounded(self, value):
        """A value to store, such that a recurrence through it stays exact."""
        if not self.dtype.is_float:
            return value
        return f"ti.min(ti.max({value}, {self.dtype}(-99.0)), {self.dtype}(99.0))"

    def combination(self, *terms):
        """A value that shows which term was stale, or taken from the wrong cell."""
        weighted = [term if self.dice.chance(0.5) else f"{term} * {self.dice.choice([2, 3])}" for term in terms]
        return self.bounded(" - ".join(weighted) + f" + {self.dice.randint(1, 3)}")

    def guarded(self, test, body):
        """Lines that run `body` if `test` holds. They must come last in a loop."""
        forms = [
            [f"if {test}:", *indent(body)],
            [f"if {test}:", *indent(body)],
            [f"if not ({test}):", "    continue", *body],
            [f"if not ({test}):", "    pass", "else:", *indent(body)],
        ]
        return self.dice.choice(forms)

    def loop(self, bounds, body, serial=None):
        """A top-level nest. `bounds` has the begin and end of each index, as numbers or text."""
        dice, is_outermost = self.dice, serial is None
        serial = dice.chance(0.7 if self.draft.fails else 0.15) if is_outermost else serial
        body = self._side_effects(list(bounds), serial, body)
        walked = [view for view in self._views() if [(0, n) for n in view.shape] == list(bounds.values())]
        if walked and is_outermost and not serial and dice.chance(0.35):
            return [f"for {', '.join(bounds)} in {dice.choice(walked).name}:", *indent(body)]
        bounds = {name: (begin, self._end(end)) for name, (begin, end) in bounds.items()}
        headers = [f"for {name} in range({begin}, {end}):" for name, (begin, end) in bounds.items()]
        if dice.chance(0.7 if len(bounds) > 1 else 0.1):
            box = ", ".join(f"({begin}, {end})" for begin, end in bounds.values())
            headers = [f"for {', '.join(bounds)} in ti.ndrange({box}):"]
        for header in reversed(headers):
            body = [header, *indent(body)]
        return ["ti.loop_config(serialize=True)"] * serial + body

    def repeated(self, count, write_loop):
        """`write_loop` is given a number below `count`: a constant, an argument, a cell, or an outer loop's index.

        Its second argument is the `serial` for `loop`.
        """
        kind = self.dice.weighted({"number": 5, "cell": 1, "static": 1, "serial": 1.5})
        if kind == "number":
            return write_loop(self.number(*range(count)), None)
        if kind == "cell":
            return write_loop(f"{self.buffer((), I32, [self.dice.randrange(count)])}[None]", None)
        inner = indent(write_loop("turn", False))
        if kind == "static":
            return [f"for turn in ti.static(range({min(count, 2)})):", *inner]
        return ["ti.loop_config(serialize=True)", f"for turn in range({count}):", *inner]

    def _views(self):
        return [view for buffer in self._buffers for view in buffer.views]

    def _end(self, end):
        """A loop's end, often by way of an array's extent: that tells the compiler that the indices are in range."""
        extents = [
            plus(f"{view.name}.shape[{axis}]", end - extent)
            for view in self._views()
            for axis, extent in enumerate(view.shape)
            if view.is_argument and isinstance(end, int) and 0 <= extent - end <= 2
        ]
        return self.dice.choice(extents) if extents and self.dice.chance(0.5) else end

    def _side_effects(self, names, serial, body):
        """Now and then adds a rare `print`, or something that stops the launch, between the statements of a body."""
        indices = [Variable(name, I32, writable=False, span=range(2, 9)) for name in names]
        scope = Scope(self.draft, indices, depth=1, calls=0)
        extra = statements.report(scope) if self.draft.prints else []
        extra += statements.fail(scope) if self.draft.fails and serial else []
        gaps = [k for k, line in enumerate([*body, ""]) if not line.startswith((" ", "else"))]
        at = self.dice.choice(gaps)
        return body[:at] + extra + body[at:]
