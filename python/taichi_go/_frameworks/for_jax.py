"""`ti.jax_function`: each step is one primitive of JAX's, which calls back into Python to launch."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError
from taichi_go._frameworks import derivatives
from taichi_go._frameworks.function import Call, Function
from taichi_go._frameworks.steps import PULLBACK, PUSHFORWARD, SECOND, VALUE, Arguments, Step
from taichi_go._launch import arguments

_LIBRARY = derivatives.Library(zeros_like=lambda x: np.zeros(x.shape, x.dtype), copy=lambda x: np.array(x, order="C"))

_primitive = Primitive("taichi_go_step")
_primitive.multiple_results = True


class JaxFunction(Function):
    """A kernel as a function of JAX's arrays."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        key = None if "key" in self.__signature__.parameters else kwargs.pop("key", None)
        values = self._leaf_values(args, kwargs)
        self._check_models(values, jax.Array | np.ndarray, "an array")
        places, inputs = [], []
        for k, (leaf, value) in enumerate(zip(self._leaves, values)):
            if leaf.takes_array and _holds_jax_array(value) or leaf.is_array and isinstance(value, np.ndarray):
                places.append(k)
                inputs.append(jax.numpy.asarray(value))
                values[k] = None
            elif isinstance(value, jax.Array):
                raise TaichiRuntimeTypeError(
                    f"'{leaf.name}' is a template or a struct, and cannot take a JAX array. Under jit, name it in "
                    "static_argnames."
                )
            else:
                values[k] = arguments.snapshot(leaf.annotation, value)
        call = Call(self, places, values)
        if key is None and _draws_random_numbers(call, inputs):
            raise TaichiRuntimeError(f"{self.__name__} calls ti.random, so it needs key=, as from jax.random.key(0)")
        stream = None if key is None else jax.random.bits(key, (2,), np.uint32)
        results = _bind(Step(call, VALUE), Arguments(inputs, [stream]))
        return results[0] if len(results) == 1 else tuple(results)


def _holds_jax_array(value: Any) -> bool:
    return isinstance(value, jax.Array) or isinstance(value, list | tuple) and any(map(_holds_jax_array, value))


def _draws_random_numbers(call: Call, inputs: Sequence[Any]) -> bool:
    """Compile for arrays like these. So a mistake is raised while JAX traces the user's line, and not in a callback."""
    stand_ins = [np.broadcast_to(np.zeros((), x.dtype), x.shape) for x in inputs]
    launch, _ = derivatives.prepare_value(derivatives.Library(lambda x: x, lambda x: x), call, stand_ins)
    return launch.instance().table["uses_random"]


def _bind(step: Step, given: Arguments) -> Sequence[Any]:
    flat = given.flat()
    present = tuple(x is not None for x in flat)
    return _primitive.bind(*[x for x in flat if x is not None], step=step, present=present)


def _grouped(step: Step, present: Sequence[bool], items: Sequence[Any]) -> Arguments:
    remaining = iter(items)
    return step.group([next(remaining) if is_present else None for is_present in present])


def _run(*arrays: Any, step: Step, present: Sequence[bool]) -> list[np.ndarray]:
    given = _grouped(step, present, [np.asarray(x) for x in arrays])
    stream = None if given.stream[0] is None else given.stream[0].tobytes()
    if step.kind != VALUE:
        # A gradient kernel asks for outputs that it could write.
        return step.differentiate(_LIBRARY, given._replace(outputs=[y.copy() for y in given.outputs]), stream)
    launch, outputs = derivatives.prepare_value(_LIBRARY, step.call, given.inputs)
    launch.stream = stream
    launch.run()
    return outputs


@_primitive.def_impl
def _run_at_once(*arrays: Any, **parameters: Any) -> list[Any]:
    return [jax.numpy.asarray(result) for result in _run(*arrays, **parameters)]


