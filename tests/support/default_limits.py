"""Compares a solver's default limits with twentyfold ones, on paired trials at its transition."""

import math
from dataclasses import dataclass

import numpy as np

from support.registry import overrides, read_registry
from support.results import Result

LIMIT_FACTOR = 20
MAX_MOVE_COUNT = 3
_BASE_KEYS = {
    "experiment": "recovery",
    "operator.name": "hadamard",
    "operator.signs": "true",
    "signal.amplitude": "gaussian",
}
_LASSO = {"solver.lambda_ratio": 1e-4, "recovery.threshold": 0.01}
_PHASELESS = {
    "link.name": "magnitude",
    "operator.name": "gaussian",
    "operator.signs": None,
    "problem.m": 128,
}
_LATENT = {
    "link.name": "magnitude",
    "problem.m": 32,
    "signal.name": "generator",
    "signal.width": 50,
    "signal.amplitude": None,
}
# What a solver needs, beyond _BASE_KEYS with m = N / 2, to have a transition along k.
_SOLVER_KEYS = {
    "lasso": _LASSO,
    "ista": _LASSO,
    "fista": _LASSO,
    "admm": {"solver.program": "basis_pursuit"},
    "chambolle_pock": {"solver.program": "basis_pursuit"},
    "binary_iht": {"link.name": "sign", "recovery.threshold": 0.2},
    "sparta": _PHASELESS,
    "copram": _PHASELESS,
    "thresholded_wirtinger_flow": _PHASELESS | {"problem.m": 512},
    "sparse_phaselift": _PHASELESS | {"problem.m": 24, "recovery.threshold": 0.01},
    "latent_descent": _LATENT,
    "deep_phase_retrieval": _LATENT,
    "gauss_newton": _LATENT,
}
# They denoise, so they have no transition.
_DENOISERS = ("csdl", "patch_sdl")


def list_iterative_solvers(cli):
    """Returns the registered solvers that have default limits and a transition."""
    solvers = read_registry(cli)["solver"]
    return [
        name for name in solvers if "max_iterations" in solvers[name] and name not in _DENOISERS
    ]


@dataclass
class Comparison:
    """The trials of one solver at one size. All counts refer to the default limits."""

    k: int
    success_count: int
    stalled_count: int
    # Trials that stall without success, and succeed with twentyfold limits.
    false_failure_count: int
    # Trials without success that have this status.
    iteration_limit_count: int
    undecided_count: int
    timeout_count: int
    max_iteration_count: int


class LimitCheck:
    """Runs one solver at one size. `timeout` bounds each solve, in seconds."""

    def __init__(self, cli, output, solver, N, timeout=600):
        self._cli, self._output = cli, output
        self._keys = _BASE_KEYS | {"problem.N": N, "problem.m": N // 2, "solver.name": solver}
        self._keys |= {"solver.max_seconds": timeout} | _SOLVER_KEYS.get(solver, {})

    def run_trials(self, keys):
        """Returns the columns of /trials, for the solver's keys updated with `keys`."""
        keys = {key: value for key, value in (self._keys | keys).items() if value is not None}
        self._cli.run("", *overrides(keys), "--overwrite", output=self._output, timeout=None)
        return Result(self._output).trials

    def run_at_transition(self, trial_count):
        """Returns a k at which some trials succeed and some fail, and the columns of those trials.

        Single trials bisect along k down to the transition's width. From there, k moves by half a
        width at a time, at most MAX_MOVE_COUNT times, while all trials have the same outcome.
        """
        max_k = min(self._keys["problem.m"], self._keys["problem.N"])
        low, high = 0, max_k
        while high - low > max(2, math.sqrt(low)):
            k = (low + high) // 2
            success = self.run_trials({"problem.k": k, "trials": 1, "seed": k})["success"][0]
            low, high = (k, high) if success else (low, k)
        next_k = (low + high) // 2
        for _ in range(1 + MAX_MOVE_COUNT):
            k = min(max(next_k, 1), max_k)
            trials = self.run_trials({"problem.k": k, "trials": trial_count})
            rate = np.mean(trials["success"] == 1)
            next_k = k + (1 if rate == 1 else -1) * math.ceil(math.sqrt(k) / 2)
            if 0 < rate < 1 or not 1 <= next_k <= max_k:
                break
        return k, trials

    def compare_limits(self, trial_count):
        """Runs trials at the transition with the default limits, and again with longer ones.

        The second run has no stall rule, and LIMIT_FACTOR times the iterations of the median
        stalled trial. Only a stalled trial can be a false failure, so it needs one.
        """
        k, trials = self.run_at_transition(trial_count)
        failure_status = np.where(trials["success"] == 1, "", trials["status"])
        is_stalled = failure_status == "stalled"
        reference = trials
        if is_stalled.any():
            limit = int(LIMIT_FACTOR * np.median(trials["iterations"][is_stalled]))
            limits = {"solver.max_iterations": limit, "solver.max_stalled_iterations": limit}
            reference = self.run_trials({"problem.k": k, "trials": trial_count} | limits)
        final_status = np.where(is_stalled, reference["status"], failure_status)
        return Comparison(
            k=k,
            success_count=np.sum(trials["success"] == 1),
            stalled_count=np.sum(is_stalled),
            false_failure_count=np.sum(is_stalled & (reference["success"] == 1)),
            iteration_limit_count=np.sum(failure_status == "iteration_limit"),
            undecided_count=np.sum(failure_status == "undecided"),
            timeout_count=np.sum(final_status == "time_limit"),
            max_iteration_count=trials["iterations"].max(),
        )
