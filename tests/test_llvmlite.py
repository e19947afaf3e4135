"""llvmlite as the source of LLVM. It is the only one on most systems, where all the other tests use it too."""

import pytest
from processes import run_to_end

from taichi_go import _system
from taichi_go._launch import llvmlite

KERNELS = """
    import re
    @ti.kernel
    def spread(points: ti.types.ndarray(), grid: ti.types.ndarray(), halves: ti.types.ndarray()) -> ti.f32:
        total = 0.0
        for i in points:
            x, steps = points[i], 0
            while x < 50 and steps < 20:
                x, steps = x * x + ti.sin(x), steps + 1
            grid[steps] += 1
            halves[i] = ti.cast(points[i], ti.f16)
            total += ti.Vector([x, 1.0]).normalized()[steps % 2]
        return total
    points, grid, halves = np.linspace(0, 2, 999, dtype=np.float32), np.zeros(21, np.int32), np.zeros(999, np.float16)
    def check():
        grid[:] = 0
        spread(points, grid, halves)
        assert grid.sum() == 999 and (halves == points.astype(np.float16)).all()
"""


@pytest.mark.skipif(not _system.HAS_LIBLLVM, reason="this system has no libLLVM")
@pytest.mark.parametrize("instructions", ["native", "sse4.2"])
def test_its_code_is_that_of_a_libllvm_of_the_same_release(tmp_path, instructions):
    program = """
        from taichi_go import _runtime
        from taichi_go._launch import backend
        ti.init(offline_cache=False, cpu_max_num_threads=1, instruction_set=sys.argv[1])
        check()
        print(backend.details(_runtime.config())["major"])
        print(*re.findall(r"(?m)^\\t[a-z].*", spread.compile(points, grid, halves).asm), sep="\\n")
    """
    borrowed = run_to_end(tmp_path, KERNELS, program, arguments=[instructions], TI_LLVM_PATH="llvmlite").splitlines()
    own = run_to_end(tmp_path, KERNELS, program, arguments=[instructions]).splitlines()
    if own[0] != borrowed[0]:
        pytest.skip(f"libLLVM is {own[0]}, and llvmlite has {borrowed[0]}")
    assert len(own) > 100 and borrowed == own


def test_code_is_cached_freed_and_compiled_late(tmp_path):
    program = """
        import atexit
        from taichi_go._launch import llvmlite
        @ti.kernel
        def constant(n: ti.template()) -> ti.i32:
            return n
        for n in range(70):
            ti.init(offline_cache_file_path=sys.argv[1])
            assert constant(n % 5) == n % 5
        assert len(llvmlite.channel()[0].__self__._loaded) <= 2
        check()
        atexit._run_exitfuncs()
        assert constant(-1) == -1
    """
    run_to_end(tmp_path, KERNELS, program, arguments=[tmp_path / "cache"], TI_LLVM_PATH="llvmlite")


@pytest.mark.parametrize(
    "stand_in, reason", [("None", "llvmlite"), ("type(sys)('llvmlite')", "llvmlite 0.44.0 is not one of the tested")]
)
def test_without_any_llvm_one_line_says_what_to_install(tmp_path, stand_in, reason):
    program = f"""
        from taichi_go._launch import backend
        def fail(named):
            raise RuntimeError("there is no libLLVM")
        backend._open_libllvm = fail
        sys.modules["llvmlite"] = module = {stand_in}
        if module:
            module.__version__ = "0.44.0"
        try:
            check()
        except RuntimeError as error:
            print(error)
        del sys.modules["llvmlite"]
        check()
    """
    message, _ = run_to_end(tmp_path, KERNELS, program, TI_LLVM_PATH="").splitlines()
    assert message.startswith(f'taichi_go needs LLVM: run `pip install "{llvmlite.REQUIREMENT}"`') and reason in message
