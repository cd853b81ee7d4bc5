"""The analysis of ten million trials, in files that repeat the rows of a real, smaller result."""

import subprocess
import sys

import h5py
import numpy as np
from harness import Study, duration, record

from phaseline.checksum import update_checksum

TRIALS = 10**7
COUNTS = ("trials", "trials_planned", "successes", "iteration_limit", "stalled", "undecided")
STUDIES = {
    "certified thresholds": {
        "experiment": "transition",
        "problem__N": "30,60",
        "problem__delta": "linspace(0.04, 0.96, 25)",
    },
    "recoveries": {
        "experiment": "recovery",
        "problem__N": 40,
        "problem__m": "linspace(12, 39, 10)",
        "problem__k": "linspace(1, 10, 10)",
        "solver__name": "omp",
    },
}


def tile(path, each):
    """Repeats each point's `each` trials. The estimates stay those of the small study."""
    with h5py.File(path, "r+") as file:
        points, trials = file["points"], file["trials"]
        count = len(points["trials"])
        copies = TRIALS // (count * each)
        for name in list(trials):
            column = trials.pop(name)
            values = np.tile(column[:].reshape(count, each), copies)
            if name == "trial":
                values[:] = np.arange(each * copies)
            trials.create_dataset(name, data=values.ravel(), dtype=column.dtype)
        for name in set(COUNTS) & set(points):
            points[name][:] *= copies
        assert len(trials["point"]) == TRIALS
    update_checksum(path)


def measure(work, folder, *words):
    usage = folder / "usage.txt"
    wrapper = ["time", f"--output={usage}", "--format=%e %U %S %M"]
    command = [*wrapper, sys.executable, "-m", "phaseline", *words]
    subprocess.run(command, check=True, capture_output=True)
    wall, user, system, peak = map(float, usage.read_text().split())
    record(work, wall, f"{duration(user + system)} of CPU, {peak / 2**10:.0f} MiB")


def large_report(folder):
    for name, keys in STUDIES.items():
        path = Study(folder, trials=50, **keys).path
        tile(path, 50)
        measure(f"Report on ten million {name}, tiled", folder, "report", path)
        measure(f"Comparison of two such results, all {name} paired", folder, "compare", path, path)
