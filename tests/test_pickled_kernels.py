"""Kernels travel by name where they can be imported, and by value through cloudpickle where they cannot."""

import pickle
import subprocess
import sys

import pytest

import taichi_go as ti


@ti.kernel
def successor(n: ti.i32) -> ti.i32:
    return n + 1


@ti.data_oriented
class Scaler:
    def __init__(self, factor):
        self.factor = factor

    @ti.kernel
    def apply(self, n: ti.i32) -> ti.i32:
        return n * self.factor


def test_an_importable_kernel_comes_back_as_itself(fresh):
    assert pickle.loads(pickle.dumps(successor)) is successor
    assert pickle.loads(pickle.dumps(successor.grad)) is successor.grad
    assert pickle.loads(pickle.dumps(Scaler(3).apply))(5) == 15


SENDER = """
from __future__ import annotations
import sys, cloudpickle
import taichi_go as ti

@ti.func
def square(x):
    return x * x

def make(offset):
    @ti.kernel
    def shifted(x: ti.f64, scale: ti.i32 = 2) -> ti.f64:
        return square(x) * scale + offset
    return shifted

@ti.data_oriented
class Box:
    size = 4
    @ti.kernel
    def volume(self) -> int:
        return self.size ** 3

sys.stdout.buffer.write(cloudpickle.dumps((make(0.5), Box())))
"""


def test_cloudpickle_carries_a_kernel_to_where_its_source_is_not(fresh, tmp_path):
    pytest.importorskip("cloudpickle")
    script = tmp_path / "sender.py"
    script.write_text(SENDER)
    sent = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, check=True).stdout
    script.unlink()
    shifted, box = pickle.loads(sent)
    assert (shifted(3), box.volume()) == (18.5, 64)


VERSION = """
import sys, cloudpickle
import taichi_go as ti

@ti.func
def scaled(n):
    return n * {amount}

@ti.kernel
def step(n: ti.i32) -> ti.i32:
    return scaled(n) + {amount}

sys.stdout.buffer.write(cloudpickle.dumps(step))
"""

RELAY = """
import pickle, sys, cloudpickle
import taichi_go as ti

received = [pickle.loads(each) for each in pickle.load(sys.stdin.buffer)]

@ti.kernel
def step(n: ti.i32) -> ti.i32:
    return -n

forwarded = [pickle.loads(cloudpickle.dumps(kernel)) for kernel in received]
assert [kernel(2) for kernel in (*received, *forwarded, step)] == [3, 300, 3, 300, -2]
sys.stdout.buffer.write(cloudpickle.dumps([*forwarded, step]))
"""


def test_versions_from_one_file_name_keep_their_own_code_wherever_they_go(fresh, tmp_path):
    pytest.importorskip("cloudpickle")

    def run(text, given=b""):
        (tmp_path / "program.py").write_text(text)
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout

    versions = [run(VERSION.format(amount=amount)) for amount in (1, 100)]
    assert [kernel(2) for kernel in pickle.loads(run(RELAY, pickle.dumps(versions)))] == [3, 300, -2]


def test_a_module_that_is_sent_by_value_brings_its_source(fresh, tmp_path):
    pytest.importorskip("cloudpickle")
    (tmp_path / "steps.py").write_text(VERSION.format(amount=5).replace("sys.stdout", "# sys.stdout"))
    send = (
        "import sys, steps, cloudpickle as c; c.register_pickle_by_value(steps); c.dump(steps.step, sys.stdout.buffer)"
    )
    sent = subprocess.run([sys.executable, "-c", send], cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout
    (tmp_path / "steps.py").unlink()
    assert pickle.loads(sent)(2) == 15
