"""Mistakes in kernels: their classes, their places and their advice."""

import re
import runpy

import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")

MISTAKES = [
    ("x[n, n] = 1", ti.TaichiIndexError, "x[n, n]", "1 axis"),
    ("x[n / 2] = 1", ti.TaichiTypeError, "x[n / 2]", "integer"),
    ("x[2**40] = 1", ti.TaichiTypeError, "x[2**40]", "fit"),
    ("x[1:] = 1", ti.TaichiSyntaxError, "x[1:]", "sliced"),
    ("a = x + n", ti.TaichiTypeError, "x + n", "Index the field"),
    ("a = ti.sqtr(n)", ti.TaichiCompilationError, "ti.sqtr", "sqrt"),
    ("a = 1 + 1 // 0", ti.TaichiCompilationError, "1 // 0", "ZeroDivisionError"),
    ("a = table[n:]", ti.TaichiTypeError, "table[n:]", "one integer"),
    ("a = table[5]", ti.TaichiCompilationError, "table[5]", "IndexError"),
    ("table[0] = n", ti.TaichiSyntaxError, "table[0] = n", "field"),
    ("a = looped", ti.TaichiCompilationError, "a = looped", "hold one another"),
    ("a = x.to_numpy()", ti.TaichiCompilationError, "x.to_numpy()", "Python scope"),
    ("a = ti.Struct(mass=n).mas", ti.TaichiSyntaxError, "ti.Struct(mass=n).mas", '"mass"'),
    ("a = ti.math.vec3(n, n)", ti.TaichiSyntaxError, "ti.math.vec3(n, n)", "3 values"),
    ("a = ti.Vector([n, n])[:-1]", ti.TaichiSyntaxError, "ti.Vector([n, n])[:-1]", "negative"),
    ("a = 1 if ti.Vector([n]) else 2", ti.TaichiSyntaxError, "1 if ti.Vector([n]) else 2", "ti.select"),
    ("a = ti.random(typ=int)", ti.TaichiSyntaxError, "ti.random(typ=int)", "no parameter"),
    ("a = 2j", ti.TaichiSyntaxError, "2j", "complex"),
    ("for a in table: pass", ti.TaichiTypeError, "for a in table", "ti.static"),
    ("for a, b in x: pass", ti.TaichiSyntaxError, "for a, b in x", "2 indices"),
    ("for a in ti.static(endless): pass", ti.TaichiCompilationError, "for a in ti.static(endless)", "too many"),
    ("if x: pass", ti.TaichiTypeError, "if x", "a field"),
    ("ti.static_assert(x.shape == (), 'no axes, please')", ti.TaichiCompilationError, "ti.static_", "no axes, please"),
]


@pytest.mark.parametrize(("statement", "kind", "fault", "advice"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_a_mistake_is_marked_and_explained(statement, kind, fault, advice, tmp_path):
    script = tmp_path / "mistake.py"
    script.write_text(f"@ti.kernel\ndef run(n: int):\n    {statement}\n")
    looped = []
    looped.append(looped)
    names = {"ti": ti, "x": ti.field(ti.i32, 4), "table": [1, 2], "looped": looped, "endless": iter(int, 1)}
    with pytest.raises(ti.TaichiCompilationError) as caught:
        runpy.run_path(str(script), names)["run"](1)
    _, header, line, carets, *explanation = str(caught.value).splitlines()
    assert type(caught.value) is kind
    assert header == f'File "{script}", line 3, in run:'
    assert "".join(c for c, mark in zip(line, carets) if mark == "^").startswith(fault)
    assert advice in "\n".join(explanation)


def test_a_mistake_after_an_endless_loop_is_found():
    @ti.kernel
    def spin():
        while True:
            inside = 0
        print(inside)

    with pytest.raises(ti.TaichiNameError):
        spin.compile()


def test_an_exception_from_python_shows_its_own_frames_and_is_chained_on_request(fresh):
    def broken():
        return {}["key"]

    @ti.kernel
    def run():
        broken()

    for chained in (False, True):
        fresh(print_full_traceback=chained)
        with pytest.raises(ti.TaichiCompilationError, match=r"(?s)in run.*in broken.*KeyError") as caught:
            run()
        assert isinstance(caught.value.__cause__, KeyError) == chained


def test_runaway_inlining_gives_a_short_message():
    @ti.func
    def down(n):
        return down(n - 1) if n > 0 else 0

    @ti.kernel
    def run(n: int) -> int:
        return down(n)

    with pytest.raises(ti.TaichiCompilationError, match="real_func") as caught:
        run(3)
    assert len(str(caught.value).splitlines()) < 60


def test_float_for_an_int_parameter_names_the_parameter_and_both_types():
    @ti.kernel
    def repeat(weight: ti.f32, times: ti.i32):
        pass

    with pytest.raises(ti.TaichiRuntimeTypeError) as caught:
        repeat(1, 2.5)
    assert all(word in str(caught.value) for word in ("times", "i32", "float"))
    with pytest.raises(ti.TaichiSyntaxError):
        repeat(1)


def test_variadic_parameters_are_refused_at_decoration():
    def rest(*values: ti.i32):
        pass

    def options(**values: ti.i32):
        pass

    def named(*, value: ti.i32):
        pass

    for function in (rest, options, named):
        with pytest.raises(ti.TaichiSyntaxError):
            ti.kernel(function)


def test_nested_def_and_unsupported_statements_are_syntax_errors():
    @ti.kernel
    def nested():
        def inner():
            pass

    @ti.kernel
    def importing():
        import math  # noqa: F401

    for kernel in (nested, importing):
        with pytest.raises(ti.TaichiSyntaxError):
            kernel()


def test_a_variable_ends_with_its_block():
    @ti.kernel
    def leak(flag: ti.i32) -> ti.i32:
        if flag:
            inside = 1
        return inside

    with pytest.raises(ti.TaichiNameError, match="inside"):
        leak(1)


def test_an_error_shows_each_call_site_with_carets_under_the_fault():
    @ti.func
    def area(radius):
        return 3.14 * raduis * radius  # noqa: F821

    @ti.kernel
    def total() -> ti.f32:
        return 1 + area(2.0)

    with pytest.raises(ti.TaichiNameError) as caught:
        total()
    lines = str(caught.value).splitlines()
    headers = [i for i, line in enumerate(lines) if re.fullmatch(r'File ".+", line \d+, in \w+:', line)]
    assert [lines[i].split()[-1] for i in headers] == ["total:", "area:"]
    marked = ["".join(c for c, m in zip(lines[i + 1], lines[i + 2]) if m == "^") for i in headers]
    assert marked == ["area(2.0)", "raduis"]
    assert "radius" in "\n".join(lines[headers[-1] + 3 :])


def test_assigning_to_scalar_kernel_argument_is_rejected():
    with pytest.raises(ti.TaichiSyntaxError):

        @ti.kernel
        def at_least_ten(limit: ti.i32) -> ti.i32:
            if limit < 10:
                limit = 10
            return limit

        at_least_ten(2)
