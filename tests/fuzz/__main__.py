"""Runs random kernels against the reference, and shrinks those that fail."""

import argparse
import sys
import time
from pathlib import Path

from . import campaign
from .sandbox import Sandbox


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--family", choices=campaign.FAMILIES, default="dense")
    parser.add_argument("--package", choices=["taichi_go", "taichi"], default="taichi_go")
    parser.add_argument("--shrink", type=float, default=60, metavar="SECONDS", help="for each fault; 0 for none")
    parser.add_argument("--stop-after", type=int, default=10, metavar="FAULTS")
    parser.add_argument("--output", type=Path, default=Path("build/fuzz"), help="folder for a script of each fault")
    parser.add_argument("--show", action="store_true", help="print the programs and run nothing")
    options = parser.parse_args()
    family, seeds = campaign.FAMILIES[options.family], range(options.seed, options.seed + options.count)
    if options.show:
        for seed in seeds:
            print(f"# seed {seed}\n{campaign.well_defined(family, seed, options.package == 'taichi')[0].script()}")
        return 0

    failed, refused, done, start = [], [], 0, time.monotonic()
    with Sandbox(options.package) as sandbox:
        for done, seed in enumerate(seeds, 1):
            finding = campaign.check(sandbox, family, seed)
            if finding and options.package == "taichi" and finding.fault.kind != "wrong result":
                # That says nothing about the reference, which is what a run on Taichi checks.
                refused.append(seed)
                print(f"seed {seed}: {finding.fault.kind}: {' '.join(finding.fault.detail.split())[:200]}", flush=True)
            elif finding:
                failed.append(seed)
                _report(campaign.shrunk(sandbox, family, finding, options.shrink), family, options)
                if len(failed) >= options.stop_after:
                    break
            if done % 500 == 0:
                print(f"{done} programs, {len(failed)} faults, {time.monotonic() - start:.0f} s", flush=True)
    print(
        f"Ran {done} programs from seed {options.seed} in {time.monotonic() - start:.0f} s. Failed: {failed or 'none'}"
    )
    if refused:
        print(f"Taichi crashed on or refused {len(refused)} of them")
    return int(bool(failed))


def _report(finding, family, options):
    options.output.mkdir(parents=True, exist_ok=True)
    path = options.output / f"{options.package}_{options.family}_{finding.seed}.py"
    path.write_text(finding.program.standalone(options.package, finding.options, family.evaluate(finding.program)))
    print(f"{finding}\nWrote {path}\n", flush=True)


if __name__ == "__main__":
    sys.exit(main())
