"""Shows how compile time grows with long chains of flags, early exits and branches, by CPU time."""

import argparse
import runpy
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import taichi_go as ti


class Chain(NamedTuple):
    """The body of a function of `v` that may write to `x[i]`."""

    start: str
    link: Callable[[int], str]
    end: str


CHAINS = {
    "flags": Chain("alive = v > 0", lambda k: f"near = alive and v != {3 * k}\nalive = alive and near", "return alive"),
    "returns": Chain("", lambda k: f"if v == {k}:\n    return v * {k + 2}", "return -1"),
    "branches": Chain("", lambda k: f"if v % 7 == {k % 7}:\n    v = v // 2 + {k}\nelse:\n    v -= 3", "return v"),
    "stores": Chain("", lambda k: f"if x[i] > {k}:\n    x[i] -= {k % 5}", "return x[i]"),
    "elifs": Chain("if v < 0:\n    x[i] = 0", lambda k: f"elif v == {k}:\n    x[i] = v * {k}", "return x[i]"),
}

PROGRAM = """
import taichi_go as ti

@ti.pyfunc
def chain(x: ti.template(), i, v):
    {body}

@ti.kernel
def apply(x: ti.template()):
    for i in x:
        x[i] = chain(x, i, x[i])
"""


def first_call(chain: Chain, links: int) -> float:
    """Returns the seconds of a kernel's first call, whose results it checks against those of Python."""
    body = "\n".join([chain.start, *map(chain.link, range(links)), chain.end])
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "chain.py")
        script.write_text(PROGRAM.format(body=body.replace("\n", "\n    ")))
        names, values = runpy.run_path(str(script)), list(range(-3, links + 3, 1 + links // 100))
        x = ti.field(ti.i32, shape=len(values))
        x.from_numpy(np.array(values, np.int32))
        began = time.process_time()
        names["apply"](x)
        seconds = time.process_time() - began
    np.testing.assert_array_equal(x.to_numpy(), [names["chain"](values, i, v) for i, v in enumerate(list(values))])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chains", description=__doc__)
    parser.add_argument("--links", type=int, default=100, help="of the short chains; the long ones have ten times more")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    ti.init(offline_cache=False, cpu_max_num_threads=1)
    first_call(CHAINS["flags"], 1)  # loads the compiler
    for name, chain in CHAINS.items():
        # The lengths differ a little, or later rounds would find their machine code loaded.
        sizes = [(options.links + k, 10 * (options.links + k)) for k in range(options.rounds)]
        rounds = [[first_call(chain, links) for links in pair] for pair in sizes]
        short, long = (1000 * statistics.median(seconds) for seconds in zip(*rounds, strict=True))
        print(f"{name}: {short:.0f} ms and {long:.0f} ms, {statistics.median(b / a for a, b in rounds):.1f}x")


if __name__ == "__main__":
    main()
