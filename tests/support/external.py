"""A small external solver that tests can watch and break."""

import shlex
import sys

# Least squares on the k columns that correlate most. It logs each start and each trial beside
# itself, and `{fault}` is a statement that can use `call`, which counts from 1, and `x`.
_SCRIPT = """\
import os, signal, sys, time
from pathlib import Path
import numpy as np
import phaseline

os.chdir(Path(__file__).parent)
with open("starts.log", "a") as log:
    print(os.getpid(), *sys.argv[1:], sep="\\n", file=log)

@phaseline.solver
def solve(A, y, k):
    with open("calls.log", "a") as log:
        log.write(".")
        call = log.tell()
    support = np.argsort(-np.abs(A.T @ y))[:k]
    x = np.zeros(A.shape[1])
    x[support] = np.linalg.lstsq(A[:, support], y, rcond=None)[0]
    {fault}
    return x
"""


def solver_script(fault="pass"):
    return _SCRIPT.format(fault=fault)


def external(script, *arguments):
    """The overrides that choose a Python script as the solver."""
    command = " ".join([shlex.quote(sys.executable), shlex.quote(str(script)), *arguments])
    return ["--solver.name=external", f"--solver.command={command}"]


def starts(folder):
    """The process number of each child that has started, each followed by its arguments."""
    return (folder / "starts.log").read_text().splitlines()


def calls(folder):
    path = folder / "calls.log"
    return path.stat().st_size if path.exists() else 0
