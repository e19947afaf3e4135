"""What the generator knows: about the whole program, and at one point in it."""

import itertools
import math
import random
from dataclasses import dataclass, field, replace

from ..scalars import F32, I32, TYPES, U1, Scalar


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def weighted(self, weights):
        """A key of `weights`."""
        return self.choices(list(weights), list(weights.values()))[0]

    def attempt(self, weights, *arguments):
        """Calls one of the weighted functions, and then others for as long as they give None."""
        weights = {function: weight for function, weight in weights.items() if weight}
        while True:
            function = self.weighted(weights)
            if (made := function(*arguments)) is not None:
                return made
            del weights[function]


class Draft:
    """The choices that hold for a whole program. Each leaves some features out, so that the rest meet more often."""

    differentiable = False
    """Results are compared by their slopes, so they need not be exact, and fields may be only stored or summed."""

    def __init__(self, seed, portable, write_scalar, write_call):
        # The grammar is recursive; these two let its lower modules reach the higher ones.
        self.write_scalar, self.write_call = write_scalar, write_call
        dice = self.dice = Dice(seed)
        self.portable = portable
        self.fast_math = dice.chance(0.25)
        # Taichi has no min or max of 8-bit integers on a CPU.
        left_out = {"u1", *["f16"] * self.fast_math, *["f16", "i8", "u8"] * portable}
        pool = [dtype for name, dtype in TYPES.items() if name not in left_out]
        self.types = [I32, *[F32] * dice.chance(0.6), *dice.sample(pool, dice.choice([0, 1, 1, 2, 3]))]
        self.strays = not portable and dice.chance(0.3)
        """Whether indices may be out of range."""
        self.matrices = dice.chance(0.45)
        self.extremes = not self.fast_math and dice.chance(0.4)
        """Whether data and constants reach the ends of their types."""
        self.specials = not portable and dice.chance(0.2)
        """Whether floats may be infinite or NaN."""
        self.elementary = dice.chance(0.35)
        """Whether `sin` and its kin appear."""
        self.draws = not portable and dice.chance(0.12)
        self.prints = not portable and dice.chance(0.15)
        self.fails = not portable and dice.chance(0.1)
        """Whether a launch may stop half way."""
        self.debug = self.fails and not self.strays and dice.chance(0.3)
        self.functions = []
        self.views = []
        self._numbers = itertools.count()

    def name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def dtype(self):
        return self.dice.choice(self.types)

    def integer_type(self):
        return self.dice.choice([dtype for dtype in self.types if not dtype.is_float])

    def element(self):
        shapes = {(2,): 5, (3,): 5, (4,): 3, (5,): 1, (2, 2): 2, (2, 3): 1, (7,): 0.4, (3, 3): 0.6, (17,): 0.1}
        return self.dice.weighted(shapes)

    def number(self, dtype):
        dice = self.dice
        if dtype is U1:
            return dice.randrange(2)
        if dtype.is_float:
            if self.specials and dice.chance(0.08):
                return dice.choice([math.nan, math.nan, math.inf, -math.inf])
            if self.extremes and dice.chance(0.1):
                return round(dice.uniform(-90, 90), 3)
            return float(dice.randint(-4, 4)) if self.fast_math else dice.randint(-16, 16) / 4
        if self.extremes and dice.chance(0.15):
            return dice.choice([dtype.low, dtype.high, dtype.high // 2 + 1, dice.randint(dtype.low, dtype.high)])
        return dice.randint(-8 if dtype.signed else 0, 9)


@dataclass(frozen=True)
class Variable:
    name: str
    dtype: Scalar
    shape: tuple = ()
    writable: bool = True
    uniform: bool = False
    """Likely to be the same in every iteration of the parallel loop."""
    span: range | None = None
    """The values that it can have, for a loop index or a parameter."""


@dataclass(frozen=True)
class Role:
    """How the code being written may use a view or a shared variable."""

    kind: str
    """read, own (only at `index`), write (likewise, and never read), gather (only by the atomic `detail`), flag (only
    storing `detail`), or free."""
    index: tuple = ()
    """Source text for each axis; None where any index will do."""
    detail: str = ""


@dataclass
class Scope:
    draft: Draft
    variables: list
    roles: dict = field(default_factory=dict)
    """By View. A shared variable is a view of no axes."""
    runs: int = 1
    """About how often the code here runs."""
    depth: int = 0
    loop: str | None = None
    """The innermost loop of this function: parallel, serial or None."""
    returns: Scalar | None = None
    """Set where a `return` is allowed."""
    calls: int = 2
    """How much deeper calls may nest."""
    near: bool = False
    """Whether indices stay close to the loop's own, as in a stencil."""
    pure: bool = False
    """In a function that is called inside an expression, where nothing may be printed or drawn."""
    in_parallel: bool = False
    """Anywhere below a parallel loop."""

    @property
    def dice(self):
        return self.draft.dice

    def nested(self, **changes):
        return replace(self, **{"variables": list(self.variables), "depth": self.depth + 1, **changes})

    def uniform(self):
        """This scope, without what differs between iterations."""
        roles = {view: role for view, role in self.roles.items() if role.kind == "read"}
        return replace(self, variables=[v for v in self.variables if v.uniform], roles=roles, calls=0)

    def indices(self):
        return [variable for variable in self.variables if variable.span]

    def some_index(self):
        """Mostly a loop's index, sometimes a parameter; None where there is neither."""
        choices = self.indices()
        return self.dice.choices(choices, [1 if v.name[0] == "p" else 6 for v in choices])[0] if choices else None

    def views(self, *kinds):
        return [view for view, role in self.roles.items() if role.kind in kinds]

    def affords(self, trips):
        return self.runs * trips <= 3000


def indent(lines):
    return ["    " + line for line in lines or ["pass"]]


def components(shape):
    """The source text of each constant subscript of a matrix; one empty text for a scalar."""
    return (
        [f"[{', '.join(map(str, index))}]" for index in itertools.product(*map(range, shape))]
        if math.prod(shape) > 1
        else [""]
    )
