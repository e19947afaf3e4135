"""ti.func, ti.pyfunc and ti.real_func: arguments, results and methods."""

import functools

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")


def test_arguments_are_copies_unless_they_are_templates():
    @ti.func
    def spoil(copy, alias: ti.template(), whole: ti.i32, step=1):
        copy[0] += step
        alias[0] += step
        return whole

    @ti.kernel
    def run() -> tuple[int, int, float]:
        a, b = ti.Vector([1]), ti.Vector([1])
        whole = spoil(a, b, whole=2.75)
        return a[0], b[0], whole

    assert run() == (1, 2, 2.0)


def test_early_returns_meet_in_a_common_type():
    Hit = ti.types.struct(distance=float, normal=ti.math.vec2)

    @ti.func
    def trace(i):
        while True:
            if i % 3 == 0:
                return 0, Hit(0, 0), ti.Vector([1, 2])
            if i > 10:
                return i / 4, Hit(i, [1, i]), ti.Vector([0.5, i])
            i += 2

    @ti.kernel
    def run(out: ti.types.ndarray()):
        for i in out:
            scale, hit, v = trace(i)
            out[i] = scale + hit.distance + hit.normal.y + v.sum()

    def expected(i):
        return 3 if i % 3 == 0 else i / 4 + 3 * i + 0.5 if i > 10 else expected(i + 2)

    out = np.zeros(37, np.float32)
    run(out)
    assert out.tolist() == [expected(i) for i in range(37)]


def test_a_result_is_read_when_it_is_returned_but_can_still_be_assigned():
    counter = ti.field(ti.i32, shape=())

    @ti.func
    def advance():
        counter[None] += 1
        return counter[None]

    @ti.kernel
    def run() -> ti.math.ivec2:
        drawn = ti.Vector([advance(), advance()])
        ti.atomic_add(advance(), 10)
        return drawn

    assert run().to_list() == [1, 2]
    assert counter[None] == 13


def test_real_functions_recurse_and_take_references():
    @ti.real_func
    def divide(a: int, b: int, steps: ti.ref(int)) -> tuple[int, ti.math.ivec2]:
        if a < b:
            return 0, ti.math.ivec2(a, b)
        steps += 1
        quotient, rest = divide(a - b, b, steps)
        return quotient + 1, rest

    @ti.kernel
    def run(out: ti.types.ndarray()):
        for i in range(30):
            steps = 0
            out[i, 0], rest = divide(i, 7, steps)
            out[i, 1], out[i, 2] = rest.x, steps

    out = np.zeros((30, 3), np.int32)
    run(out)
    assert out.tolist() == [[i // 7, i % 7, i // 7] for i in range(30)]


def test_a_real_function_that_ends_without_its_result_raises():
    @ti.real_func
    def positive(n: int) -> int:
        if n > 0:
            return n

    @ti.kernel
    def run(n: int) -> int:
        return positive(n)

    assert run(3) == 3
    with pytest.raises(ti.TaichiRuntimeError, match="positive"):
        run(0)


def test_methods_follow_pythons_rules():
    @ti.data_oriented
    class Base:
        def __init__(self):
            self.__scale = 3

        @ti.func
        def weight(self, x):
            return x * self.__scale

        @staticmethod
        @ti.func
        def twice(x):
            x *= 2
            return x

        @property
        @ti.func
        def one(self):
            return self.twice(0.5)

    class Derived(Base):
        @ti.func
        def weight(self, x):
            return super().weight(x) + self.one

        @ti.kernel
        def run(self, x: float) -> float:
            return self.weight(self.twice(x))

    assert Derived().run(5) == 31


def test_a_decorator_on_top_of_a_function_is_not_skipped():
    def negated(function):
        return functools.wraps(function)(lambda x: -function(x))

    @negated
    @ti.func
    def successor(x):
        return x + 1

    @ti.kernel
    def run(x: int) -> int:
        return successor(x)

    assert run(4) == -5
    with pytest.raises(ti.TaichiSyntaxError, match="pyfunc"):
        successor(4)


def test_return_from_inside_loops_and_branches():
    out = ti.field(ti.i32, shape=2000)

    @ti.func
    def least_factor(n):
        if n < 2:
            return 0
        for d in range(2, n):
            if n % d == 0:
                return d
        return n

    @ti.kernel
    def factor(skip: ti.i32) -> ti.i32:
        if skip:
            return -1
        for i in out:
            out[i] = least_factor(i)
        return 1

    assert factor(1) == -1
    assert not out.to_numpy().any()
    assert factor(0) == 1
    assert out.to_numpy().tolist() == [next((d for d in range(2, n + 1) if n % d == 0), 0) for n in range(2000)]


def test_default_arguments():
    @ti.kernel
    def grow(size: ti.f32, rate: ti.f32 = 1.5) -> ti.f32:
        return size * rate

    assert (grow(2), grow(2, rate=4)) == (3.0, 8.0)
