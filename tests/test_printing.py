"""print and assert in kernels: how values and formats are shown."""

import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def test_values_are_shown_by_kind(capsys):
    label = "mass"

    @ti.kernel
    def show(n: int, x: float):
        print(n, x, n > 0, 1.5, label, None, sep="|")
        print(ti.Matrix([[n, 2], [3, 4]]), (n, [n]), ti.Struct(a=n), 2**40, end="!\n")

    show(1, 0.5)
    assert capsys.readouterr().out.splitlines() == [
        "1|0.500000|1|1.500000|mass|None",
        "[[1, 2], [3, 4]] [1, [1]] {'a': 1} 1099511627776!",
    ]


def test_the_three_ways_to_format(capsys):
    label, digits = "mass", 2

    @ti.kernel
    def show(n: int, x: float):
        print(f"{label!r:>7} {n=} {x:.{digits}f} {ti.Vector([n, 10]):03d} {1.25} {n:<3}|")
        print("{1} {0:.1e} {name} {{}}".format(x, n, name=label))  # noqa: UP032
        print("%5.1f%% %d %s " % (x, x + 2, label) + f"{n}")  # noqa: UP031

    show(7, 0.5)
    assert capsys.readouterr().out.splitlines() == [
        " 'mass' n=7 0.50 [007, 010] 1.25 7  |",
        "7 5.0e-01 mass {}",
        "  0.5% 2 mass 7",
    ]


def test_an_assertion_is_always_evaluated_but_its_message_only_on_failure(fresh):
    calls = ti.ndarray(ti.i32, shape=2)

    @ti.kernel
    def check(calls: ti.types.ndarray(), limit: int):
        assert ti.atomic_add(calls[0], 1) < limit, f"failure {ti.atomic_add(calls[1], 1)}"

    check(calls, 0)
    fresh(debug=True)
    check(calls, 5)
    with pytest.raises(ti.TaichiAssertionError, match="failure 0"):
        check(calls, 0)
    assert calls.to_numpy().tolist() == [3, 1]
