"""One seed from start to finish: generate, evaluate, run under several options, compare, shrink."""

import itertools
import random
from dataclasses import dataclass, replace

import numpy as np

from . import gradients, reference, sparse
from .generator import generate
from .program import Program
from .sandbox import Fault
from .scalars import Undefined
from .shrink import shrink


@dataclass(frozen=True)
class Family:
    """A kind of program, with its oracle."""

    generate: object
    """(seed, portable) -> Program"""
    evaluate: object = reference.evaluate
    """Program -> the expected RESULTS, or raises Undefined"""
    agrees: object = None
    """(expected, actual) -> bool for each element; the default is equality, with NaN equal to NaN"""
    runs: int = 2
    """Under how many of its configurations each program runs."""


FAMILIES = {
    "gradients": Family(gradients.generate, gradients.evaluate, runs=1),
    "dense": Family(generate),
    "sparse": Family(sparse.generate, sparse.evaluate),
}


@dataclass(frozen=True)
class Finding:
    seed: int
    program: Program
    options: dict
    fault: Fault

    def __str__(self):
        return f"seed {self.seed}, {self.options}: {self.fault.kind}\n{self.fault.detail}\n\n{self.program.script()}"


def well_defined(family, seed, portable):
    """The first well-defined program that `seed` leads to, and its expected results."""
    for attempt in itertools.count():
        program = family.generate(f"{seed}/{attempt}", portable)
        try:
            return program, family.evaluate(program)
        except Undefined:
            continue


def configurations(seed, program, package):
    """Many lanes on several threads, then one lane or one thread or both."""
    dice, common = random.Random(seed), {"fast_math": program.fast_math}
    if package == "taichi":
        # Its optimiser has faults of its own, and it is the language that is being compared.
        return [{"fast_math": False, "cpu_max_num_threads": 2, "advanced_optimization": False}]
    wide = {"simd_width": dice.choice([0, 0, 0, 0, 4, 8, 16, 32]), "cpu_max_num_threads": dice.choice([2, 2, 3, 4])}
    lanes, threads = dice.choice([(1, 1), (1, 2), (1, 3), (0, 1), (4, 1), (8, 1), (16, 1)])
    narrow = {"simd_width": lanes, "cpu_max_num_threads": threads}
    if program.in_range:
        dice.choice([wide, narrow]).update(dice.choice([{}, {}, {}, {"memory_safe": False}, {"debug": True}]))
    return [common | wide, common | narrow]


def check(sandbox, family, seed):
    """A Finding, or None if every configuration gives the reference's results."""
    program, expected = well_defined(family, seed, portable=sandbox.package == "taichi")
    choices = configurations(seed, program, sandbox.package)
    for options in (choices[::-1] if seed % 3 == 0 else choices)[: family.runs]:
        if fault := _fault(family, expected, sandbox.run(program, options)):
            return Finding(seed, program, options, fault)
    return None


def shrunk(sandbox, family, finding, seconds):
    last = finding.fault

    def still_fails(program):
        nonlocal last
        try:
            expected = family.evaluate(program)
        except Undefined:
            return False
        fault = _fault(family, expected, sandbox.run(program, finding.options))
        if fault and fault.kind == finding.fault.kind:
            last = fault
        return fault is last

    program = shrink(finding.program, still_fails, seconds)
    return replace(finding, program=program, fault=last)


def _fault(family, expected, results):
    if isinstance(results, Fault):
        return results
    for name, value in expected.items():
        right, given = np.asarray(value), np.asarray(results[name])
        if right.shape != given.shape:
            return Fault("wrong result", f"{name} has shape {given.shape}, not {right.shape}")
        wrong = np.argwhere(~np.atleast_1d((family.agrees or _equal)(right, given)))
        if len(wrong):
            at = tuple(wrong[0].tolist())[: right.ndim]
            return Fault("wrong result", f"{name}{list(at) or ''} is {given[at]}, not {right[at]}; {len(wrong)} differ")
    return None


def _equal(expected, actual):
    return (expected == actual) | ((expected != expected) & (actual != actual))
