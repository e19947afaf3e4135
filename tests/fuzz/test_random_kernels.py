import subprocess
import sys
from dataclasses import replace

import pytest

from . import campaign
from .sandbox import Sandbox

PROGRAMS = {
    "dense": 120,
    "nests": 80,
    "tiles": 50,
    "irregular": 80,
    "ordered": 60,
    "neighbours": 40,
    "numerics": 60,
    "launches": 25,
    "threads": 20,
    "habits": 20,
    "sparse": 40,
    "gradients": 36,
}


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox("taichi_go") as sandbox:
        yield sandbox


@pytest.mark.parametrize("family", campaign.FAMILIES)
def test_random_kernels_agree_with_their_oracle(sandbox, family):
    for seed in range(PROGRAMS[family]):
        if finding := campaign.check(sandbox, family, seed):
            pytest.fail(str(campaign.shrunk(sandbox, finding, seconds=20)), pytrace=False)


def test_a_script_that_stands_alone_passes_or_fails_as_the_run_does(tmp_path):
    program, expectation = campaign.well_defined(campaign.FAMILIES["launches"], 0, portable=False)
    (configuration,) = (each for each in campaign.configurations(0, program, "taichi_go") if each.environment)

    def run(expectation):
        script = tmp_path / "alone.py"
        show = "print(os.environ['TI_DISABLE_PASSES'])\n"
        script.write_text(program.standalone("taichi_go", configuration, expectation) + show)
        return subprocess.run([sys.executable, script], capture_output=True, text=True)

    assert run(expectation).stdout == "random:0\n"
    wrong = replace(expectation, results={"call 0": 5})
    assert "call 0 is None, not 5" in run(wrong).stderr


@pytest.mark.parametrize("mode", campaign.MODES)
def test_no_mode_of_debugging_changes_a_result(sandbox, mode):
    for seed in range(100 if mode == "python" else 30):
        if finding := campaign.check(sandbox, campaign.family_of(seed), seed, campaign.MODES[mode]):
            pytest.fail(str(campaign.shrunk(sandbox, finding, seconds=20)), pytrace=False)
