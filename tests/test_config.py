import threading

import pytest

import taichi_go as ti
from taichi_go import _runtime
from taichi_go._config import Config

pytestmark = pytest.mark.usefixtures("fresh")


def test_keywords_beat_variables_which_beat_defaults(monkeypatch):
    monkeypatch.setenv("TI_DEBUG", "1")
    monkeypatch.setenv("TI_RANDOM_SEED", "7")
    monkeypatch.setenv("TI_DEFAULT_FP", "64")
    ti.init(random_seed=3)
    config = _runtime.config()
    assert (config.debug, config.check_out_of_bound, config.random_seed, config.fast_math) == (True, True, 3, True)
    assert ti.field(float, ()).dtype is ti.f64


def test_gpu_options_are_accepted_and_can_be_read_back():
    ti.init(device_memory_GB=4, flatten_if=True, dynamic_index=False)
    assert _runtime.config().device_memory_GB == 4


def test_a_gpu_falls_back_with_one_line(capsys):
    ti.init(arch=ti.gpu)
    assert _runtime.config().arch is ti.cpu
    assert len(capsys.readouterr().err.splitlines()) == 1
    ti.init(arch=[ti.cuda, ti.cpu])
    ti.init(arch=ti.vulkan, log_level=ti.ERROR)
    assert capsys.readouterr().err == ""


def test_the_arch_variable_wins(monkeypatch):
    monkeypatch.setenv("TI_ARCH", "cuda")
    with pytest.raises(RuntimeError, match="cuda"):
        ti.init(arch=ti.cpu, enable_fallback=False)


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"fastmath": True}, KeyError, "Did you mean 'fast_math'"),
        ({"simd_width": 3}, ValueError, "simd_width"),
        ({"cpu_max_num_threads": 0}, ValueError, "cpu_max_num_threads"),
        ({"debug": "no"}, TypeError, "debug"),
        ({"default_fp": ti.i32}, ValueError, "default_fp"),
        ({"log_level": "loud"}, ValueError, "loud"),
        ({"arch": "cude"}, ValueError, "Did you mean 'cuda'"),
        ({"require_version": "1.8.0"}, RuntimeError, "1.7.4"),
    ],
)
def test_a_bad_option_is_named_and_costs_no_fields(options, error, text):
    kept = ti.field(ti.i32, ())
    kept[None] = 5
    with pytest.raises(error, match=text):
        ti.init(**options)
    assert kept[None] == 5


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("TI_CPU_MAX_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="TI_CPU_MAX_NUM_THREADS"):
        ti.init()


def test_an_override_stays_on_its_thread():
    seen = []
    with _runtime.using(Config(default_fp=ti.f64)):
        other = threading.Thread(target=lambda: seen.append(ti.types.vector(2, float).dtype))
        other.start()
        other.join()
        seen.append(ti.types.vector(2, float).dtype)
    assert [*seen, ti.types.vector(2, float).dtype] == [ti.f32, ti.f64, ti.f32]


def test_logging_levels():
    ti.set_logging_level(ti.WARN)
    assert [ti.is_logging_effective(level) for level in (ti.INFO, ti.WARN, ti.ERROR)] == [False, True, True]
