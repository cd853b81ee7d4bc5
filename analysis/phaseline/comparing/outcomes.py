"""One quantity's value in each trial, ready to be paired by trial number."""

from collections.abc import Callable

import numpy as np

from phaseline.arrays import Floats
from phaseline.differences import Estimate, Ranges, paired_mean, paired_median, paired_rate
from phaseline.result import UNDECIDED, Result

STATISTICS: dict[str, Callable[[Ranges, Ranges], Estimate]] = {
    "rate": paired_rate,
    "median": paired_median,
    "mean": paired_mean,
}
_IRREGULAR = {
    "success_rate": ("success", "rate"),
    "midpoint": ("recovered_k", "median"),
    "gaussian_width": ("gaussian_width", "mean"),
    "statistical_dimension": ("statistical_dimension", "mean"),
}


def source(quantity: str) -> tuple[str, str]:
    """The column of /trials behind an estimate, and the statistic that is taken of it."""
    name, _, statistic = quantity.rpartition("_")
    return _IRREGULAR.get(quantity, (name, statistic))


def can_pair(result: Result, quantity: str) -> bool:
    """Whether each trial has a value of its own for this estimate."""
    name, statistic = source(quantity)
    return statistic in STATISTICS and name in result.trial_columns


class Outcomes:
    """The least and the greatest value that each trial can have."""

    def __init__(self, result: Result, quantity: str) -> None:
        name, _ = source(quantity)
        last = "failed_k" if name == "recovered_k" else name
        trials = result.read_trials(list(dict.fromkeys(["point", "trial", "status", name, last])))
        self._numbers = trials["trial"].to_numpy()
        self._starts = np.searchsorted(trials["point"], np.arange(len(result.points) + 1))
        unknown = [*UNDECIDED, *["diverged"] * (result.experiment == "generalization")]
        is_unknown = trials["status"].isin(unknown).to_numpy()

        def values(column: str, otherwise: float) -> Floats:
            stored = trials[column].to_numpy(np.float64, na_value=np.nan)
            return np.where(is_unknown | np.isnan(stored), otherwise, stored)

        self._least = values(name, -np.inf)
        self._greatest = values(last, np.inf) - (last == "failed_k")

    def are_exact(self, point: int) -> bool:
        """Whether no trial of this point has only a range."""
        rows = self._rows(point)
        return bool((self._least[rows] == self._greatest[rows]).all())

    def shared(self, point: int, other: "Outcomes", other_point: int) -> tuple[Ranges, Ranges]:
        """Both points' values in the trials that both have run."""
        ours, theirs = self._rows(point), other._rows(other_point)
        _, i, j = np.intersect1d(
            self._numbers[ours], other._numbers[theirs], assume_unique=True, return_indices=True
        )
        return (
            (self._least[ours][i], self._greatest[ours][i]),
            (other._least[theirs][j], other._greatest[theirs][j]),
        )

    def _rows(self, point: int) -> slice:
        return slice(self._starts[point], self._starts[point + 1])
