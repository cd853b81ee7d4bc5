"""Sets the forecasts of `plan` beside the runs that they are for."""

import re
from pathlib import Path

import h5py
from harness import command, duration, record

INPUTS = Path(__file__).resolve().parents[2] / "inputs"
FIT = ["--experiment=transition", "--signal.amplitude=gaussian", "--problem.delta=0.5"]
STUDIES = {
    "solver_transitions.ini": [INPUTS / "solver_transitions.ini"],
    "predicted_measurements.ini": [INPUTS / "predicted_measurements.ini"],
    "l1_gaussian.ini": [INPUTS / "l1_gaussian.ini"],
    "omp, N=600, to 1%": [
        *FIT,
        "--problem.N=600",
        "--solver.name=omp",
        "--trials=1e5",
        "--transition.precision=0.01",
    ],
    "vamp, Hadamard, N=2^14": [
        *FIT,
        "--problem.N=2^14",
        "--operator.name=hadamard",
        "--solver.name=vamp",
    ],
    "lasso along noise.sigma, N=1000": [
        *FIT,
        "--problem.N=1000",
        "--problem.k=50",
        "--noise.name=gaussian",
        "--solver.name=lasso",
        "--transition.along=noise.sigma",
        "--transition.threshold=0.1",
        "--trials=2000",
    ],
}


def forecasts(directory):
    output = directory / "study.h5"
    (directory / "empty.ini").touch()
    for name, overrides in STUDIES.items():
        has_input = isinstance(overrides[0], Path)
        arguments = overrides if has_input else [directory / "empty.ini", *overrides]
        forecast = command("plan", *arguments)
        expected_seconds = 3600 * float(re.search(r"Core-hours +(?:over )?(\S+)", forecast)[1])
        expected_count = re.search(r"Trials +(?:about )?(\d+)", forecast)[1]
        command("run", *arguments, f"--output={output}", "--overwrite", ranks=2)
        with h5py.File(output) as result:
            seconds = result["trials/seconds"][:]
        note = (
            f"forecast {duration(expected_seconds)}, ratio {expected_seconds / seconds.sum():.2f}; "
            f"{len(seconds)} trials, forecast {expected_count}"
        )
        record(name, seconds.sum(), note)
