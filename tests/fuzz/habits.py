"""Kernels in NumPy's style: views, scratch arrays, tables and iterators. The oracle is the same text, run by Python.

Every float is a whole number, so results are exact. Run on complex numbers with a tiny imaginary step, the text also
gives the exact slope that the gradient kernel must find.
"""

import contextlib
import random
import warnings
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from .program import Expectation, Launch, Program
from .scalars import Undefined

_STEP = 2.0**-200
_LARGEST = 2.0**36
_DATA = """
dice = np.random.default_rng({seed})
shape, big = {shape}, np.int64({big})
values, direction, weights = dice.integers(-3, 4, (3, *shape)).astype(float)
p = dice.integers(-2, shape[1] + 2, shape, np.int32)
TABLE, layers = dice.integers(-3, 4, (3, 5)).astype(NUMBER), dice.integers(-3, 4, (3, shape[0])).astype(NUMBER)
STEPS, PAIRS, GRID = [1, 2, -1, 3, -2], [(1, 2.0), (0, -1.0), (3, 1.0)], [[2, 0, 1], [1, 1, 4]]
r = np.zeros(shape[0], np.dtype([("count", "i2"), ("mass", NUMBER)], align={is_aligned}))
r["count"], r["mass"] = p[:, 0], values[:, 0]
"""
_LAUNCH = """
a, out = (ti.ndarray(ti.f64, shape, needs_grad={has_gradient}) for _ in range(2))
a.from_numpy(values)
F = [ti.field(ti.f64, shape[0]) for _ in layers]
for field, layer in zip(F, layers):
    field.from_numpy(layer)
try:
    main(a, p, r, out, {k}, big)
    RESULTS = {{"raised": "", "out": out.to_numpy(), "counts": r["count"]}}
except LookupError as error:
    RESULTS = {{"raised": str(error)}}
if {has_gradient} and not RESULTS["raised"]:
    out.grad.from_numpy(weights)
    main.grad(a, p, r, out, {k}, big)
    RESULTS["slope"] = (a.grad.to_numpy() * direction).sum()
"""


@dataclass(frozen=True)
class HabitProgram(Program):
    settings: dict | None = None

    def script(self):
        return "\n".join(
            ["NUMBER = float", _DATA.format(**self.settings), self.source, _LAUNCH.format(**self.settings)]
        )


