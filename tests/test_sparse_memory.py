"""What sparse trees cost, how they run out, and that the threads of a loop leave them sound."""

import pytest
from systems import resident_bytes

import taichi_go as ti


@ti.kernel
def total(x: ti.template()) -> ti.i64:
    result = ti.i64(0)
    for cell in ti.grouped(x):
        result += x[cell]
    return result


def test_huge_layouts_cost_only_what_is_touched(fresh):
    grid, entries = ti.field(ti.i32), ti.field(ti.i32)
    ti.root.pointer(ti.ijk, 32).pointer(ti.ijk, 16).dense(ti.ijk, 8).place(grid)
    ti.root.dynamic(ti.i, 2**30).place(entries)

    @ti.kernel
    def touch(many: ti.i32):
        for n in range(many):
            grid[n * 41, 4095 - n, n * 7] += n
            entries.append(n)

    touch(0), total(grid), total(entries)
    before = resident_bytes()
    touch(100)
    assert total(grid) == total(entries) == 4950
    entries[2**30 - 1] = 7
    assert (grid[41, 4094, 7], entries[2**30 - 1], entries[2**29]) == (1, 7, 0)
    assert resident_bytes() - before < 32 << 20


def test_running_out_of_memory_raises_and_blocks_are_reused(runtime):
    runtime(sparse_memory_MB=1)
    x = ti.field(ti.i32)
    blocks = ti.root.pointer(ti.i, 4096)
    blocks.dense(ti.i, 1024).place(x)

    @ti.kernel
    def touch(begin: ti.i32, end: ti.i32):
        for block in range(begin, end):
            x[block * 1024 + begin % 1024] = 1

    touch(0, 100)
    with pytest.raises(MemoryError, match=r"(?s)x\[block \* 1024.*sparse_memory_MB"):
        touch(100, 4096)
    with pytest.raises(MemoryError, match="sparse_memory_MB"):
        for block in range(4096):
            x[block * 1024 + 1023] = 0
    assert 100 <= total(x) <= 256 and x.to_numpy()[: 100 * 1024 : 1024].all()
    for begin in range(0, 4000, 200):
        blocks.deactivate_all()
        touch(begin, begin + 200)
        assert total(x) == 200


@pytest.mark.parametrize("kind", ["pointer", "bitmasked"])
def test_threads_that_activate_the_same_cells_lose_nothing(fresh, kind):
    fresh(cpu_max_num_threads=4)
    hits, tickets, lists = ti.field(ti.i32), ti.field(ti.i32), ti.field(ti.i32)
    top = ti.root.pointer(ti.i, 64)
    blocks = getattr(top, kind)(ti.i, 16)
    blocks.dense(ti.i, 4).place(hits, tickets)
    top.dynamic(ti.j, 4096, chunk_size=8).place(lists)
    many = 64 * 1024

    @ti.kernel
    def rush() -> ti.i64:
        drawn = ti.i64(0)
        for n in range(many):
            hits[n * 67 % 4096] += 1
        for n in range(many):
            drawn += ti.atomic_add(tickets[n * 67 % 4096], 1)
            lists[n % 64].append(n)
        return drawn

    @ti.kernel
    def clear():
        for n in range(many):
            ti.deactivate(top, [n % 64])

    for _ in range(15):
        assert rush() == 4096 * sum(range(16))
        assert (hits.to_numpy() == 16).all() and total(lists) == sum(range(many))
        clear()
        assert total(tickets) == 0
