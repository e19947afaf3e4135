"""Mistakes and habits that kill or hang a Taichi process. Each runs in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from systems import IS_WINDOWS, needs_address_limit, needs_fork, needs_own_memory, needs_unix

PRELUDE = """
import multiprocessing, os, signal, sys, threading, time
import numpy as np, pytest
import taichi_go as ti
from systems import resident_bytes, signal_in
ti.init(arch=ti.cpu)
"""

PROGRAMS = {
    "wild_indices_warn_and_harm_nothing": """
        cells, neighbour = ti.field(ti.i32, shape=1000), ti.field(ti.i32, shape=1000)
        @ti.kernel
        def stray(offset: ti.i32) -> ti.i32:
            seen = 0
            for i in range(1000):
                cells[i + offset] = 1
                seen += cells[i + offset]
            return seen
        with pytest.warns(RuntimeWarning) as caught:
            assert stray(2_000_000_000) == 0
        assert "cells[i + offset]" in open(caught[0].filename).readlines()[caught[0].lineno - 1]
        assert stray(-2_000_000_000) == 0
        assert stray(990) == 10
        assert cells.to_numpy().sum() == 10 and not neighbour.to_numpy().any()
    """,
    "integer_division_by_zero_is_an_exception": """
        @ti.kernel
        def divide(a: ti.i32, b: ti.i32) -> ti.i32:
            return a // b
        with pytest.raises(ZeroDivisionError):
            divide(1, 0)
        assert divide(-2**31, -1) == -2**31
        assert divide(7, 2) == 3
    """,
    "a_read_only_array_is_not_written": """
        @ti.kernel
        def clear(a: ti.types.ndarray()):
            for i in a:
                a[i] = 0
        frozen = np.ones(100, np.float32)
        frozen.flags.writeable = False
        with pytest.raises(ValueError):
            clear(frozen)
        assert frozen.all()
    """,
    "a_field_from_before_init_is_refused": """
        old = ti.field(ti.f32, shape=100_000)
        @ti.kernel
        def touch():
            for i in old:
                old[i] += 1
        touch()
        ti.init(arch=ti.cpu)
        with pytest.raises((ti.TaichiRuntimeError, ti.TaichiCompilationError)):
            touch()
    """,
    "ctrl_c_stops_an_endless_kernel": """
        flag = ti.field(ti.i32, shape=4096)
        @ti.kernel
        def spin(limit: ti.i32):
            for i in flag:
                x = 0
                while x != limit:
                    x = (x + 1) % 1000
                flag[i] = x
        spin(5)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal_in(0.3)
        with pytest.raises(KeyboardInterrupt):
            spin(-1)
        spin(9)
        assert (flag.to_numpy() == 9).all()
    """,
    "endless_recursion_is_an_exception": """
        @ti.real_func
        def down(n: ti.i32) -> ti.i32:
            if n == -1:
                return 0
            return down((n + 1) % 100) // 2 + n
        @ti.kernel
        def start() -> ti.i32:
            return down(0)
        with pytest.raises(RecursionError):
            start()
    """,
    "forked_workers_launch_and_compile": """
        def work(k):
            @ti.kernel
            def scaled(n: ti.i32) -> ti.i32:
                return n * k
            return count(100_000) + scaled(2)
        @ti.kernel
        def count(n: ti.i32) -> ti.i32:
            total = 0
            for _ in range(n):
                total += 1
            return total
        assert count(100_000) == 100_000
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, range(40)) == [100_000 + 2 * k for k in range(40)]
    """,
    "dropped_fields_are_freed": """
        @ti.kernel
        def paint(f: ti.template()):
            for i in f:
                f[i] = 1
        for _ in range(3000):
            paint(ti.field(ti.f32, shape=1 << 20))
        assert resident_bytes(peak=True) < 1 << 30
    """,
    "numpy_keeps_its_denormals": """
        @ti.kernel
        def one() -> ti.f32:
            return 1.0
        one()
        assert (np.array([1e-38], np.float32) / np.float32(100)).view(np.int32)[0] != 0
    """,
    "a_runaway_unroll_is_refused_quickly": """
        @ti.kernel
        def huge() -> ti.i32:
            total = 0
            for i in ti.static(range(10**9)):
                total += i % 7
            return total
        start = time.monotonic()
        with pytest.raises(ti.TaichiCompilationError):
            huge()
        assert time.monotonic() - start < 20
    """,
    "ctrl_c_stops_serial_loops_long_ranges_and_recursion": """
        @ti.real_func
        def branch(n: ti.i32) -> ti.i32:
            if n == 0:
                return 1
            return branch(n - 1) * 3 + branch(n - 1) // 2
        @ti.kernel
        def serial(n: ti.i32) -> ti.i32:
            x = 0
            while x != n:
                x = (x + 1) % 7
            return x
        @ti.kernel
        def nested(n: ti.i32) -> ti.f32:
            total = 0.0
            for i in range(n):
                for j in range(n):
                    total += ti.sin(float(i + j))
            return total
        @ti.kernel
        def recursive(n: ti.i32) -> ti.i32:
            return branch(n)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for kernel, endless in ((serial, -1), (nested, 2**31 - 1), (recursive, 90)):
            short = kernel(2)
            signal_in(0.1)
            with pytest.raises(KeyboardInterrupt):
                kernel(endless)
            assert kernel(2) == short
    """,
    "a_signal_handler_may_launch_kernels_in_the_middle_of_one": """
        @ti.kernel
        def spin(limit: ti.i32) -> ti.i32:
            total = 0
            for i in range(4096):
                x = 0
                while x != limit:
                    x = (x + 1) % 1000
                total += x
            return total
        def handler(*_):
            raise TimeoutError(spin(2))
        spin(1)
        signal.signal(signal.SIGTERM, handler)
        signal_in(0.1, signal.SIGTERM)
        with pytest.raises(TimeoutError, match="8192"):
            spin(-1)
    """,
    "the_interpreter_exits_while_daemon_threads_launch_and_compile": """
        cells = ti.field(ti.i32, shape=1 << 20)
        @ti.kernel
        def spin(limit: ti.i32):
            for i in cells:
                while cells[i] != limit:
                    cells[i] = (cells[i] + 1) % 1000
        @ti.kernel
        def constant(n: ti.template()) -> ti.i32:
            return n
        def compile_for_ever():
            for n in range(10**9):
                constant(n)
        spin(1)
        threading.Thread(target=spin, args=(-1,), daemon=True).start()
        threading.Thread(target=compile_for_ever, daemon=True).start()
        time.sleep(0.3)
    """,
    "the_interpreter_exits_while_a_daemon_thread_prints_from_a_parallel_loop": """
        import io
        @ti.kernel
        def chatter(n: ti.i32):
            for i in range(n):
                for j in range(n):
                    print(i, j)
        class Sink(io.TextIOBase):
            def write(self, text):
                if threading.current_thread() is threading.main_thread():
                    return sys.__stdout__.write(text)
                heard.set()
                time.sleep(0.001)
            def flush(self):
                sys.__stdout__.flush()
        heard, sys.stdout = threading.Event(), Sink()
        threading.Thread(target=chatter, args=(2**31 - 1,), daemon=True).start()
        heard.wait()
    """,
    "forks_before_compiling_during_it_and_in_turn": """
        @ti.kernel
        def bump(a: ti.types.ndarray(), n: ti.template()):
            for i in a:
                a[i] += n
        def in_child(n, depth=0):
            child = os.fork()
            if child == 0:
                a = np.zeros(20_000, np.int32)
                bump(a, n), bump(a, 1), bump(a[::2], 1)
                if depth:
                    in_child(n + 1, depth - 1)
                os._exit(a[:2].tolist() != [n + 2, n + 1])
            assert os.waitpid(child, 0)[1] == 0
        in_child(5)
        bump(np.zeros(20_000, np.int32), 1)
        in_child(5, depth=3)
        done = threading.Event()
        def compile_until_done():
            for n in range(100, 10**9):
                bump(np.zeros(20_000, np.int32), n)
                if done.is_set():
                    return
        thread = threading.Thread(target=compile_until_done)
        thread.start()
        for n in range(6):
            in_child(n)
        done.set()
    """,
    "memory_stays_flat": """
        @ti.kernel
        def touch(f: ti.template(), a: ti.types.ndarray(), x: ti.f32, salt: ti.template()) -> ti.f32:
            f[0] = x + salt
            return a[0]
        def mappings():
            return len(open("/proc/self/maps").readlines()) if sys.platform == "linux" else 0
        def churn(scale):
            f, a = ti.field(ti.f32, shape=8), np.ones(8, np.float32)
            for n in range(10_000 * scale):
                touch(f, a, n, 0)
            for n in range(100 * scale):
                touch(f, a[::2], n, 0)
                ti.field(ti.f32, shape=4096).fill(1)
            for n in range(10 * scale):
                ti.init(arch=ti.cpu)
                touch(ti.field(ti.f32, shape=1 << 16), a, 1, n // 4)
        churn(20)
        bytes_before, mappings_before = resident_bytes(), mappings()
        churn(100)
        assert resident_bytes() - bytes_before < 12 << 20
        assert mappings() - mappings_before < 100
    """,
    "the_host_keeps_its_signal_handlers_and_limits": """
        import resource
        caught = []
        for number in (signal.SIGUSR1, signal.SIGPIPE, signal.SIGTERM, signal.SIGPROF):
            signal.signal(number, lambda number, _: caught.append(number))
        limit = (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)
        @ti.kernel
        def one() -> ti.i32:
            return 1
        one()
        for number in (signal.SIGUSR1, signal.SIGPIPE, signal.SIGTERM, signal.SIGPROF):
            signal.raise_signal(number)
            assert caught.pop() == number
        assert resource.getrlimit(resource.RLIMIT_NOFILE) == limit
    """,
    "a_fault_in_the_compiler_is_an_exception_under_faulthandler": """
        import faulthandler
        from taichi_go import _extension
        empty = _extension.Handle("Program", _extension.core().bindings_Program_CTor())
        for switch in (lambda: None, faulthandler.enable, faulthandler.disable):
            switch()
            with pytest.raises(RuntimeError, match="(?s)report it.*nil pointer"):
                empty.call("Signature")
        @ti.kernel
        def one() -> ti.i32:
            return 1
        assert one() == 1
    """,
    "too_little_address_space_is_an_exception": """
        import resource
        @ti.kernel
        def one() -> ti.i32:
            return 1
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, hard))
        with pytest.raises(MemoryError, match="ulimit"):
            one()
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        assert one() == 1
    """,
    "a_missing_llvm_is_an_exception": """
        @ti.kernel
        def one() -> ti.i32:
            return 1
        working = os.environ.get("TI_LLVM_PATH", "")
        for wrong in ("/no/such/libLLVM.so", "libm.so.6"):
            os.environ["TI_LLVM_PATH"] = wrong
            with pytest.raises(RuntimeError, match=f"(?s)pip install.*{wrong}"):
                one()
        os.environ["TI_LLVM_PATH"] = working
        assert one() == 1
    """,
    "a_view_outlives_its_field_and_a_huge_field_is_an_exception": """
        cells = ti.field(ti.i32, shape=1 << 20)
        cells.fill(3)
        view = cells.to_numpy(copy=False)
        del cells
        ti.init(arch=ti.cpu)
        assert (view == 3).all()
        with pytest.raises(MemoryError):
            ti.field(ti.f64, shape=(1 << 20, 1 << 20)).fill(1)
    """,
    "a_small_thread_stack_is_enough": """
        @ti.real_func
        def down(n: ti.i32) -> ti.i32:
            if n == -1:
                return 0
            return down((n + 1) % 100) // 2 + n
        @ti.kernel
        def start() -> ti.i32:
            return down(0)
        def work():
            with pytest.raises(RecursionError):
                start()
            finished.append(True)
        finished = []
        threading.stack_size(256 << 10)
        thread = threading.Thread(target=work)
        thread.start(), thread.join()
        assert finished
    """,
}

SUMMING_KERNEL = """
@ti.kernel
def total(n: ti.i32) -> ti.i32:
    result = 0
    for i in range(n):
        result += i
    return result
