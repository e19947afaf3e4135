"""One seed from start to finish: generate, evaluate, run under several options, compare, shrink."""

import random
from dataclasses import dataclass, field, replace

from . import gradients, habits, idioms, reference, sparse, threads
from .generator import generate
from .harness import mismatch
from .program import Configuration, Program
from .sandbox import Fault
from .scalars import Undefined
from .shrink import shrink


@dataclass(frozen=True)
class Family:
    """A kind of program, with its oracle."""

    generate: object
    """(seed, portable) -> Program"""
    share: int
    """Its percentage of a campaign over all families."""
    evaluate: object = reference.evaluate
    """Program -> Expectation, or raises Undefined"""
    runs: int = 2
    """Under how many of its configurations each program runs."""


FAMILIES = {
    "dense": Family(generate, 18),
    "tiles": Family(idioms.family(idioms.tiles.IDIOMS), 8),
    "nests": Family(idioms.family(idioms.nests.IDIOMS), 12),
    "irregular": Family(idioms.family(idioms.irregular.IDIOMS), 9),
    "ordered": Family(idioms.family(idioms.ordered.IDIOMS), 10),
    "neighbours": Family(idioms.family(idioms.neighbours.IDIOMS), 8),
    "numerics": Family(idioms.family(idioms.numerics.IDIOMS), 8),
    "launches": Family(idioms.family(idioms.launches.IDIOMS), 6, runs=1),
    "threads": Family(threads.generate, 3, threads.evaluate, runs=1),
    "habits": Family(habits.generate, 6, habits.evaluate),
    "sparse": Family(sparse.generate, 8, sparse.evaluate),
    "gradients": Family(gradients.generate, 4, gradients.evaluate, runs=1),
}


@dataclass(frozen=True)
class Mode:
    """A way of running that must change no result."""

    options: dict = field(default_factory=dict)
    environment: dict = field(default_factory=dict)
    complaint: str | None = None
    """Part of the error with which it may stop a program instead."""
    too_slow: tuple = ()
    """The families that it leaves out."""


MODES = {
    "nans": Mode({"check_nan": True}, complaint=" a NaN"),
    "races": Mode({"check_races": True}, complaint=" race for "),
    "python": Mode(environment={"TI_ARCH": "python"}, too_slow=("threads",)),
}


@dataclass(frozen=True)
class Finding:
    family: str
    seed: int
    program: Program
    configuration: Configuration
    fault: Fault

    def __str__(self):
        head = f"{self.family}, seed {self.seed}, {self.configuration}: {self.fault.kind}"
        return f"{head}\n{self.fault.detail}\n\n{self.program.script()}"

    def standalone(self, package):
        return self.program.standalone(package, self.configuration, FAMILIES[self.family].evaluate(self.program))


def family_of(seed):
    """The name of the family that a campaign over all of them gives this seed to."""
    return random.Random(f"family {seed}").choices(list(FAMILIES), [f.share for f in FAMILIES.values()])[0]


def well_defined(family, seed, portable):
    """The first well-defined program that `seed` leads to, and its Expectation."""
    for attempt in range(1000):
        program = family.generate(f"{seed}/{attempt}", portable)
        try:
            return program, family.evaluate(program)
        except Undefined as error:
            reason = error
    raise RuntimeError(f"no program of seed {seed} has one answer; the last had {reason}")


def configurations(seed, program, package):
    """Many lanes on several threads, and one lane or one thread or both. One of the two loses some optional passes."""
    if package == "taichi":
        # Its optimiser has faults of its own, and it is the language that is being compared.
        return [Configuration({"fast_math": False, "cpu_max_num_threads": 2, "advanced_optimization": False})]
    dice, common = random.Random(seed), {"fast_math": program.fast_math} | ({"debug": True} if program.debug else {})
    wide = {"simd_width": dice.choice([0, 0, 0, 0, 4, 8, 16, 32]), "cpu_max_num_threads": dice.choice([2, 2, 3, 4])}
    lanes, threads = dice.choice([(1, 1), (1, 2), (1, 3), (0, 1), (4, 1), (8, 1), (16, 1)])
    narrow = {"simd_width": lanes, "cpu_max_num_threads": threads}
    if program.in_range:
        dice.choice([wide, narrow]).update(dice.choice([{}, {}, {}, {"memory_safe": False}, {"debug": True}]))
    thinned = wide if dice.random() < 1 / 3 else narrow
    environment = {"TI_DISABLE_PASSES": f"random:{seed}"}
    return [Configuration(common | options, environment if options is thinned else {}) for options in (wide, narrow)]


def check(sandbox, name, seed, mode=None):
    """A Finding, or None if every configuration meets the expectation."""
    if mode and name in mode.too_slow:
        return None
    family = FAMILIES[name]
    program, expectation = well_defined(family, seed, portable=sandbox.package == "taichi")
    choices = configurations(seed, program, sandbox.package)
    if mode:
        choices = [Configuration(choices[0].options | mode.options, choices[0].environment | mode.environment)]
    for configuration in (choices[::-1] if seed % 3 == 0 else choices)[: family.runs]:
        if fault := _fault(sandbox, program, configuration, expectation):
            if mode and mode.complaint and mode.complaint in fault.detail:
                return None
            return Finding(name, seed, program, configuration, fault)
    return None


def shrunk(sandbox, finding, seconds):
    last = finding.fault

    def still_fails(program):
        nonlocal last
        try:
            expectation = FAMILIES[finding.family].evaluate(program)
        except Undefined:
            return False
        fault = _fault(sandbox, program, finding.configuration, expectation)
        if fault and fault.kind == finding.fault.kind:
            last = fault
        return fault is last

    program = shrink(finding.program, still_fails, seconds)
    return replace(finding, program=program, fault=last)


def _fault(sandbox, program, configuration, expectation):
    results = sandbox.run(program, configuration, expectation.written)
    if not isinstance(results, Fault):
        wrong = mismatch(expectation.results, results)
        return wrong and Fault("wrong result", wrong)
    if results.kind == "crash" and expectation.written:
        unguarded = _fault(sandbox, program, configuration, replace(expectation, written={}))
        return unguarded or Fault("stray store", f"it crashed only beside read-only pages, with {results.detail}")
    return results
