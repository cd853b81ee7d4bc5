"""The forecasts of `plan`, against the runs that they are for."""

import math
import re

import pytest
from support.studies import RECOVERY, TRANSITION

UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def get_bytes(forecast, line):
    number, unit = re.search(rf"{line} +(\S+) (\w+)", forecast).groups()
    return float(number) * UNITS[unit]


@pytest.mark.parametrize("precision", [0.05, 0.015])
def test_the_trials_of_a_fitted_study_are_forecast(cli, study, ini, precision):
    arguments = ["--problem.N=200", "--problem.m=100", "--solver.name=omp", "--trials=1e6"]
    arguments += ["--signal.amplitude=gaussian", f"--transition.precision={precision}"]
    forecast = cli("plan", ini(TRANSITION), *arguments).stdout
    expected = int(re.search(r"about (\d+), at most 1000000", forecast)[1])
    assert 0.5 < expected / len(study(TRANSITION, *arguments)) < 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["--problem.shape=64x64", "--problem.m=900", "--operator.name=dct", "--recovery.images=6"],
        ["--solver.name=ista", "--solver.lambda_ratio=1e-3", "--recovery.trace=true"],
    ],
    ids=["images", "traces"],
)
def test_the_output_size_counts_kept_arrays(cli, study, ini, arguments):
    forecast = cli("plan", ini(RECOVERY), *arguments).stdout
    size = study(RECOVERY, *arguments).path.stat().st_size
    assert size > 250_000
    assert get_bytes(forecast, "Output") == pytest.approx(size, rel=0.2)


@pytest.mark.parametrize("gibibytes", [0.1, 0.3, 1])
def test_the_job_asks_for_no_more_memory_than_was_declared(cli, ini, gibibytes):
    arguments = [
        "--problem.N=2^23",
        "--problem.m=2^22",
        "--operator.name=dct",
        "--solver.name=vamp",
    ]
    forecast = cli("plan", ini(RECOVERY), *arguments, f"--memory_per_rank={gibibytes}").stdout
    assert int(re.search(r"--mem-per-cpu=(\d+)M", forecast)[1]) <= 1024 * gibibytes


@pytest.mark.parametrize("trial_count", ["10", "1e10"])
def test_the_allocations_cover_the_core_hours(cli, ini, trial_count):
    arguments = ["--problem.N=1000", "--problem.m=500", f"--trials={trial_count}"]
    forecast = cli("plan", ini(TRANSITION), *arguments).stdout
    core_hours = float(re.search(r"Core-hours +(\S+)", forecast)[1])
    ranks, hours, minutes = map(
        int, re.search(r"--ntasks=(\d+) --time=(\d+):(\d+)", forecast).groups()
    )
    allocation_count = int(re.search(r"Allocations +(\d+) of", forecast)[1])
    assert (allocation_count > 1) == (trial_count == "1e10")
    expected = math.ceil(core_hours / ranks / (hours + minutes / 60))
    assert allocation_count == pytest.approx(expected, rel=0.01, abs=1)
