"""One small kernel and many launches, so that whatever is remembered from one to the next can go stale."""

from dataclasses import replace

from ..buffers import row_major
from ..program import TEMPLATES, Launch

_CELLS = 48


def changing_arguments(sketch):
    """Between launches an array moves, changes shape or strides, or becomes read-only, or the template changes."""
    dice, draft = sketch.dice, sketch.draft
    sketch.launches, sketch.array_share = [Launch()] * dice.randint(4, 10), 1
    sketch.template = dice.choice([None, *TEMPLATES])
    draft.debug = draft.fails = False
    shape = dice.choice([(_CELLS,), (4, _CELLS // 4), (4, _CELLS // 4)])
    y = sketch.buffer(shape)
    x = sketch.source_for(y)
    names = ["i", "j"][: len(shape)]
    wrapped = ", ".join(f"({name} + {dice.randrange(2)}) % {x}.shape[{axis}]" for axis, name in enumerate(names))
    terms = [f"{x}[{wrapped}]", names[-1], f"{y}.shape[{dice.randrange(len(shape))}]", sketch.argument(range(-3, 4))]
    terms += [sketch.template.place] if sketch.template else []
    body = [f"{y}[{', '.join(names)}] = {sketch.combination(*terms)}"]
    sketch.launches = _history(sketch, [sketch.view(name) for name in dict.fromkeys([y, x])])
    if dice.chance(0.5):
        return [f"for {', '.join(names)} in {y}:", f"    {body[0]}"]
    return sketch.loop({name: (0, f"{y}.shape[{axis}]") for axis, name in enumerate(names)}, body)


def _history(sketch, windows):
    """The sketch's launches, each with about one thing changed since the last."""
    dice, setting, launches = sketch.dice, 0, []
    by_context = dice.choice([0, 0, 0.5, 1, 1])
    for launch in sketch.launches:
        changes = {"window": 5, "setting": 3 * bool(sketch.template), "flags": 1, None: 1}
        change = dice.weighted(changes) if launches else None
        if change == "window":
            which = dice.randrange(len(windows))
            windows[which] = _changed(dice, windows[which])
        setting = dice.randrange(3) if change == "setting" else setting
        launch = replace(launch, windows=tuple(windows), setting=setting, read_only=change == "flags")
        launches.append(replace(launch, by_context=dice.chance(by_context)))
    return launches


def _changed(dice, view):
    """Another window on the first `_CELLS` cells of the same memory, or on the margin after them."""
    if len(view.shape) == 2 and view.strides == row_major(view.shape) and dice.chance(0.3):
        return replace(view, shape=view.shape[::-1], strides=row_major(view.shape[::-1]))
    cells, step = dice.choice([(_CELLS, 1), (_CELLS, 1), (24, 1), (12, 1), (24, 2), (12, -1)])
    columns = dice.choice([1, 2, 3, 4, 6, 12])
    shape = (cells,) if len(view.shape) == 1 else (cells // columns, columns)
    strides = row_major(shape[::-1], step)[::-1] if dice.chance(0.15) else row_major(shape, step)
    start = dice.randint(0, _CELLS - cells * abs(step) + 3) + (cells - 1) * (step < 0)
    return replace(view, shape=shape, strides=strides, start=start)


IDIOMS = {changing_arguments: 1}
