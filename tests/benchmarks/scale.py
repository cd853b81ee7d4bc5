"""The largest runs, on two ranks. They have no peer; memory is the sum of both ranks' peaks."""

import numpy as np
from harness import Study, record

SHARED = {"ranks": 2, "ranks_per_trial": 2, "trials": 1, "problem__delta": 0.5}


def growth(folder):
    for power in range(18, 27, 2):
        study = Study(
            folder,
            experiment="transition",
            operator__name="dct",
            problem__N=2**power,
            transition__resolution="m/10",
            **SHARED,
        )
        seconds, calls = study.trials["seconds"][0], study.trials["operator_calls"][0]
        low, high = (study.trials[end][0] / 2 ** (power - 1) for end in ("recovered_k", "failed_k"))
        record(
            f"Verdicts at ρ={low:.3f} and {high:.3f}, DCT, N=2^{power}",
            seconds,
            f"{calls} calls, {1e9 * seconds / calls / 2**power / power:.3f} ns a call per "
            f"N log₂N, {sum(study.peak_bytes) / 2**30:.2f} GiB",
        )


def implicit_gaussian(folder):
    study = Study(
        folder,
        experiment="recovery",
        operator__name="gaussian_implicit",
        operator__max_products=121,
        problem__N=2**22,
        problem__rho=0.25,
        solver__name="amp",
        solver__max_iterations=60,
        **SHARED,
    )
    error, predicted = study.trials["error"][0], study.points["error_theory"][0]
    note = (
        f"error {error:.2e}, state evolution {predicted:.2e}, "
        f"{np.sum(study.peak_bytes) / 2**30:.1f} GiB"
    )
    record("60 iterations of AMP, true Gaussian, N=2^22", study.trials["seconds"][0], note)
