"""What is easily true of one system only. `make test-windows` and `make test-arm` run it on the others."""

import base64
import pickle
import subprocess
import sys
import zlib

import numpy as np
import pytest
from processes import run_to_end
from systems import IS_WINDOWS, resident_bytes

import taichi_go as ti


def test_a_huge_field_and_a_huge_sparse_tree_take_little_memory(fresh):
    @ti.kernel
    def touch(cells: ti.template(), step: ti.template()) -> ti.i32:
        for n in range(8):
            cells[n * step] += n
        return cells[7 * step]

    small = ti.field(ti.i32, shape=8)
    touch(small, 1)
    before = resident_bytes()
    dense, sparse = ti.field(ti.i32, shape=225_000_000), ti.field(ti.i32)
    ti.root.pointer(ti.i, 1024).pointer(ti.i, 1024).dense(ti.i, 1024).place(sparse)
    assert touch(dense, 30_000_000) == touch(sparse, 150_000_000) == 7
    assert dense[224_999_999] == sparse[2**30 - 1] == 0
    assert resident_bytes() - before < 100 << 20


@pytest.mark.parametrize("block", [1, 24, 1 << 15])
def test_a_pool_can_be_filled_emptied_and_filled_again(fresh, block):
    """Its memory is committed as it grows, and so is the list of its free blocks."""
    cells, count = ti.field(ti.i32), min(40_000, 2_000_000 // block)
    blocks = ti.root.pointer(ti.i, count)
    blocks.dense(ti.i, block).place(cells)

    @ti.kernel
    def fill() -> ti.i32:
        for i in range(count * block):
            cells[i] += 1
        total = 0
        for i in cells:
            total += cells[i] + cells[ti.max(i - 1, 0)]
        return total

    for _ in range(2):
        assert fill() == 2 * count * block
        blocks.deactivate_all()


def test_sums_into_a_tree_that_is_larger_than_the_machine(fresh):
    fresh(cpu_max_num_threads=4)
    cells = ti.field(ti.i32)
    ti.root.pointer(ti.ijk, 64).pointer(ti.ijk, 16).dense(ti.ijk, 8).place(cells)

    @ti.kernel
    def scatter() -> ti.i32:
        for n in range(1_000_000):
            cells[n * n % 61, n % 7 * 1000, 5] += 1
        total = 0
        for cell in ti.grouped(cells):
            total += cells[cell]
        return total

    assert [scatter() for _ in range(3)] == [1_000_000, 2_000_000, 3_000_000]


def test_the_widest_values_of_cells_and_arguments_come_back(fresh):
    @ti.kernel
    def same(value: ti.u32, wide: ti.i64) -> ti.i64:
        return wide + value

    for dtype, value in ((ti.u32, 2**32 - 1), (ti.i32, -(2**31)), (ti.u64, 2**64 - 1), (ti.i64, -(2**63))):
        cells = ti.field(dtype, shape=2)
        cells[1] = value
        assert cells[1] == cells[1] == value
    assert same(2**32 - 1, 2**40) == same(np.uint32(2**32 - 1), np.int64(2**40)) == 2**40 + 2**32 - 1


@pytest.mark.parametrize("code", "ilqILQ")
def test_arrays_of_each_c_integer_are_taken_by_their_size(fresh, code):
    @ti.kernel
    def bump(values: ti.types.ndarray()):
        for i in values:
            values[i] += 1

    values = np.arange(20, dtype=code)
    bump(values), bump(values)
    assert values.tolist() == list(range(2, 22))


PROGRAM = '''\
import sys
import taichi_go as ti
ti.init(offline_cache_file_path=sys.argv[1])

@ti.kernel
def größe(n: ti.i32) -> ti.i32:
    """Über
    zwei Zeilen."""
    total = 0
    for i in range(n):
        total += i \\
            * 2
    return total + len("é") // n

assert größe(10) == 90
try:
    größe(0)
except ZeroDivisionError as error:
    print(ascii(str(error)))
'''


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_source_file_from_windows_in_a_folder_of_any_name(tmp_path, encoding):
    folder = tmp_path / "Zoë's 文件 and more"
    folder.mkdir()
    script, cache = folder / "größe 1.py", folder / "кеш 1"
    script.write_bytes(PROGRAM.replace("\n", "\r\n").encode(encoding))

    def run():
        said = subprocess.run([sys.executable, script, cache], capture_output=True, text=True)
        assert said.returncode == 0, said.stderr
        return eval(said.stdout), {path: path.stat().st_ino for path in cache.rglob("*.tigo")}

    message, entries = run()
    assert f'{script}", line 13' in message and 'return total + len("é") // n\n' in message and "\r" not in message
    assert entries and run() == (message, entries)


@pytest.mark.skipif(not IS_WINDOWS, reason="Ctrl-C is a plain signal here, which test_survival.py sends")
def test_ctrl_c_from_the_console_passes_the_go_runtime(tmp_path):
    program = """
        import ctypes
        @ti.kernel
        def spin(limit: ti.i32) -> ti.i32:
            x = 0
            while x != limit:
                x = (x + 1) % 7
            return x
        spin(1)
        console = ctypes.WinDLL("kernel32")
        # A console of its own, since every process of a console gets the event.
        console.FreeConsole()
        assert console.AllocConsole() and console.SetConsoleCtrlHandler(None, False)
        threading.Timer(0.3, console.GenerateConsoleCtrlEvent, (signal.CTRL_C_EVENT, 0)).start()
        try:
            spin(-1)
        except KeyboardInterrupt:
            print("stopped at", spin(3))
    """
    assert "stopped at 3" in run_to_end(tmp_path, program)


def test_one_seed_gives_the_same_numbers_everywhere(runtime):
    runtime(random_seed=2026)

    @ti.kernel
    def draw(whole: ti.types.ndarray(), single: ti.types.ndarray(), double: ti.types.ndarray()):
        for i in whole:
            whole[i], single[i], double[i] = ti.random(ti.u64), ti.random(), ti.random(ti.f64)

    arrays = [np.zeros(5000, dtype) for dtype in (np.uint64, np.float32, np.float64)]
    draw(*arrays), draw(*arrays)
    assert [zlib.crc32(array) for array in arrays] == [3390935759, 58682195, 2012758098]


def things():
    vectors, wide = ti.Vector.field(2, ti.f32, shape=3), ti.ndarray(ti.i64, 2)
    vectors.from_numpy(np.arange(6, dtype=np.float32).reshape(3, 2))
    wide.from_numpy(np.array([-1, 2**40]))
    sparse = ti.field(ti.u32)
    ti.root.pointer(ti.i, 8).dense(ti.i, 2).place(sparse)
    sparse[5] = 2**32 - 1
    return [vectors, wide, sparse, ti.Matrix([[1, 2**31 - 1]])]


# base64.b85encode(zlib.compress(pickle.dumps(things(), 4), 9)), which gave these bytes on Linux and on Windows.
PICKLE = (
    "c-n<i&ubGw6yBdnYlEacRK-g{5B0K$2Js-Ykc+su_ydn2Om-)kA)DD{cBV9fm`kgHxn;cjKlumMH!}$hH0T^QZ{B|Iz3+S9W)c1R6MFUx^r?C%"
    "5X}i4PO4;BAc2ya=F^h0iB@fn8&PqrS332-0XCXaR%jKEDK6o+jY~YkOlb2iZV0NePJ=4|6k-ms3db*BXi4_d5R$EGJZ`YisRx&cp&0-?NME2*"
    ";zk=T$4t)Zc{0plXfl(fponuc*Qzt*IImbExXcC6QL#k=1y(r7%J%L1BmF~v(x<6!W|9XRDo_%PdwTiPy$zNBMrT>}?goy1q@K{DWxwMV<DGln"
    ";#@<D9Fs?;GkLt-_lZR=&HxC=-xi5gG~uW)Lb41lg+%50BCnyAgm#G}z9miCCb9pF9H@}K>e*Gn{>ahYsV04*0{Z$^19`ejLHA~TtPbDvtcoPt"
    "a0ncSPE#Y^;1g%%HW6t(>ykrqG}tO=jW}XCF{`f%=hs?IT~Q`52P>ha`5ZD8p-X^Rr{jixHSr$A_i`fHbZ9aFYN1@v3#{*o_2F{1?C%9@H;e@7"
    "ro{zj4b*%{J@V03eYU&#l5GHWiE<0@$pLw5h1_>ca$J_pKgPvd<92!AI}c><e;!08wxpf)X>hF(Nd`JY<hgm;tUBEK>&=kh^b&UX-UX{&JWU_N"
    "wCk^#!kF(H##eyC$zO#;Zj1"
)


def test_a_pickle_from_another_system_opens(fresh):
    opened = pickle.loads(zlib.decompress(base64.b85decode(PICKLE)))
    for got, made in zip(opened, things(), strict=True):
        assert type(got) is type(made) and got.to_numpy().dtype == made.to_numpy().dtype
        assert (got.to_numpy() == made.to_numpy()).all()


@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_a_float_out_of_range_converts_alike_everywhere(runtime, source):
    @ti.kernel
    def convert(values: np.ndarray, signed: np.ndarray, unsigned: np.ndarray):
        for i in values:
            signed[i], unsigned[i] = ti.i32(values[i]), ti.u32(values[i])

    values = np.tile(np.array([-2.5, 3e9, -3e9, 1e30, np.nan], source), 20)
    signed, unsigned = np.zeros(100, np.int32), np.zeros(100, np.uint32)
    convert(values, signed, unsigned)
    assert signed.tolist() == [-2, *[-(2**31)] * 4] * 20
    assert unsigned.tolist() == [2**32 - 2, 3_000_000_000, 2**31, 0, 2**31] * 20
