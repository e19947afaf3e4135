"""Kernels keep to the instruction set that they are held to, and fill its registers."""

import re

import numpy as np
import pytest

import taichi_go as ti

# For each set: the instruction that multiplies a full register, and what must not appear.
X86 = {"sse4.2": (r"\smulps\s+%xmm", r"\svmul|%ymm"), "avx2": (r"\svmulps\s.*%ymm", r"%zmm|%k\d")}
ARM = dict.fromkeys(["neon", "native"], (r"\sfmul(\.4s\s|\s+v\d+\.4s)", r"\sfmul\s+s\d"))
OWN, FOREIGN = (ARM, "avx2") if ti.cpu is ti.arm64 else (X86, "neon")


@ti.kernel
def cube(a: ti.types.ndarray(ti.f32, 1)):
    for i in a:
        a[i] = a[i] * a[i] * a[i]


@pytest.mark.parametrize("name", OWN)
def test_lanes_are_real_and_right(fresh, name):
    fresh(instruction_set=name)
    a = np.arange(101, dtype=np.float32)
    cube(a)
    assert (a == np.arange(101) ** 3).all()
    wanted, unwanted = OWN[name]
    compiled = cube.compile(a)
    assert re.search(wanted, compiled.asm) and not re.search(unwanted, compiled.asm)
    assert f"{8 if name == 'avx2' else 4} lanes" in compiled.explain()


def test_a_set_of_another_processor_or_of_none_is_refused(fresh):
    with pytest.raises(ValueError, match="instruction_set must be one of.*avx2"):
        fresh(instruction_set="mmx")
    fresh(instruction_set=FOREIGN)
    with pytest.raises(ValueError, match=f'no instruction set "{FOREIGN}"'):
        cube(np.ones(3, np.float32))
