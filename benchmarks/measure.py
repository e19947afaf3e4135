"""Runs one case: peers take turns, and their results are compared."""

import contextlib
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.catalog import COPY, LIBRARY, OURS, Case
from benchmarks.peers import PeerError, Process

_TURN_SECONDS = 0.03
_SETTLE_SECONDS = 0.01  # for the last peer's threads to stop spinning; OpenBLAS's take far longer


@dataclass
class Record:
    """One peer's figures on one case."""

    seconds: list[float] = field(default_factory=list)
    """One for each round: a step, or what the kinds `compile` and `start` time instead."""
    first_call: float = 0.0
    """What the first step took beyond a later one, with an empty cache."""
    peak_bytes: int = 0
    failure: str | None = None
    disagrees: bool = False
    """The failure is a result unlike that of the first peer."""


@dataclass
class Outcome:
    case: Case
    records: dict[str, Record]

    def sound(self, peer: str) -> Record | None:
        record = self.records.get(peer)
        return record if record and not record.failure else None

    def ratios(self, peer: str) -> list[float]:
        """How many times longer than taichi_go `peer` took, round by round. Empty unless both ran and agree."""
        ours, theirs = self.sound(OURS), self.sound(peer)
        return [their / our for our, their in zip(ours.seconds, theirs.seconds, strict=True)] if ours and theirs else []


def measure(case: Case, peers: list[str], threads: int, rounds: int) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as running:
        contest = _Contest(case, peers, case.threads or threads, Path(scratch), running)
        if case.kind == "start":
            contest.time_starts(min(rounds, 3))
        else:
            # A kernel compiles once a process, so the kind `compile` has one figure to give.
            contest.time_steps(1 if case.kind == "compile" else rounds)
        contest.compare()
    return Outcome(case, contest.records)


def describe(case: Case, threads: int, attribute: str) -> str:
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Process()) as process:
        process.call("load", OURS, case, case.threads or threads, Path(scratch))
        return str(process.call("describe", attribute))


def disagreement(case: Case, expected: list[np.ndarray], actual: list[np.ndarray]) -> str | None:
    if [part.shape for part in expected] != [part.shape for part in actual]:
        return "the results have different shapes"
    for number, (left, right) in enumerate(zip(expected, actual, strict=True)):
        left = left.astype(np.promote_types(left.dtype, np.float32), copy=False)
        scale = np.sqrt(np.mean(np.square(left)))
        if not 0 < scale < np.inf:
            return f"result {number} is all zero or not finite"
        share = 1 - np.mean(np.abs(left - right) <= case.tolerance * (np.abs(left) + scale))
        if share > case.outliers:
            return f"{share:.3%} of result {number} differs, by up to {np.max(np.abs(left - right)):.3g}"
    return None


class _Contest:
    def __init__(self, case: Case, peers: list[str], threads: int, scratch: Path, running: contextlib.ExitStack):
        self.records = {peer: Record() for peer in peers}
        self._case, self._threads, self._scratch, self._running = case, threads, scratch, running
        self._processes: dict[str, Process] = {}

    def time_steps(self, rounds: int) -> None:
        for peer in self._standing():
            with self._attempt(peer) as record:
                record.first_call = self._start(peer).call("step")
        for number in range(rounds):
            for peer in self._standing(first=number):
                with self._attempt(peer) as record:
                    record.seconds.append(self._processes[peer].call("turn", _TURN_SECONDS) / self._case.operations)
                time.sleep(_SETTLE_SECONDS * (20 if peer == LIBRARY else 1))
        for peer in self._standing():
            with self._attempt(peer) as record:
                record.peak_bytes = self._processes[peer].call("peak_bytes")
                record.first_call -= min(statistics.median(record.seconds), record.first_call / 2)
                if self._case.kind == "compile":
                    record.seconds = [record.first_call]

    def time_starts(self, rounds: int) -> None:
        """From the start of a process to the end of its first step. An extra round comes first, to fill the cache."""
        for number in range(1 + rounds):
            for peer in self._standing(first=number):
                with self._attempt(peer) as record:
                    if number:
                        self._processes[peer].close()
                    start = time.perf_counter()
                    self._start(peer).call("step")
                    if number:
                        record.seconds.append(time.perf_counter() - start)

    def compare(self) -> None:
        reference: tuple[str, list[np.ndarray]] | None = None
        for peer in self._standing():
            with self._attempt(peer) as record:
                result = self._processes[peer].call("result")
                if peer == COPY:
                    record.failure = None if result[0] else "the copy differs from its source"
                elif reference is None:
                    reference = peer, result
                elif problem := disagreement(self._case, reference[1], result):
                    record.failure = f"disagrees with {reference[0]}: {problem}"
                    record.disagrees = True

    def _start(self, peer: str) -> Process:
        folder = self._scratch / peer
        folder.mkdir(mode=0o700, exist_ok=True)
        blas_threads = self._threads if peer == LIBRARY else 1
        process = self._processes[peer] = self._running.enter_context(contextlib.closing(Process(blas_threads)))
        process.call("load", peer, self._case, self._threads, folder)
        return process

    def _standing(self, first: int = 0) -> list[str]:
        """The peers that have not failed, rotated so that none always goes first."""
        peers = [peer for peer, record in self.records.items() if not record.failure]
        return [peers[(first + k) % len(peers)] for k in range(len(peers))]

    @contextlib.contextmanager
    def _attempt(self, peer: str) -> Iterator[Record]:
        try:
            yield self.records[peer]
        except PeerError as error:
            self.records[peer].failure = str(error).strip()