"""


def run(folder, source):
    script = folder / "program.py"
    script.write_text(source)
    paths = os.pathsep.join(filter(None, [os.path.dirname(__file__), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths}
    return subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, timeout=240)


def check(folder, source):
    done = run(folder, source + "print('reached the end')\n")
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("reached the end\n")


NEEDS = {
    "forked_workers_launch_and_compile": needs_fork,
    "forks_before_compiling_during_it_and_in_turn": needs_fork,
    "memory_stays_flat": needs_own_memory,
    "the_host_keeps_its_signal_handlers_and_limits": needs_unix,
    "too_little_address_space_is_an_exception": needs_address_limit,
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=NEEDS.get(name, ())) for name in PROGRAMS])
def test_the_interpreter_survives(name, tmp_path):
    check(tmp_path, PRELUDE + textwrap.dedent(PROGRAMS[name]))


@pytest.mark.parametrize("method", [pytest.param("forkserver", marks=needs_fork), "spawn"])
def test_fresh_workers_are_sent_a_kernel(method, tmp_path):
    main = f"""
        if __name__ == "__main__":
            assert total(4) == 6
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                assert pool.map(total, range(50)) == [sum(range(n)) for n in range(50)]
    """
    check(tmp_path, PRELUDE + SUMMING_KERNEL + textwrap.dedent(main))


@pytest.mark.parametrize("numba_first", [True, False])
def test_numba_and_its_llvm_share_the_process(numba_first, tmp_path):
    pytest.importorskip("numba")
    steps = ["import numba\nassert numba.njit(lambda x: x + 1)(1) == 2\n", SUMMING_KERNEL + "assert total(4) == 6\n"]
    again = "ti.init()\nassert total(5) == 10 == numba.njit(lambda x: x * 2)(5)\n"
    check(tmp_path, PRELUDE + "".join(steps if numba_first else reversed(steps)) + again)


@pytest.mark.parametrize("enabled_first", [True, False])
def test_faulthandler_still_reports_the_hosts_own_crash(enabled_first, tmp_path):
    steps = ["import faulthandler\nfaulthandler.enable()\n", SUMMING_KERNEL + "total(4)\n"]
    crash = "faulthandler._read_null()\n"
    done = run(tmp_path, PRELUDE + "".join(steps if enabled_first else reversed(steps)) + crash)
    assert done.returncode == (0xC0000005 if IS_WINDOWS else -signal.SIGSEGV)
    assert "in <module>" in done.stderr and "goroutine" not in done.stderr