@_primitive.def_abstract_eval
def _shapes(*arrays: Any, step: Step, present: Sequence[bool]) -> list[Any]:
    return [jax.core.ShapedArray(x.shape, x.dtype) for x in step.models(_grouped(step, present, arrays).inputs)]


def _call_back(*arrays: Any, **parameters: Any) -> Any:
    shapes = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in _shapes(*arrays, **parameters)]
    return jax.pure_callback(functools.partial(_run, **parameters), shapes, *arrays)


def _batch(arrays: Sequence[Any], axes: Sequence[Any], **parameters: Any) -> tuple[Any, Any]:
    def run_one(row: dict[int, Any]) -> Any:
        return _primitive.bind(*[row.get(k, x) for k, x in enumerate(arrays)], **parameters)

    mapped = {k: jax.numpy.moveaxis(arrays[k], axis, 0) for k, axis in enumerate(axes) if axis is not None}
    results = jax.lax.map(run_one, mapped)
    return results, [0] * len(results)


def _is_float(x: Any) -> bool:
    return jax.numpy.issubdtype(x.dtype, jax.numpy.floating)


def _unless_zero(derivative: Any) -> Any:
    return None if type(derivative) is ad.Zero or not _is_float(derivative) else derivative


def _jvp(arrays: Sequence[Any], tangents: Sequence[Any], *, step: Step, present: Sequence[bool]) -> tuple[Any, Any]:
    given, moving = _grouped(step, present, arrays), _grouped(step, present, [_unless_zero(x) for x in tangents])
    if step.kind == VALUE:
        found = _bind(Step(step.call, PUSHFORWARD), given._replace(tangents=moving.inputs))
    elif step.kind == PULLBACK:
        # The outputs are a function of the inputs, whose tangents already hold their part.
        second = given._replace(outputs=(), tangents=moving.inputs, seed_tangents=moving.seeds)
        found = _bind(Step(step.call, SECOND, step.wanted), second)
    else:
        raise derivatives.beyond_reach(step.call)
    zeros = [ad.Zero(jax.core.ShapedArray(x.shape, jax.dtypes.float0)) for x in found]
    return _bind(step, given), [x if _is_float(x) else zero for x, zero in zip(found, zeros)]


def _transpose(grads: Sequence[Any], *arrays: Any, step: Step, present: Sequence[bool]) -> list[Any]:
    """Transpose a step that `_jvp` has made. The second derivative is symmetric, so `SECOND` transposes itself."""
    call, given, grads = step.call, _grouped(step, present, arrays), [_unless_zero(grad) for grad in grads]
    known, wanted = Arguments(given.inputs, given.stream), [ad.is_undefined_primal(x) for x in given.tangents]
    found = step.group([None] * len(present))
    if step.kind == PUSHFORWARD:
        pullback = Step(call, PULLBACK, wanted)
        outputs = _bind(Step(call, VALUE), known)
        found = found._replace(
            tangents=pullback.by_input(_bind(pullback, known._replace(outputs=outputs, seeds=grads)))
        )
    elif step.kind == SECOND:
        second, along = Step(call, SECOND, wanted), known._replace(tangents=step.by_input(grads))
        of_tangents = _bind(second, along._replace(seeds=given.seeds, seed_tangents=found.seeds)) if any(wanted) else ()
        found = found._replace(
            tangents=second.by_input(of_tangents), seed_tangents=_bind(Step(call, PUSHFORWARD), along)
        )
    else:
        raise derivatives.beyond_reach(call)
    chosen = [grad for grad, is_present in zip(found.flat(), present) if is_present]
    return [grad if ad.is_undefined_primal(x) else None for grad, x in zip(chosen, arrays)]


mlir.register_lowering(_primitive, mlir.lower_fun(_call_back, multiple_results=True))
batching.primitive_batchers[_primitive] = _batch
ad.primitive_jvps[_primitive] = _jvp
ad.primitive_transposes[_primitive] = _transpose