class _Writer:
    """Writes the body of a parallel loop over `i`, which stores only to its own row and its own arrays."""

    def __init__(self, dice, has_gradient):
        self.dice, self.has_gradient = dice, has_gradient
        self.lines, self.depth, self.count = [], 2, 0
        self.names = {"integers": ["i", "k"], "numbers": ["total"], "views": [], "scratch": []}

    def one_of(self, *options):
        option = self.dice.choice(options)
        return option() if callable(option) else option

    def write(self, line):
        self.lines.append("    " * self.depth + line)

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def declare(self, kind, value):
        self.write(f"{(name := self.fresh())} = {value}")
        self.names[kind].append(name)
        return name

    @contextlib.contextmanager
    def block(self, header, **more):
        self.write(header)
        outer = self.names
        self.names = {kind: [*names, *more.get(kind, ())] for kind, names in outer.items()}
        self.depth += 1
        yield
        self.names, self.depth = outer, self.depth - 1

    def integer(self, depth=2):
        if depth == 0:
            return self.one_of(*self.names["integers"], str(self.dice.randint(0, 4)))
        x, y = self.integer(depth - 1), self.integer(0)
        return self.one_of(
            x, x, f"({x} + {y})", f"({x} - {y})", f"p[i, {x} % p.shape[1]]", "p[i][-1]", f"STEPS[{x} % 5]",
            f"PAIRS[{x} % 3][0]", f"GRID[{x} % 2][{y} % 3]", f"[{x}, {y}, 2][{self.integer(0)} % 3]",
            lambda: f"len({self.view(depth - 1)})",
        )  # fmt: skip

    def slice(self, depth):
        start, stop = (self.one_of("", "1", "-2", lambda: self.integer(depth)) for _ in range(2))
        return f"{start}:{stop}" + self.one_of("", "", "", ":2", ":-1", f":STEPS[{self.integer(0)} % 5]")

    def view(self, depth=2):
        x = self.integer(max(depth - 1, 0))
        if depth > 0 and self.dice.random() < 0.4:
            return f"{self.view(depth - 1)}[{self.slice(depth - 1)}]"
        return self.one_of(
            *self.names["views"], *self.names["scratch"], "a[i]", f"a[{x} % len(a)]", f"a[i, {self.slice(0)}]",
            f"a[:9, {x} % a.shape[1]]", f"a.T[{x} % a.shape[1]][-7:]", f"TABLE[({x} + k) % 3]", "r['mass'][i:i + 3]",
        )  # fmt: skip

    def number(self, depth=2):
        x = self.integer(1)
        if depth == 0:
            return self.one_of(
                *self.names["numbers"], "a[i, 0]", "r[i]['mass']", f"F[{x} % 3][i]", f"PAIRS[{x} % 3][1]"
            )
        u, v, view = self.number(depth - 1), self.number(0), self.view(depth - 1)
        return self.one_of(
            u, f"({u} + {v})", f"({u} - {v})", f"({u} * {v})", f"TABLE[{x} % 3, k % 5]", f"{view}.sum()",
            f"entry({view}, {x})", f"np.sum({view} * {v} - {view}[::-1])",
            f"np.dot({view}, {view})", f"weighted({view})",
        )  # fmt: skip

    def statements(self, most):
        for _ in range(self.dice.randint(1, most)):
            simple = [self.name_view, self.make_scratch, self.add, self.store_out, *[self.change_scratch] * 2]
            nested = [self.iterate, self.unroll, self.count_widely, self.branch, self.alternate]
            self.one_of(*simple, *nested * (self.depth < 4))

    def add(self):
        self.write(f"total += {self.number()}")

    def name_view(self):
        self.declare("views", self.view())

    def make_scratch(self):
        length = self.one_of("3", "a.shape[1]", f"{self.integer()} % 7", f"{self.integer(1)} % 3 + 1")
        made = self.one_of(
            f"np.zeros({length}, a.dtype)", f"np.ones({length}, dtype=a.dtype)", f"{self.view()}.copy()",
            f"np.full({length}, {self.number(1)}, a.dtype)", f"np.zeros_like({self.view()})", f"{self.view()} * 2",
            f"np.ones((2, {length}), a.dtype)[{self.integer(1)} % 2]",
        )  # fmt: skip
        self.declare("scratch", made)

    def change(self, target, is_read):
        view, sign = self.view(1), self.one_of("=", "+=", "-=")
        shorter = f"min(len({target}), len({view}))"
        self.one_of(
            lambda: self.write(f"{target}[{self.slice(1)}] {sign} {self.number(1)}"),
            lambda: self.write(f"{target}[:{shorter}] {sign} {view}[:{shorter}]"),
            lambda: self.write(f"if len({target}): {target}[{self.integer()} % len({target})] {sign} {self.number()}"),
            *[lambda: self.write(f"{target}[1:] {sign} {target}[:-1]")] * is_read,
        )

    def change_scratch(self):
        if not self.names["scratch"]:
            self.make_scratch()
        self.change(self.dice.choice(self.names["scratch"]), is_read=True)

    def store_out(self):
        self.change(self.one_of("out[i]", f"out[i, {self.slice(1)}]"), is_read=not self.has_gradient)

    def iterate(self):
        j, u, v = self.fresh(), self.fresh(), self.fresh()
        header, integers, numbers = self.one_of(
            (f"{j}, {u} in enumerate({self.view()})", [j], [u]),
            (f"{u}, {v} in zip({self.view()}, {self.view()})", [], [u, v]),
            (f"{j}, ({u}, {v}) in enumerate(zip({self.view()}, reversed({self.view()})), k)", [j], [u, v]),
            (f"{j}, {u} in zip(STEPS, {self.view()})", [j], [u]),
            (f"{j} in reversed(range({self.integer()} % 5))", [j], []),
        )
        with self.block(f"for {header}:", integers=integers, numbers=numbers):
            self.jumping_body()

    def jumping_body(self):
        for _ in range(self.dice.randint(1, 2)):
            if self.dice.random() < 0.6:
                with self.block(f"if {self.integer()} > {self.integer(1)}:"):
                    self.one_of(self.add, None)
                    self.write(self.one_of("break", "continue"))
            self.statements(2)
        if self.dice.random() < 0.1:
            self.write(self.one_of("break", "continue"))

    def unroll(self):
        with self.block(f"for {(j := self.fresh())} in ti.static(range({self.dice.randint(1, 3)})):", integers=[j]):
            self.jumping_body()

    def count_widely(self):
        bounds = f"big + {self.integer()} % 4, big + {self.integer()} % 6" + self.one_of("", "", ", 2", ", -1")
        with self.block(f"for {(j := self.fresh())} in range({bounds}):"):
            self.declare("integers", f"int({j} - big)")
            self.jumping_body()

    def branch(self):
        with self.block(f"if {self.integer()} < {self.integer()}:"):
            self.statements(2)

    def alternate(self):
        """Two arrays that change places. They are not among the names, since then nothing else may refer to them."""
        old, new = self.fresh(), self.fresh()
        self.write(f"{old} = {self.view()}.copy()")
        self.write(f"{new} = np.ones_like({old})")
        with self.block(f"for {self.fresh()} in range({self.integer(1)} % 3):"):
            self.write(f"{new}[1:] += {old}[:-1] * {self.number(0)}")
            self.write(self.one_of(f"{old}, {new} = {new}, {old}", f"{old} = {new}.copy()", f"{old} = {old} - {new}"))
        self.write(f"total += weighted({old})")


