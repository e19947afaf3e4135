import pytest

from . import campaign
from .sandbox import Sandbox

BATCHES, PROGRAMS = 4, 50


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox("taichi_go") as sandbox:
        yield sandbox


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_kernels_agree_with_the_reference(sandbox, batch):
    family = campaign.FAMILIES["dense"]
    for seed in range(batch * PROGRAMS, (batch + 1) * PROGRAMS):
        if finding := campaign.check(sandbox, family, seed):
            pytest.fail(str(campaign.shrunk(sandbox, family, finding, seconds=20)), pytrace=False)


def test_reverse_mode_forward_mode_and_finite_differences_agree(sandbox):
    family = campaign.FAMILIES["gradients"]
    for seed in range(36):
        if finding := campaign.check(sandbox, family, seed):
            pytest.fail(str(campaign.shrunk(sandbox, family, finding, seconds=20)), pytrace=False)


def test_sparse_layouts_agree_with_dictionaries(sandbox):
    family = campaign.FAMILIES["sparse"]
    for seed in range(40):
        if finding := campaign.check(sandbox, family, seed):
            pytest.fail(str(campaign.shrunk(sandbox, family, finding, seconds=20)), pytrace=False)
