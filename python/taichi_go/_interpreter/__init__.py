"""`ti.init(arch=ti.python)`: runs the body of a kernel in Python's own interpreter, where a debugger can follow it.

The syntax is rewritten so that numbers, copies and scopes behave as in a kernel (`rewriting`), and runs on typed values
(`values`). A few things depend on code that does not run, such as the type of `a if c else b`. A dry run finds them.
"""

import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _dtypes, _forks, _native, _runtime, _tracing
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._frontend import ArraySpec, OperandSpec, RecordSpec, results
from taichi_go._frontend.signature import Signature
from taichi_go._interpreter import run, variables
from taichi_go._interpreter.arithmetic import BITS, FIT, FLOATS
from taichi_go._interpreter.arrays import Array, StructArray
from taichi_go._interpreter.state import changed
from taichi_go._interpreter.streams import Stream
from taichi_go._interpreter.values import Scalar, Tensor
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template

_one_at_a_time = _forks.Lock()  # which makes atomics atomic among Python's threads


class Interpreted:
    """One instance of a kernel. `kernel_of` compiles a function of this package's own."""

    def __init__(self, signature: Signature, kernel_of: Callable[[Any], Any], last_stream: bytearray) -> None:
        self._signature, self._kernel_of, self._last_stream = signature, kernel_of, last_stream
        self._survey: run.Survey | None = None
        self.watchers: list[Any] = []

    def launch(self, bindings: Sequence[Any], values: Sequence[Any]) -> Any:
        """Run the kernel, given what the transformer and a launch context would be."""
        signature, config, remaining = self._signature, _runtime.config(), iter(values)
        spills = all(value.data.flags.c_contiguous for value in values if hasattr(value, "why_copied"))
        subject = f"Argument `{{}}` of kernel `{signature.source.name}`"
        arguments = [
            _argument(subject, parameter.name, parameter.annotation, binding, remaining, spills)
            for parameter, binding in zip(signature.parameters, bindings)
        ]
        survey = self._survey or run.Survey()
        this = run.Run(self._kernel_of, survey)
        outer, _tracing.current.session = _tracing.current.session, this
        try:
            with (
                _one_at_a_time(),
                changed(checks_nan=config.check_nan, checks_bounds=config.check_out_of_bound, is_debug=config.debug),
            ):
                if self._survey is None:
                    this.take_survey(signature, arguments)
                    self._survey = survey
                if survey.draws:
                    key = _native.next_stream(self._last_stream)
                    this.stream = Stream(key, key >> 32)
                result = run.returned(this.function(signature, False)(*arguments), signature)
                scalars = [] if result is None else [scalar.value for scalar in variables.scalars_of(result)]
        finally:
            _tracing.current.session = outer
        pack = results.packer(signature.returns)
        return pack(scalars) if pack else next(iter(scalars), None)


def _argument(subject: str, name: str, annotation: Any, binding: Any, values: Iterator[Any], spills: bool) -> Any:
    if isinstance(annotation, Template):
        return binding
    if isinstance(binding, ArraySpec):
        given, clamps = next(values), binding.boundary == "clamp"
        if not given.data.dtype.isnative:
            raise ValueError(f"{subject.format(name)} was given an array whose bytes are swapped")
        data = given.data
        if given.why_copied or given.is_input:
            data = np.broadcast_to(data, data.shape)  # which is read-only
        array = Array(data, binding.ndim, name, clamps, spills)
        array.grad = None if given.grad is None else Array(given.grad, binding.ndim, name + ".grad", clamps, spills)
        return array
    if isinstance(binding, RecordSpec):
        parts = {key: _argument(subject, f"{name}.{key}", None, spec, values, spills) for key, spec in binding.members}
        return StructArray(parts, dict(binding.methods))
    if isinstance(binding, OperandSpec):
        array = _argument(subject, name, None, binding.array, values, spills)
        for _ in range(binding.needs_grad + binding.has_dual + binding.grad_has_dual):
            next(values)
        return array if isinstance(annotation, NdarrayType) else variables.coerce(array[None], annotation)
    if isinstance(annotation, StructType | ArgPackType):
        members = {
            member: _argument(subject, f"{name}.{member}", kind, (binding or {}).get(member), values, spills)
            for member, kind in annotation.members.items()
        }
        return variables.declare(variables.struct(members, vars(annotation).get("methods", {})))
    if isinstance(annotation, MatrixType):
        count, dtype = int(np.prod(annotation.shape)), annotation.dtype or _dtypes.resolve(float)
        return variables.declare(
            Tensor(annotation.shape, [_number(subject.format(name), dtype, next(values)) for _ in range(count)])
        )
    return _number(subject.format(name), _dtypes.resolve(annotation), next(values))


def _number(subject: str, dtype: _dtypes.DataType, value: Any) -> Scalar:
    if dtype in FLOATS and isinstance(value, numbers.Real | np.bool_):
        return Scalar(dtype, FIT[dtype](float(value)))
    if isinstance(value, numbers.Integral | np.bool_):
        if dtype is _dtypes.u1 or -(1 << BITS[dtype] - 1) <= int(value) < 1 << BITS[dtype]:
            return Scalar(dtype, int(bool(value)) if dtype is _dtypes.u1 else FIT[dtype](int(value)))
        raise TaichiRuntimeTypeError(f"{subject} needs {dtype}, but was given the int {value}, which does not fit")
    raise TaichiRuntimeTypeError(f"{subject} needs {dtype}, but was given {type(value).__name__}")