_HEAD = """\
@ti.func
def weighted(entries):
    result = ti.f64(0.0)
    for position in range(len(entries)):
        result += (position + 1) * entries[position]
    return result


@ti.func
def entry(entries: np.ndarray, position):
    if len(entries) == 0:
        return ti.f64(0.0)
    return entries[position % len(entries)]


@ti.kernel
def main(a: np.ndarray, p: np.ndarray, r: np.ndarray, out: np.ndarray, k: int, big: ti.i64):
    for i in range(len(a)):
        total = ti.f64(0.0)
"""


def generate(seed, portable):
    dice = random.Random(seed)
    has_gradient = dice.random() < 0.25
    writer = _Writer(dice, has_gradient)
    writer.statements(2 if has_gradient else 4)
    for name in writer.names["scratch"]:
        writer.write(f"total += weighted({name})")
    if dice.random() < 0.1:
        writer.write(f"if {writer.integer()} == 3: raise LookupError(f'found {{k}}')")
    if dice.random() < 0.3 and not has_gradient:
        writer.write(f"r[i]['count'] = {writer.integer()}")
    writer.write("out[i, -1] += total")
    settings = {
        "seed": dice.getrandbits(32),
        "shape": (dice.choice([1, 5, 19, 37]), dice.choice([1, 3, 6, 11])),
        "big": dice.choice([0, 2**31 - 2, -(2**40)]),
        "k": dice.randint(-1, 4),
        "is_aligned": dice.random() < 0.5,
        "has_gradient": has_gradient,
    }
    source = _HEAD + "\n".join(writer.lines)
    return HabitProgram((), source, (Launch(),), fast_math=dice.random() < 0.5, in_range=True, settings=settings)


def evaluate(program):
    if len(program.source) > 2500:
        raise Undefined("it would compile for too long")
    same = lambda value: value  # noqa: E731
    ti = SimpleNamespace(func=same, kernel=same, static=same, f64=same, i64=int)
    names = {"np": np, "ti": ti, "NUMBER": complex}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            exec(_DATA.format(**program.settings) + program.source, names)
            names["F"], out = names["layers"], np.zeros(program.settings["shape"], complex)
            a = names["values"] + _STEP * 1j * names["direction"]
            names["main"](a, names["p"], names["r"], out, program.settings["k"], names["big"])
    except Exception as error:
        if type(error) is LookupError:
            return Expectation({"raised": str(error)})
        raise Undefined(repr(error)) from None
    if max(abs(out.real).max(), abs(out.imag).max() / _STEP) > _LARGEST:
        raise Undefined("a float may have been rounded")
    results = {"raised": "", "out": np.rint(out.real), "counts": names["r"]["count"]}
    if program.settings["has_gradient"]:
        results["slope"] = (np.rint(out.imag / _STEP) * names["weights"]).sum()
    return Expectation(results)
