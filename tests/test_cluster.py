"""The examples that run on Dask and on MPI, with local processes."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from systems import IS_WINE

EXAMPLES = Path(__file__).parents[1] / "examples" / "cluster"


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("equals that of one process.\n")
    return done.stdout


@pytest.mark.skipif(importlib.util.find_spec("distributed") is None, reason="needs Dask")
@pytest.mark.skipif(IS_WINE, reason="Dask's scheduler does not start under Wine")
def test_a_kernel_maps_over_a_dask_array():
    assert "156159 takes the most steps: 382." in output_of(sys.executable, EXAMPLES / "dask_blocks.py")


@pytest.mark.skipif(not (importlib.util.find_spec("mpi4py") and shutil.which("mpiexec.openmpi")), reason="needs MPI")
def test_heat_crosses_mpi_ranks():
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    shared_memory_only = "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo".split()
    launcher = ["mpiexec.openmpi", *as_root, *shared_memory_only, "--oversubscribe", "-n", "3"]
    output = output_of(*launcher, sys.executable, EXAMPLES / "mpi_heat.py")
    # A Gaussian's peak falls as 900 / (900 + 4 * 0.2 * steps).
    assert "on 3 ranks, the hottest cell is at 0.849" in output
