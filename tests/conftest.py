import sys

import pytest

import taichi_go as ti

CONFIGURATIONS = {"tuned": {}, "one_lane": {"simd_width": 1, "cpu_max_num_threads": 1}}


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Keep compiled kernels out of the user's cache and verify the IR after each pass, in subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TI_OFFLINE_CACHE_FILE_PATH", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TI_VERIFY_IR", "1")
        if sys.platform != "linux":  # There, having no DISPLAY keeps windows shut.
            patch.setenv("SDL_VIDEODRIVER", "dummy")
        yield


def _running(options):
    def restart(**more):
        ti.init(arch=ti.cpu, **{**options, **more})

    restart()
    yield restart
    ti.reset()


@pytest.fixture(params=CONFIGURATIONS)
def runtime(request):
    """Run a test once tuned and once on one lane and one thread. `runtime(debug=True)` restarts with more options."""
    yield from _running(CONFIGURATIONS[request.param])


@pytest.fixture
def fresh():
    """Like `runtime`, but only tuned: for tests whose result cannot depend on lanes or threads."""
    yield from _running({})


@pytest.fixture(scope="module", params=CONFIGURATIONS)
def shared_runtime(request):
    """Like `runtime`, but one for a whole file, so that kernels which its tests share are compiled once."""
    yield from _running(CONFIGURATIONS[request.param])


@pytest.fixture
def doubles():
    """Like `fresh`, with floats as precise as Python's."""
    yield from _running({"default_fp": ti.f64})
