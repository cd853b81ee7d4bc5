"""Checks each solver's default limits at its transition against twentyfold ones.

Usage: PYTHONPATH=tests python tests/benchmarks/default_limits.py [SOLVER ...]
It prints a Markdown table. A false failure is a trial that stalls under the default limits and
succeeds under the longer ones.
"""

import argparse
import tempfile
from pathlib import Path

from harness import BINARY
from support.cli import Cli
from support.default_limits import LimitCheck, list_iterative_solvers

COLUMNS = (
    "Solver",
    "N",
    "k",
    "Trials",
    "Successes",
    "Stalled",
    "False failures",
    "Undecided",
    "Timeouts",
    "Most iterations",
)


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def measure_cells(check, trial_count):
    """Returns the cells after N, or the error of a solver that does not take this problem."""
    try:
        comparison = check.compare_limits(trial_count)
    except AssertionError as error:
        return [str(error).strip().splitlines()[-1]]
    return [
        comparison.k,
        trial_count,
        comparison.success_count,
        comparison.stalled_count,
        comparison.false_failure_count,
        comparison.undecided_count,
        comparison.timeout_count,
        comparison.max_iteration_count,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solvers", nargs="*", help="default: all that have default limits")
    parser.add_argument("--sizes", nargs="+", type=int, default=[2**10, 2**16], help="values of N")
    parser.add_argument("--trials", type=int, default=20, help="trials at the transition")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one solve")
    arguments = parser.parse_args()
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    with tempfile.TemporaryDirectory() as directory:
        cli = Cli(Path(BINARY).resolve(), Path(directory))
        for solver in arguments.solvers or list_iterative_solvers(cli):
            for N in arguments.sizes:
                check = LimitCheck(cli, Path(directory) / "trial.h5", solver, N, arguments.timeout)
                print_row([solver, N, *measure_cells(check, arguments.trials)])


if __name__ == "__main__":
    main()
