"""Times taichi_go against its peers on the same source and threads, and checks that the results agree."""

import argparse
import importlib.util
import itertools
import os
import sys
from pathlib import Path

from benchmarks import catalog, peers, report
from benchmarks.catalog import COPY, OURS, TAICHI, Case
from benchmarks.measure import Outcome, describe, measure


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        cases = catalog.select(options.names)
    except ValueError as error:
        parser.error(str(error))
    if options.list:
        for kind, group in itertools.groupby(cases, lambda case: case.kind):
            print(f"{kind}: {' '.join(case.name for case in group)}")
        return 0
    if options.show:
        return _show(cases, options.threads, options.show)

    chosen = options.peers or ([OURS, TAICHI] if options.quick else catalog.PEERS)
    missing = {peer: why for peer in chosen if any(peer in c.peers for c in cases) and (why := peers.why_missing(peer))}
    notices = [f"{peer} was skipped: {why}" for peer, why in missing.items()]
    outcomes = []
    for case in cases:
        if present := [peer for peer in case.peers if peer in chosen and peer not in missing]:
            outcomes.append(measure(case, present, options.threads, options.rounds or (3 if options.quick else 5)))
            _tell(outcomes[-1])
    if not options.quick:
        _publish(outcomes, options.threads, notices, options.output)
    else:
        print(*notices, sep="\n", end="\n" * bool(notices))
    return int(OURS in missing or any(map(_is_our_failure, outcomes)))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="cases or kinds, or `main` for those in the geometric mean (default: all)")
    add("--list", action="store_true", help="list the kinds and their cases")
    add("--peers", type=_peer_list, help=f"some of {','.join(catalog.PEERS)}")
    add("--threads", type=_positive, default=len(os.sched_getaffinity(0)), help="threads for every peer")
    add("--rounds", type=_positive, help="turns for each peer (default: 5)")
    add("--quick", action="store_true", help="for tuning: 3 rounds, only Taichi unless --peers says more, no report")
    add("--explain", action="store_const", dest="show", const="explain", help="print explain() of each kernel")
    add("--show", choices=["explain", "ir", "llvm_ir", "asm"], help="print this for each kernel, and time nothing")
    add("--output", type=Path, default=Path("build/benchmarks"), help="folder for results.md and ratios.png")
    return parser


def _peer_list(text: str) -> list[str]:
    if unknown := sorted(set(text.split(",")) - set(catalog.PEERS)):
        raise argparse.ArgumentTypeError(f"no peer is named {', '.join(unknown)}")
    return text.split(",")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def _show(cases: list[Case], threads: int, attribute: str) -> int:
    status = 0
    for case in cases:
        try:
            print(f"== {case.name}\n{describe(case, threads, attribute)}")
        except peers.PeerError as error:
            print(f"== {case.name} failed\n{error}", file=sys.stderr)
            status = 1
    return status


def _tell(outcome: Outcome) -> None:
    print(report.progress(outcome), file=sys.stderr, flush=True)
    for peer, record in outcome.records.items():
        if record.failure:
            tail = record.failure.splitlines()[-(12 if peer == OURS else 2) :]
            print(*(f"    {peer}: {line}" for line in tail), sep="\n", file=sys.stderr)


def _is_our_failure(outcome: Outcome) -> bool:
    """taichi_go failed, or peers gave results and none of them matches its own."""
    if OURS not in outcome.records:
        return False
    disputed = any(record.disagrees for record in outcome.records.values())
    confirmed = any(outcome.sound(peer) for peer in outcome.records if peer not in (OURS, catalog.UNGUARDED, COPY))
    return not outcome.sound(OURS) or (disputed and not confirmed)


def _publish(outcomes: list[Outcome], threads: int, notices: list[str], folder: Path) -> None:
    text = report.markdown(outcomes, threads, notices)
    print(text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(text, encoding="utf-8")
    print(f"Wrote {folder / 'results.md'}", file=sys.stderr)
    if not importlib.util.find_spec("matplotlib"):
        print("No chart was drawn: matplotlib is not installed", file=sys.stderr)
        return
    from benchmarks import chart

    if chart.draw(outcomes, folder / "ratios.png"):
        print(f"Wrote {folder / 'ratios.png'}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
