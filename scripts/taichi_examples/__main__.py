"""Runs the programs that come with Taichi on taichi_go, unmodified and headless, and compares their numbers.

Each program is run through the command line, then probed on both compilers. If the numbers differ it is probed again in
double precision, where a fault would stay and rounding goes away. Taichi's numbers are kept, so delete the folder of
results after changing the probe.
"""

import argparse
import collections
import sys
from pathlib import Path

import comparison
import programs
from runs import Failure, Runner

FAULTS = ("fails", "differs")


def judge(program: programs.Program, runner: Runner) -> tuple[str, str]:
    """Return a verdict and its details."""
    if program.name in programs.UNSUPPORTED:
        return "unsupported", programs.UNSUPPORTED[program.name]
    try:
        runner.as_a_user_would(program)
        return compare(program, runner)
    except Failure as failure:
        return "fails", str(failure)


def compare(program: programs.Program, runner: Runner) -> tuple[str, str]:
    try:
        theirs = comparison.load(runner.reference(program, "f32"))
    except Failure as failure:
        return "runs", f"Taichi does not: {failure}"
    if not theirs:
        return "runs", "it keeps no numbers to compare"
    ours = comparison.load(runner.probe(program, "taichi_go", "f32"))
    found = comparison.differences(ours, theirs)
    if not found:
        return "agrees", f"{len(theirs)} arrays"
    details = describe(found)
    try:
        exact = comparison.load(runner.reference(program, "f64"))
    except Failure as failure:
        details += f"; Taichi does not run it in f64: {failure}"
    else:
        found = comparison.differences(comparison.load(runner.probe(program, "taichi_go", "f64")), exact, ours, theirs)
        if not found:
            return "rounding", f"it agrees in f64; in f32 {details}"
        details = f"in f64 {describe(found)}"
    allowance = programs.UNSTABLE.get(program.name)
    if allowance and all(allowance.covers(each.name, each.share) for each in found):
        return "unstable", f"{allowance.reason}; {details}"
    return "differs", details


def describe(found: list[comparison.Difference]) -> str:
    return f"{len(found)} arrays differ: {', '.join(map(str, found[:6]))}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="taichi_examples", description=__doc__)
    parser.add_argument("names", nargs="*", help="only the programs whose paths hold one of these")
    parser.add_argument("--results", type=Path, default=Path("build/taichi-examples"), help="for logs and numbers")
    parser.add_argument("--seconds", type=float, default=300, help="the time limit of each process")
    options = parser.parse_args()
    chosen = [each for each in programs.installed() if any(name in each.name for name in options.names or [""])]
    if not chosen:
        parser.error(f"no program's path holds {' or '.join(options.names)}")

    runner = Runner(options.results, options.seconds)
    verdicts: collections.Counter[str] = collections.Counter()
    for program in chosen:
        verdict, details = judge(program, runner)
        verdicts[verdict] += 1
        print(f"{verdict:12}{program.name:48}{details}", flush=True)
    print(f"\n{len(chosen)} programs: {', '.join(f'{verdict} {count}' for verdict, count in verdicts.most_common())}")
    print(f"Their output is in {options.results}")
    return int(any(verdicts[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
