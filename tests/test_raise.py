"""`raise` in a kernel."""

import numpy as np
import pytest
from like_python import kernel_of

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


class OverdrawnError(Exception):
    def __init__(self, account, amount, *, reason):
        super().__init__(account, amount, reason)


def test_raise_reaches_python_with_its_class_and_values():
    @ti.kernel
    def check(a: ti.types.ndarray()):
        for i in a:
            if a[i] < 0:
                raise ValueError(f"entry {i} is negative")

    a = np.ones(10_000)
    check(a)
    a[7001] = -1
    with pytest.raises(ValueError, match="entry 7001 is negative"):
        check(a)


def test_an_exception_gets_its_arguments_as_python_values_and_its_line_as_a_note():
    @ti.func
    def checked(account, amount):
        if amount >= 0:
            return amount
        raise OverdrawnError(account, amount, reason=f"{amount} or {amount:.2f} is low: {amount < 0}") from None

    @ti.kernel
    def withdraw(amount: float) -> float:
        return checked(7, amount)

    assert withdraw(2.5) == 2.5
    with pytest.raises(OverdrawnError) as caught:
        withdraw(-0.1)
    assert caught.value.args == (7, -0.1, "-0.1 or -0.10 is low: True")
    assert "raise OverdrawnError" in caught.value.__notes__[0] and "checked(7, amount)" in caught.value.__notes__[0]


@pytest.mark.parametrize("raised", ["KeyError", "KeyError()", "KeyError('%d' % n, None)", "ready"])
def test_what_comes_before_stays_and_nothing_after_runs(raised, tmp_path):
    statements = (
        f"ti.loop_config(serialize=True)|for i in a:|    if i == n:|        raise {raised}|    a[i] = 1|a[-1] = 1"
    )
    kernel, a = kernel_of(statements, tmp_path, ready=KeyError("ready")), np.zeros(40)
    with pytest.raises(KeyError):
        kernel(a, 21)
    assert a.tolist() == [1] * 21 + [0] * 19


def test_an_error_in_making_the_exception_is_raised_in_its_place(tmp_path):
    with pytest.raises(TypeError, match="amount"):
        kernel_of("raise OverdrawnError(n)", tmp_path, OverdrawnError=OverdrawnError)(np.zeros(1), 0)


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("raise", "takes a new one"),
        ("raise KeyError from KeyError", "takes a new one"),
        ("raise dict()", "exception class"),
        ("raise 'low'", "Only an exception"),
        ("raise KeyError(a)", "Print its elements"),
        ("raise KeyError(ti.Vector([n] * 64))", "63"),
    ],
)
def test_what_cannot_be_raised_is_explained(statement, advice, tmp_path):
    with pytest.raises(ti.TaichiCompilationError, match=f"(?s)written.py.*{advice}"):
        kernel_of(f"pass|{statement}", tmp_path)(np.zeros(1), 0)


def test_a_kernel_that_is_only_a_stub_is_refused_as_in_taichi():
    @ti.kernel
    def stub():
        raise NotImplementedError

    @ti.kernel
    def explained():
        raise NotImplementedError("use a subclass")

    with pytest.raises(ti.TaichiSyntaxError, match="nothing but raise"):
        stub()
    with pytest.raises(NotImplementedError, match="use a subclass"):
        explained()
