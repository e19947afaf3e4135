"""A plain interpreter of kernel source, which shares nothing with the compiler.

It turns Python's syntax tree into closures and runs iterations one by one. It also decides whether a program is well
defined, races included, so the generator and the shrinker may both guess.
"""

import ast

from ..scalars import Undefined
from .statements import Interpreter


def evaluate(program):
    """What the program's script should leave in `RESULTS`. Raises Undefined if there is no single answer."""
    try:
        tree = ast.parse(program.source)
    except SyntaxError as error:
        raise Undefined("not Python") from error
    interpreter = Interpreter(program, {function.name: function for function in tree.body})
    kernel = interpreter.kernel("main")
    results = {f"call {number}": kernel(*arguments) for number, arguments in enumerate(program.calls)}
    data = program.data
    for view in program.views:
        results[view.memory] = view.contents(interpreter.memories[view.memory].cells, data[view.memory])
    return results
