"""Runs random kernels against the reference, and shrinks those that fail."""

import argparse
import collections
import contextlib
import os
import queue
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import campaign
from .sandbox import Sandbox


def main():
    options = _parse_options()
    seeds = range(options.seed, options.seed + options.count)
    if options.show:
        for seed in seeds:
            name = _family(options, seed)
            program, _ = campaign.well_defined(campaign.FAMILIES[name], seed, options.package == "taichi")
            print(f"# {name}, seed {seed}\n{program.script()}")
        return 0

    failed, refused, done, start = collections.defaultdict(list), 0, 0, time.monotonic()
    with contextlib.closing(_findings(options, seeds)) as findings:
        for done, finding in enumerate(findings, 1):
            if finding and _is_refusal(options, finding):
                refused += 1
                detail = " ".join(finding.fault.detail.split())[:200]
                print(f"seed {finding.seed}: {finding.fault.kind}: {detail}", flush=True)
            elif finding:
                failed[finding.family].append(finding.seed)
                _report(finding, options)
            faults = sum(map(len, failed.values()))
            if faults >= options.stop_after:
                break
            if done % 500 == 0:
                print(f"{done} programs, {faults} faults, {time.monotonic() - start:.0f} s", flush=True)
    cost = f"{time.monotonic() - start:.0f} s, and {sum(os.times()[:4]) / max(done, 1):.3f} s of CPU for each"
    print(f"Ran {done} programs from seed {options.seed} in {cost}. Failed: {dict(failed) or 'none'}")
    if refused:
        print(f"Taichi crashed on or refused {refused} of them")
    return int(bool(failed))


def _parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--jobs", type=int, default=1, help="how many run at once")
    parser.add_argument("--family", choices=campaign.FAMILIES, help="by default all, or for Taichi only dense")
    parser.add_argument("--mode", choices=campaign.MODES, help="run under a check, or in the interpreter")
    parser.add_argument("--package", choices=["taichi_go", "taichi"], default="taichi_go")
    parser.add_argument("--shrink", type=float, default=60, metavar="SECONDS", help="for each fault; 0 for none")
    parser.add_argument("--stop-after", type=int, default=10, metavar="FAULTS")
    parser.add_argument("--output", type=Path, default=Path("build/fuzz"), help="folder for a script of each fault")
    parser.add_argument("--show", action="store_true", help="print the programs and run nothing")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def _family(options, seed):
    return options.family or ("dense" if options.package == "taichi" else campaign.family_of(seed))


def _findings(options, seeds):
    """A shrunk Finding or None for each seed, in order. Threads will do, since they mostly wait for their sandboxes."""
    idle = queue.SimpleQueue()

    def examine(seed):
        sandbox = idle.get()
        try:
            finding = campaign.check(sandbox, _family(options, seed), seed, campaign.MODES.get(options.mode))
            if finding and not _is_refusal(options, finding):
                return campaign.shrunk(sandbox, finding, options.shrink)
            return finding
        finally:
            idle.put(sandbox)

    with contextlib.ExitStack() as stack:
        for _ in range(options.jobs):
            idle.put(stack.enter_context(Sandbox(options.package)))
        pool = ThreadPoolExecutor(options.jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(examine, seeds)


def _is_refusal(options, finding):
    """A crash of Taichi says nothing about the reference, which is what a run on Taichi checks."""
    return options.package == "taichi" and finding.fault.kind != "wrong result"


def _report(finding, options):
    options.output.mkdir(parents=True, exist_ok=True)
    path = options.output / f"{options.package}_{finding.family}_{finding.seed}.py"
    path.write_text(finding.standalone(options.package))
    print(f"{finding}\nWrote {path}\n", flush=True)


if __name__ == "__main__":
    sys.exit(main())
