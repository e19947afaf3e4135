"""Random fields and arrays."""

import math
from dataclasses import replace

import numpy as np

from ..buffers import Arrays, Field, View, row_major
from ..scalars import U1


def dense_buffers(draft):
    """Most have about the same shape, so that one loop can walk several."""
    dice = draft.dice
    domain = _domain(dice)
    arrays = dice.choice([0, 0, 0.4, 1])
    buffers = []
    for number in range(dice.randint(3, 6)):
        shape = domain if number < 2 else _related_shape(dice, domain)
        buffers.append(_arrays(draft, shape) if shape and dice.chance(arrays) else _field(draft, shape))
    return buffers


def other_windows(draft, buffers):
    """Views that may stand in for some of the arrays in a later launch: elsewhere in memory, or of another shape."""
    dice, windows = draft.dice, []
    for buffer in buffers:
        for view in buffer.views if isinstance(buffer, Arrays) and dice.chance(0.7) else ():
            shape = view.shape
            if draft.strays and dice.chance(0.5):
                shape = dice.choice([shape[::-1], tuple(max(1, n - dice.randrange(3)) for n in shape)])
            moved, end = _placed(draft, replace(view, shape=shape))
            windows += [moved] if end <= len(buffer.data[view.memory]) else []
    return tuple(windows)


def _domain(dice):
    limit = dice.weighted({40: 5, 130: 5, 512: 1, 1500: 1})
    awkward = [
        1,
        2,
        3,
        4,
        5,
        6,
        7,
        8,
        9,
        12,
        15,
        16,
        17,
        24,
        31,
        32,
        33,
        47,
        64,
        65,
        100,
        127,
        256,
        511,
        512,
        513,
        1031,
    ]
    rank = dice.weighted({1: 5, 2: 4, 3: 2})
    while True:
        shape = tuple(dice.choice(awkward) for _ in range(rank))
        if limit // 3 < math.prod(shape) <= limit or (math.prod(shape) <= limit and dice.chance(0.05)):
            return shape


def _related_shape(dice, domain):
    size = math.prod(domain)
    shapes = [
        (domain, 5),
        (tuple(n + dice.randint(0, 3) for n in domain), 2),
        ((dice.randint(1, 19),), 2),
        ((), 2),
        ((size,), 1),
        (domain[::-1], 1),
        (domain[:-1], len(domain) > 1),
        ((*domain[:-1], domain[-1] * dice.randint(2, 4) + 1), 1.5 * (size < 300)),
        ((*domain, dice.choice([3, 8, 13, 21])), 2 * (size < 140 and len(domain) < 3)),
        ((dice.randint(3, 4), *domain), 1.5 * (size < 300 and len(domain) < 3)),
    ]
    return dice.choices(*zip(*shapes))[0]


def _contents(draft, dtype, shape):
    pool = [draft.number(dtype) for _ in range(draft.dice.choice([3, 24, 24, 24]))]
    values = draft.dice.choices(pool, k=math.prod(shape))
    if draft.dice.chance(0.2):
        values.sort()  # long runs, so that whole vectors take one branch
    return np.array(values, dtype.numpy).reshape(shape)


def _element(draft):
    if draft.dice.chance(0.04):
        return U1, ()
    return draft.dtype(), draft.element() if draft.matrices and draft.dice.chance(0.5) else ()


def _field(draft, shape):
    dice, name = draft.dice, draft.name("x")
    names = [f"{name}.{member}" for member in "abc"[: dice.randint(2, 3)]] if dice.chance(0.15) else [name]
    elements = {member: _element(draft) for member in names}
    data = {member: _contents(draft, dtype, shape + element) for member, (dtype, element) in elements.items()}
    compound = len(names) > 1 or elements[name][1]
    layouts = {"aos": 6, "soa": 3 * bool(compound), "reversed": len(shape) > 1, "blocked": 1.5 * bool(shape)}
    block = tuple(dice.choice([b for b in range(2, min(n, 17)) if n % b == 0] or [1, n]) for n in shape)
    shifted = dice.chance(0.15) and not (draft.portable and len(names) > 1)  # Taichi refuses offsets for structs
    origin = tuple(dice.randint(-9, 5) for _ in shape) if shifted else (0,) * len(shape)
    return Field(name, shape, origin, data, dice.weighted(layouts), block)


def _arrays(draft, shape):
    dice, memory = draft.dice, draft.name("memory")
    dtype, element = _element(draft)
    origin, count = (0,) * len(shape), 2 if not draft.portable and dice.chance(0.2) else 1
    unplaced = [
        View(draft.name("a"), memory, dtype, shape, element, origin, (), is_argument=True) for _ in range(count)
    ]
    views, ends = zip(*(_placed(draft, view) for view in unplaced))
    data = _contents(draft, dtype, (max(ends) + dice.choice([3, 12]),))
    return Arrays({memory: data}, list(views), dice.choice(["first", "last", "last"]))


def _placed(draft, view):
    """The view with a start and strides, and where in its memory it ends."""
    dice, shape, size = draft.dice, view.shape, math.prod(view.element)
    dense = row_major(shape, size)
    strides = _strides(dice, shape, size) if not draft.portable and dice.chance(0.2) else dense
    reaches = [(n - 1) * stride for n, stride in zip(shape, strides)]
    start = dice.choice([0, 0, 1, 2, size, 9]) - sum(reach for reach in reaches if reach < 0)
    spills = all(n == 1 or stride == plain for n, stride, plain in zip(shape, strides, dense))
    if spills and strides != dense:
        spills = None  # The reference would follow the stride of an axis of length 1, which means nothing.
    end = start + sum(reach for reach in reaches if reach > 0) + size
    return replace(view, strides=strides, start=start, spills=spills), end


def _strides(dice, shape, size):
    """What slicing and transposing give, and now and then rows that overlap."""
    strides, reach = [0] * len(shape), size
    for axis in dice.sample(range(len(shape)), len(shape)) if dice.chance(0.4) else reversed(range(len(shape))):
        step = dice.choice([1, 1, 2, -1, -2])
        strides[axis] = reach * step
        reach *= max(1, shape[axis] * abs(step) + dice.weighted({0: 8, 1: 3, -1: 1}))
    return tuple(strides)
