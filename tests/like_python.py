"""Python as the oracle for a kernel that is plain Python and NumPy."""

import copy

import numpy as np

import taichi_go as ti


def agrees_with_python(function, *arguments):
    """Run `function` as a kernel and as it is, on copies of the arguments. Returns the kernel."""
    kernel, ours, pythons = ti.kernel(function), copy.deepcopy(arguments), copy.deepcopy(arguments)
    for given, wanted in zip((kernel(*ours), *ours), (function(*pythons), *pythons), strict=True):
        if isinstance(wanted, np.ndarray) and wanted.dtype.names:
            assert (given == wanted).all()
        elif wanted is not None:
            np.testing.assert_allclose(given, wanted, rtol=1e-12)
    return kernel


def kernel_of(statements, folder, **names):
    """A kernel of `a`, an array, and `n`, an integer. Its statements are separated by "|"."""
    script = folder / "written.py"
    body = "".join(f"    {line}\n" for line in statements.split("|"))
    script.write_text(f"@ti.kernel\ndef run(a: np.ndarray, n: int):\n{body}")
    names |= {"ti": ti, "np": np}
    exec(compile(script.read_text(), script, "exec"), names)
    return names["run"]
