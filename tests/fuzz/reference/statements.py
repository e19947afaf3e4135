"""Statements, loops and calls. Each compiles to a function that gives None, or the jump that it takes."""

import ast
import contextlib
import itertools
from dataclasses import dataclass, field

from ..scalars import I32, U1, Stopped, require
from .expressions import SYMBOLS, Expressions
from .races import IN_ORDER_LIMIT
from .values import Place, Value

BREAK, CONTINUE, RETURN = "break", "continue", "return"
PARALLEL, SERIAL, STATIC = "parallel", "serial", "static"
_MOST_ITERATIONS = 40_000
_MOST_UNROLLED = 64


@dataclass
class _Frame:
    """A function being compiled."""

    result: Place | None
    returns_anywhere: bool
    scopes: list = field(default_factory=lambda: [{}])
    loops: list = field(default_factory=list)
    """The kind of each loop around the current statement."""


class Interpreter(Expressions):
    """One launch of a kernel."""

    def __init__(self, program, launch, functions, state):
        super().__init__(program, launch, state)
        self.output = []
        self.prints_in_order = True
        self._functions, self._debug = functions, program.debug
        self._frame = None
        self._depth = 0
        """How many run-time blocks are open. At 0 a loop is parallel and a variable is shared."""
        self._shared = list(self.memories.values())
        self._serialize_next = False
        self._iterations = 0
        self._draws = 0
        """How many calls of `ti.random` have been compiled."""
        self._stream = None

    def kernel(self, name):
        node = self._functions[name]
        frame = self._frame = self._new_frame(node)
        frame.scopes[0].update({view.name: view for view in self.views.values() if view.is_argument})
        parameters = [parameter for parameter in node.args.args if not _is_template(parameter)]
        scalars = [self._declare(p.arg, self.dtype(p.annotation), (), writable=False) for p in parameters]
        body = self._function_body(node)

        def launch(*arguments):
            for place, argument in zip(scalars, arguments, strict=True):
                place.set(self.arithmetic.fit(place.dtype)(argument))
            self._stream = self.state.next_stream() if self._draws else None
            body()
            return frame.result.get() if frame.result else None

        return launch

    def lookup(self, name):
        found = self._find(name)
        require(found, "an unknown name")
        return found

    def draw(self, dtype):
        require(not self.portable and dtype is not U1, "a random number that is not the same everywhere")
        self._draws += 1
        return Value(dtype, (), lambda: self._stream.draw(dtype))

    def inline(self, name, arguments):
        node = self._functions.get(name)
        require(node and len(arguments) == len(node.args.args) and self._depth, "a call that does not fit")
        caller, frame, copies = self._frame, self._new_frame(node), []
        for parameter, argument in zip(node.args.args, arguments):
            if _is_template(parameter):
                require(isinstance(argument, ast.Name), "a reference to other than a name")
                frame.scopes[0][parameter.arg] = bound = self.lookup(argument.id)
                require(isinstance(bound, Place) or argument.id == parameter.arg, "an array under another name")
            else:
                place = Place.variable(self.dtype(parameter.annotation), (), writable=not _is_real(node))
                frame.scopes[0][parameter.arg] = place
                copies.append(self._store(place, self._scalar(argument)))
        self._frame = frame
        body = self._function_body(node)
        self._frame = caller
        require(frame.result, "a function without a result")

        def call():
            for copy in copies:
                copy()
            body()
            return frame.result.get()

        return Value(frame.result.dtype, (), call)

    def _scalar(self, node):
        value = self.value(node)
        require(isinstance(value, Value | Place) and not value.shape, "no scalar")
        return value

    def _value_name(self, node):
        require(node.id not in self.views, "an array as a value")
        return self.lookup(node.id)

    def _new_frame(self, node):
        result = Place.variable(self.dtype(node.returns), ()) if node.returns else None
        return _Frame(result, returns_anywhere=not self.portable or _is_real(node))

    def _function_body(self, node):
        require(not node.returns or isinstance(node.body[-1], ast.Return), "no return at the end")
        return self._sequence(node.body)

    def _find(self, name):
        return next((scope[name] for scope in reversed(self._frame.scopes) if name in scope), None)

    def _declare(self, name, dtype, shape, writable=True):
        require(not self._find(name), "a name declared twice")
        shared = writable and not self._depth
        place = self._frame.scopes[-1][name] = Place.variable(dtype, shape, self.clock if shared else None, writable)
        if shared:
            self._shared.append(place.memory)
        return place

    @contextlib.contextmanager
    def _scope(self, loop=None):
        """The kind of `loop` is given for its body."""
        frame, loops, depth = self._frame, self._frame.loops, self._depth
        frame.scopes.append({})
        frame.loops = [*loops, loop] if loop else loops
        self._depth += loop != STATIC
        yield
        self._depth, frame.loops = depth, loops
        frame.scopes.pop()

    def _sequence(self, nodes):
        require(not any(isinstance(n, ast.Return | ast.Break | ast.Continue) for n in nodes[:-1]), "dead code")
        return _in_turn([self.dispatch("_run_", node) for node in nodes])

    def _block(self, nodes):
        with self._scope():
            return self._sequence(nodes)

    def _store(self, place, value):
        get = self.convert(value, place.dtype, place.shape).get
        return lambda: place.set(get())

    def _run_pass(self, node):
        return lambda: None

    def _run_expr(self, node):
        require(isinstance(node.value, ast.Call), "a statement without effect")
        if ast.unparse(node.value) == "ti.loop_config(serialize=True)":
            self._serialize_next = True
            return lambda: None
        if ast.unparse(node.value.func) == "print":
            return self._print(node.value.args)
        return _for_effect(self._value_call(node.value, result_used=False))

    def _print(self, nodes):
        tag, values = nodes[0].value if isinstance(nodes[0], ast.Constant) else None, map(self._scalar, nodes[1:])
        require(isinstance(tag, str) and not self.portable, "output that the harness would not see")
        values = list(values)
        require(not any(value.dtype.is_float for value in values), "the text of a float")
        return lambda: self.output.append(" ".join([tag, *(str(int(value.get())) for value in values)]))

    def _run_assert(self, node):
        test = self.condition(node.test)

        def check():
            if not test():
                require(self._debug, "an assertion that fails in some configurations")
                raise Stopped("TaichiAssertionError")

        return check

    def _run_assign(self, node):
        (target,) = node.targets
        if isinstance(target, ast.Tuple):
            places = [self.place(element) for element in target.elts]
            values = [self.convert(self.value(v), p.dtype, p.shape) for p, v in zip(places, node.value.elts)]

            def assign_together():
                for place, value in zip(places, [value.get() for value in values]):
                    place.set(value)

            return assign_together
        value = self.value(node.value)
        if isinstance(target, ast.Name) and not self._find(target.id):
            require(target.id not in self.views, "a variable named as a field")
            return self._store(self._declare(target.id, value.dtype, value.shape), value)
        return self._store(self.place(target), value)

    def _run_augassign(self, node):
        name = SYMBOLS[type(node.op)]
        if name in ("+", "-", "&", "|", "^"):
            return _for_effect(self.atomic(name, node.target, node.value, result_used=False))
        place = self.place(node.target)
        return self._store(place, self.binary(name, place, self.value(node.value)))

    def _run_if(self, node):
        test, yes, no = self.condition(node.test), self._block(node.body), self._block(node.orelse)
        return lambda: yes() if test() else no()

    def _run_break(self, node):
        require(self._frame.loops[-1:] == [SERIAL], "a break outside a serial loop")
        return lambda: BREAK

    def _run_continue(self, node):
        require(self._frame.loops[-1:] in ([SERIAL], [PARALLEL]), "a continue outside a run-time loop")
        return lambda: CONTINUE

    def _run_return(self, node):
        frame = self._frame
        require(frame.returns_anywhere or len(frame.scopes) == 1, "a return under control flow")
        require(PARALLEL not in frame.loops and frame.result and node.value, "a return that does not fit")
        store = self._store(frame.result, self._scalar(node.value))
        return lambda: store() or RETURN

    def _run_while(self, node):
        with self._scope(SERIAL):
            test, body = self.condition(node.test), self._sequence(node.body)
        return lambda: self._repeat(iter(lambda: () if test() else None, None), [], body)

    def _run_for(self, node):
        if unrolled := _argument_of("ti.static", node.iter):
            return self._unroll(node, unrolled)
        parallel, self._serialize_next = not self._depth and not self._serialize_next, False
        grouped = _argument_of("ti.grouped", node.iter)
        view = self.view(grouped or node.iter)
        if view:
            require(parallel, "a loop over a field that is not parallel")
            if view.is_argument:
                self.lookup(view.name)
            cells = self.memories[view.memory].cells
            rank, visited = len(view.shape), lambda: view.visited(cells)
        else:
            rank, visited = self._ranges(grouped or node.iter)
        names = node.target.elts if isinstance(node.target, ast.Tuple) else [node.target]
        require(len(names) == (1 if grouped else rank), "the wrong number of loop indices")
        draws_before = self._draws
        with self._scope(PARALLEL if parallel else SERIAL):
            places = [self._declare(name.id, I32, (rank,) if grouped else (), writable=False) for name in names]
            indices = [(place.memory.cells, position) for place in places for position in range(place.size)]
            body = self._sequence(node.body)
        if not parallel:
            return lambda: self._repeat(visited(), indices, body)
        row_major, draws = not view or view.visited_in_order, self._draws > draws_before
        return lambda: self._run_parallel(visited(), indices, body, row_major, draws)

    def _unroll(self, node, iterable):
        count = self.value(_argument_of("range", iterable) or iterable)
        require(count.is_literal and count.dtype is I32 and count.get() <= _MOST_UNROLLED, "no static range")
        require(not self._serialize_next and not self._find(node.target.id), "a static loop that does not fit")
        copies = []
        for step in range(count.get()):
            with self._scope(STATIC):
                self._frame.scopes[-1][node.target.id] = self.literal(step)
                copies.append(self._sequence(node.body))
        return _in_turn(copies)

    def _ranges(self, node):
        kind = ast.unparse(node.func) if isinstance(node, ast.Call) else None
        require(kind in ("range", "ti.ndrange"), "no range")
        require(kind != "range" or len(node.args) < 3 or not self.portable, "a range with a step")
        axes = [node.args] if kind == "range" else [a.elts if isinstance(a, ast.Tuple) else [a] for a in node.args]
        bounds = [[self.index(bound) for bound in axis] for axis in axes]

        def visited():
            limits = [[get() for get in axis] for axis in bounds]
            require(all(max(map(abs, axis)) < _MOST_ITERATIONS and 0 not in axis[2:] for axis in limits), "too long")
            return list(itertools.islice(itertools.product(*(range(*axis) for axis in limits)), _MOST_ITERATIONS + 1))

        return len(axes), visited

    def _repeat(self, visited, indices, body):
        for index in visited:
            self._iterations += 1
            require(self._iterations < _MOST_ITERATIONS, "too long")
            for (cells, position), step in zip(indices, index):
                cells[position] = step
            jump = body()
            if jump is BREAK or jump is RETURN:
                return jump if jump is RETURN else None
        return None

    def _run_parallel(self, visited, indices, body, row_major, draws):
        for memory in self._shared:
            memory.forget()
        serial_stream, errors, printers = self._stream, set(), 0
        stream_of = serial_stream.split() if draws else None
        for iteration, index in enumerate(visited):
            self.clock.iteration, printed = iteration, len(self.output)
            self._stream = stream_of and stream_of(index)
            try:
                self._repeat([index], indices, body)
            except Stopped as stop:
                errors.add(stop.args)
            printers += len(self.output) > printed
        self.clock.iteration, self._stream = None, serial_stream
        if errors:
            # How far the other iterations get is left open, so it must not matter.
            has_effects = printers or any(memory.is_changed() for memory in self.memories.values())
            require(len(errors) == 1 and not has_effects, "a parallel loop that stops half way")
        in_order = row_major and len(visited) <= IN_ORDER_LIMIT
        self.prints_in_order &= in_order or printers < 2
        for memory in self._shared:
            memory.check(in_order)
        if errors:
            raise Stopped(*errors.pop())


def _is_real(function):
    return ast.unparse(function.decorator_list[0]) == "ti.real_func"


def _is_template(parameter):
    return ast.unparse(parameter.annotation) == "ti.template()"


def _argument_of(name, node):
    """The argument, if `node` is a call of the function `name`."""
    return node.args[0] if isinstance(node, ast.Call) and ast.unparse(node.func) == name else None


def _in_turn(steps):
    def run():
        for step in steps:
            if jump := step():
                return jump
        return None

    return run


def _for_effect(value):
    def run():
        value.get()

    return run
