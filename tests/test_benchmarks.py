"""The benchmark's harness. Nothing here asserts on time."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parent.parent))

from benchmarks import catalog, chains, measure, report, targets  # noqa: E402
from benchmarks.measure import Outcome, Record  # noqa: E402


def case(name):
    (found,) = catalog.select([name])
    return found


def outcome(name, **seconds):
    return Outcome(case(name), {peer: Record(times, 1.0, 1) for peer, times in seconds.items()})


def verdict(outcomes, what):
    return next(verdict for verdict in targets.judge(outcomes) if verdict.what.startswith(what))


def test_cases_are_chosen_by_name_or_kind():
    assert [c.name for c in catalog.select(["overhead", "julia"])] == ["julia", "small_kernels"]
    with pytest.raises(ValueError, match="juliet"):
        catalog.select(["juliet"])


@pytest.mark.parametrize("wrong", [[1.0, 2.1], [1.0, np.nan], [1.0]])
def test_results_that_differ_are_caught(wrong):
    right = [np.array([1.0, 2.0])]
    assert measure.disagreement(case("saxpy"), right, [np.array([1.0, 2.00001])]) is None
    assert measure.disagreement(case("saxpy"), right, [np.array(wrong)])


def test_results_of_all_zeros_confirm_nothing():
    assert measure.disagreement(case("saxpy"), [np.zeros(4)], [np.zeros(4)])


def test_targets_use_medians_of_paired_rounds_and_admit_what_is_missing():
    julia = outcome("julia", taichi_go=[1, 2, 1], taichi=[8, 16, 100], numba=[0.5, 1, 0.5])
    run = [julia, outcome("svd", taichi_go=[1], taichi=[2])]
    overall, worst = verdict(run, "regular loops"), verdict(run, "any regular")
    assert (overall.measured, overall.status) == (pytest.approx(4), "met (in part)")
    assert (worst.measured, worst.status) == (0.5, "MISSED (in part)")
    julia.records["taichi"].failure = "disagrees"
    assert verdict(run, "regular loops").measured == pytest.approx(2)
    assert verdict(run, "sparse").status == "not measured"


def test_a_failing_peer_is_reported_and_the_others_still_compared():
    # Numba has no version of this case, so it fails whether or not it is installed.
    result = measure.measure(case("unrolled_100"), ["taichi_go", "numba", "numpy"], threads=1, rounds=1)
    assert len(result.ratios("numpy")) == 1
    assert not result.ratios("numba")
    assert "unrolled_100, numba: ModuleNotFoundError" in report.markdown([result], 1, [])


def test_explain_covers_every_kernel_of_a_workload():
    small = replace(case("mpm_2d"), parameters={"dimensions": 2, "particles": 64, "cells": 16, "substeps": 1})
    text = measure.describe(small, 1, "explain")
    assert all(name in text for name in ("clear_grid", "scatter", "update_grid", "gather"))


@pytest.mark.parametrize("name", chains.CHAINS)
def test_a_long_chain_compiles_and_agrees_with_python(runtime, name):
    """`first_call` compares the results. An analysis that followed every path through a chain would never end."""
    chains.first_call(chains.CHAINS[name], 80)
