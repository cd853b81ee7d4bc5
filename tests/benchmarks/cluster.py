"""The real scheduling policy at 4,096 ranks, simulated with costs that are measured here."""

import subprocess

import numpy as np
from harness import BUILD, Study, kernel_seconds, record

RANKS = 4096
# The coordinator sleeps 2 ms between polls, and a waiting worker up to 1 ms.
LATENCY = 3e-3
SWEEPS = {
    "Certified thresholds, N=100 to 2000": {
        "experiment": "transition",
        "problem__N": "100, 500, 2000",
        "problem__delta": "0.2, 0.5, 0.8",
    },
    "Basis pursuit across its transition, N=1000": {
        "experiment": "recovery",
        "problem__N": 1000,
        "problem__m": 500,
        "problem__k": "50, 150, 200, 300",
    },
    "OMP, N=4000": {
        "experiment": "recovery",
        "problem__N": 4000,
        "problem__m": 1000,
        "problem__k": "50, 100",
        "solver__name": "omp",
    },
}


def simulate(overheads, loads):
    """Returns the efficiency and the seconds."""
    text = "".join(" ".join(map(str, line)) + "\n" for line in [(RANKS, *overheads), *loads])
    output = subprocess.check_output([BUILD / "tests" / "simulate_sweep"], input=text, text=True)
    return tuple(map(float, output.split()))


def simulated_cluster(folder):
    request = kernel_seconds("request/1")
    each_record = (kernel_seconds("request/10001") - request) / 10_000
    each_row = kernel_seconds("store_rows/4000000") / 4e6
    record("A request", request, f"a record {each_record:.2g} s; a row {each_row:.2g} s")
    for name, keys in SWEEPS.items():
        times = Study(folder, trials=10, **keys).trials["seconds"].reshape(-1, 10)
        for minutes in (2, 10):
            trials = round(60 * minutes * RANKS / times.mean(axis=1).sum())
            # The cost model is given an error of a factor of two, either way.
            costs = 1e9 * times.mean(axis=1) * np.resize([0.5, 2], len(times))
            loads = [(cost, trials, *own) for cost, own in zip(costs, times, strict=True)]
            scheduling = simulate((LATENCY, request, each_record, 0), loads)[0]
            whole, seconds = simulate((LATENCY, request, each_record, each_row), loads)
            note = f"simulated; {trials * len(times):.2g} trials; efficiency {scheduling:.1%}"
            record(f"{name}, {RANKS} ranks", seconds, f"{note}, and {whole:.1%} with storage")
