"""A fork at any moment leaves a child that can compile and launch."""

import pytest
from processes import run_to_end
from systems import needs_fork

pytestmark = needs_fork

HELPERS = """
    def fork_to(work):
        if (child := os.fork()) == 0:
            signal.alarm(60)
            work()
            os._exit(0)
        return child
    def expect_success(*children):
        statuses = [os.waitpid(child, 0)[1] for child in children]
        assert statuses and not any(statuses), statuses
    @ti.kernel
    def count(cells: ti.types.ndarray(), n: ti.i32):
        for i in range(n):
            cells[i * i & 15] += 1
"""

PROGRAMS = {
    "during_the_first_compilation": """
        def work():
            cells = np.zeros(16, np.int32)
            count(cells, 100)
            assert cells.sum() == 100
        first = threading.Thread(target=work)
        first.start()
        children = []
        while first.is_alive() and len(children) < 8:
            children.append(fork_to(work))
            time.sleep(0.001)
        expect_success(*children)
    """,
    "during_each_import_that_comes_late": """
        import math, pickle, queue
        def work():
            points = ti.Vector.field(2, ti.f32, shape=4)
            ti.Struct.field({"mass": ti.f32}, shape=4), ti.Vector.ndarray(2, ti.f32, 4)
            @ti.kernel
            def fill():
                for i in points:
                    points[i] = ti.math.vec2(math.sqrt(i * i), ti.svd(ti.Matrix([[1.0, 0], [0, 1]]))[1][0, 0])
            @ti.kernel
            def misspelt():
                print(ponts[0])
            fill()
            assert pickle.loads(pickle.dumps(points))[3][0] == 3
            with contextlib.suppress(ti.TaichiNameError):
                misspelt()
        importing = queue.SimpleQueue()
        class Pause:
            def find_spec(self, name, path, target=None):
                if threading.current_thread() is thread:
                    importing.put(name)
                    time.sleep(0.02)
        thread = threading.Thread(target=lambda: (work(), importing.put(None)))
        sys.meta_path.insert(0, Pause())
        thread.start()
        children = []
        while importing.get():
            if importing.empty():
                children.append(fork_to(work))
        expect_success(*children)
    """,
    "while_another_thread_is_in_the_users_code_at_compile_time": """
        inside, forked = threading.Event(), threading.Event()
        def linger():
            inside.set()
            return forked.wait()
        @ti.kernel
        def slow() -> ti.i32:
            return ti.static(linger())
        thread = threading.Thread(target=slow)
        thread.start(), inside.wait()
        expect_success(fork_to(lambda: count(np.zeros(16, np.int32), 100)))
        forked.set(), thread.join()
    """,
    "while_other_threads_run_and_wait_for_the_same_memory": """
        ti.init(arch=ti.cpu, cpu_max_num_threads=3)
        cells, done = np.zeros(16, np.int64), threading.Event()
        context = count.compile(cells, 0).make_launch_context()
        def launch():
            while not done.is_set():
                count(cells, 1_000_000)
        def rebind():
            while not done.is_set():
                context.set_arg_int(1, 5)
        def work():
            before = cells.sum()
            count(cells, 1_000_000), count(cells[::-1], 5)
            assert cells.sum() == before + 1_000_005
            with contextlib.suppress(ti.TaichiRuntimeError):
                context.set_arg_int(1, 5)
        for target in (launch, launch, rebind):
            threading.Thread(target=target, daemon=True).start()
        expect_success(*[fork_to(work) for _ in range(6)])
        done.set()
    """,
    "from_a_signal_handler_in_the_middle_of_a_kernel": """
        ti.init(arch=ti.cpu, cpu_max_num_threads=3)
        @ti.kernel
        def spin(cells: ti.types.ndarray()):
            for i in range(3000):
                while cells[15] >= 0:
                    cells[i & 7] += 1
        cells, children = np.zeros(16, np.int64), []
        def handler(*_):
            children.append(os.fork())
            if children[0]:
                raise InterruptedError
            fresh = np.zeros(16, np.int32)
            count(fresh, 1_000_000)
            assert fresh.sum() == 1_000_000
        spin.compile(cells)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            spin(cells)
        except InterruptedError:
            expect_success(*children)
        except RuntimeError as error:
            assert children == [0] and "forked" in str(error)
            cells[:] = 0
            count(cells, 1_000_000)
            os._exit(int(cells.sum() != 1_000_000))
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_fork(name, tmp_path):
    run_to_end(tmp_path, HELPERS, PROGRAMS[name])
