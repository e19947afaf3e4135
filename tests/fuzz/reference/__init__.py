"""A plain interpreter of kernel source, which shares nothing with the compiler.

It turns Python's syntax tree into closures and runs iterations one by one. It also decides whether a program is well
defined, races included, so the generator and the shrinker may both guess.
"""

import ast
import math

from ..program import Expectation
from ..scalars import Stopped, Undefined, require
from .state import State
from .statements import Interpreter


def evaluate(program):
    """What the program's script should do. Raises Undefined if there is no single answer."""
    try:
        tree = _SpecialNumbers().visit(ast.parse(program.source))
    except SyntaxError as error:
        raise Undefined("not Python") from error
    functions, state = {function.name: function for function in tree.body}, State(program)
    results = {}
    for number, launch in enumerate(program.launches):
        results |= _outcome(f"call {number}", Interpreter(program, launch, functions, state), launch)
    data, written = program.data, {}
    for view in program.views:
        memory = state.memories[view.memory]
        results[view.memory] = view.contents(memory.cells, data[view.memory])
        if view.is_argument and not program.portable:
            written[view.memory] = sorted(memory.written)
    return Expectation(results, written)


def _outcome(name, interpreter, launch):
    kernel, state = interpreter.kernel("main"), interpreter.state
    if launch.read_only:
        # A kernel that would have written nothing may be refused or not.
        arrays = {view.memory for view in interpreter.views.values() if view.is_argument}
        require(any(state.memories[array].written for array in arrays), "read-only arrays that were never written")
        return {f"error of {name}": "ValueError"}
    result, error = None, ""
    try:
        result = kernel(*launch.scalars)
        require(result is None or isinstance(result, int | float), "a float outside the range of an integer")
    except Stopped as stop:
        (error,) = stop.args
    lines = interpreter.output
    output = (
        {f"output of {name}": lines} if interpreter.prints_in_order else {f"sorted output of {name}": sorted(lines)}
    )
    return {f"error of {name}": error, name: result} | output


class _SpecialNumbers(ast.NodeTransformer):
    def visit_Name(self, node):
        return ast.Constant(getattr(math, node.id)) if node.id in ("inf", "nan") else node
