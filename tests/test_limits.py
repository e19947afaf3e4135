"""The limits of a process and of its container are respected, and give MemoryError instead of an abort."""

import functools

import pytest
from processes import run_to_end
from systems import needs_address_limit

import taichi_go as ti
from taichi_go import _limits

MB = 1 << 20
NO_LIMIT_V1 = 9223372036854771712


@pytest.fixture
def system(tmp_path):
    """Gives a function that lays out /proc and /sys for a machine of 8 GiB, and returns their root."""

    def lay_out(membership, groups, swap_mb=0):
        files = {f"sys/fs/cgroup/{name}": text for name, text in groups.items()}
        files["proc/self/cgroup"] = membership
        files["proc/meminfo"] = f"MemTotal:  {8 << 20} kB\nSwapTotal: {swap_mb << 10} kB\nHugePages_Total: 0"
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return str(tmp_path)

    return lay_out


@pytest.mark.parametrize(
    ("membership", "groups", "expected"),
    [
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "20000 100000"}, 1),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
        ("0::/", {"cpu.max": "9900000 100000"}, 16),
    ],
)
def test_threads_follow_affinity_and_quotas(system, monkeypatch, membership, groups, expected):
    monkeypatch.setattr("taichi_go._system.allowed_cpus", lambda: 16)
    assert _limits.usable_cpus(system(membership, groups)) == expected


@pytest.mark.parametrize(
    ("membership", "groups", "swap_mb", "expected_mb"),
    [
        ("", {}, 100, 8292),
        ("0::/", {"memory.max": 300 * MB}, 0, 300),
        ("0::/pod/box", {"pod/box/memory.max": "max", "pod/memory.max": 200 * MB}, 0, 200),
        ("0::/pod/box", {"pod/box/memory.max": 100 * MB, "pod/memory.max": 200 * MB}, 0, 100),
        ("0::/job", {"job/memory.max": 100 * MB, "job/memory.swap.max": 0}, 500, 100),
        ("0::/job", {"job/memory.max": 100 * MB, "job/memory.swap.max": "max"}, 500, 600),
        ("4:memory:/slurm/job\n0::/", {"memory/slurm/job/memory.limit_in_bytes": 400 * MB}, 0, 400),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 400 * MB}, 0, 400),
        ("4:memory:/", {"memory/memory.limit_in_bytes": NO_LIMIT_V1}, 0, 8192),
        ("4:memory:/", {"memory/memory.stat": f"cache 0\nhierarchical_memory_limit {50 * MB}"}, 0, 50),
        ("4:memory:/", {"memory/memory.limit_in_bytes": MB, "memory/memory.memsw.limit_in_bytes": 9 * MB}, 500, 9),
        ("4:cpu:/job\n5:memory:/", {"memory/job/memory.limit_in_bytes": MB}, 0, 8192),
    ],
)
def test_the_memory_limit_is_the_tightest_of_all_groups(system, membership, groups, swap_mb, expected_mb):
    assert _limits.memory_limit(system(membership, groups, swap_mb)) == expected_mb * MB


CONTAINERS = {
    "v1": ("4:memory:/a", {"memory/a/memory.limit_in_bytes": 96 * MB, "memory/a/memory.stat": f"total_rss {64 * MB}"}),
    "v2": ("0::/a/b", {"a/memory.max": 96 * MB, "a/memory.stat": f"anon {60 * MB}\nfile {MB}\nshmem {4 * MB}"}),
}


@pytest.mark.parametrize("version", CONTAINERS)
def test_what_a_container_cannot_hold_is_a_memory_error(system, monkeypatch, fresh, version):
    root = system(*CONTAINERS[version])
    for name in ("memory_limit", "spare_memory"):
        monkeypatch.setattr(_limits, name, functools.partial(getattr(_limits, name), root))
    ti.field(ti.u8, shape=31 * MB).fill(1)
    for make in (ti.field, ti.ndarray):
        with pytest.raises(MemoryError, match="32 MiB to give"):
            make(ti.u8, shape=33 * MB).fill(1)

    cells = ti.field(ti.u8)
    ti.root.pointer(ti.i, 1024).dense(ti.i, MB).place(cells)

    @ti.kernel
    def activate(blocks: ti.i32):
        for i in range(blocks):
            cells[i * MB] = 1

    activate(60)
    with pytest.raises(MemoryError):
        activate(96)


def test_the_tape_of_a_gradient_kernel_stays_within_the_container(system, tmp_path):
    program = """
        from taichi_go import _limits
        import functools
        _limits.memory_limit = functools.partial(_limits.memory_limit, sys.argv[1])
        x = ti.field(ti.f32, shape=(), needs_grad=True)
        y = ti.field(ti.f32, shape=(), needs_grad=True)
        @ti.kernel
        def iterate(n: ti.i32):
            for _ in range(1):
                v = x[None]
                for _ in range(n):
                    v = v * v
                y[None] = v
        iterate.grad(1000)
        try:
            iterate.grad(30_000_000)
        except MemoryError:
            print("refused")
    """
    assert "refused" in run_to_end(tmp_path, program, arguments=[system(*CONTAINERS["v2"])])


LIMITED = """
    def leave(megabytes, limit=resource.RLIMIT_AS):
        pages = int(open("/proc/self/statm").read().split()[0 if limit == resource.RLIMIT_AS else 5])
        resource.setrlimit(limit, (pages * resource.getpagesize() + (megabytes << 20), resource.RLIM_INFINITY))
    @ti.kernel
    def wave(x: ti.template(), phase: ti.template(), turns: ti.template()):
        for i in x:
            for _ in ti.static(range(turns)):
                x[i] = ti.sin(x[i] + phase)
        for i in x:
            x[i] = ti.tanh(x[i] + phase)
        for i in x:
            x[i] = ti.atan2(x[i], phase)
        for i in x:
            x[i] = phase
    def outcome(phases, turns=1):
        try:
            x = ti.field(ti.f32, shape=1 << 20)
            for phase in phases:
                wave(x, phase, turns)
                assert x[5] == phase
        except MemoryError as error:
            return str(error)
        return "answered"
"""


@needs_address_limit
@pytest.mark.parametrize(("threads", "compiler_threads"), [(64, 2), (2, 64)])
def test_a_limit_on_address_space_gives_the_answer_or_a_memory_error(threads, compiler_threads, tmp_path):
    program = """
        threads, spare_mb = map(int, sys.argv[1:])
        ti.init(arch=ti.cpu, offline_cache=False, cpu_max_num_threads=threads)
        leave(spare_mb)
        print(outcome(range(3)))
    """
    for spare_mb in (1500, 1900, 2100, 2300, 2600):
        said = run_to_end(tmp_path, LIMITED, program, arguments=(threads, spare_mb), GOMAXPROCS=str(compiler_threads))
        assert "answered" in said or ("ulimit -v" in said and spare_mb < 2600)


@needs_address_limit
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_room_that_runs_out_after_the_compiler_has_started(limit, tmp_path):
    program = """
        limit = getattr(resource, sys.argv[1])
        assert outcome([0]) == "answered"
        for phase, spare_mb in enumerate((600, 400, 200, 90, 30, 6), 1):
            leave(spare_mb, limit)
            assert (outcome([phase]) == "answered") == (spare_mb == 600)
        leave(600, limit)
        ti.init(arch=ti.cpu, unrolling_limit=0)
        assert "unroll less" in outcome([0], turns=20_000)
        leave(600, limit)
        assert outcome([9]) == "answered"
    """
    run_to_end(tmp_path, LIMITED, program, arguments=[limit])
