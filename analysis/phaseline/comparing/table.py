"""The estimates of two results and their differences, as one table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.arrays import estimate
from phaseline.comparing.matching import Match, match_points
from phaseline.comparing.outcomes import STATISTICS, Outcomes, can_pair, source
from phaseline.differences import Estimate, unpaired
from phaseline.errors import AnalysisError
from phaseline.fits import is_fitted
from phaseline.loading import Loaded
from phaseline.result import Result, decided_trials

SIDES = ("first", "second")
_COLUMNS = [
    "quantity", "first_point", "second_point", "first_label", "second_label",
    *(name + end for name in (*SIDES, "difference") for end in ("", "_low", "_high")),
    "pairs", "method",
]  # fmt: skip
# Any other experiment shows all its estimates.
_MAIN_QUANTITIES = {
    "recovery": ("success_rate", "error_median", "psnr_mean", "ssim_mean", "solver_seconds_median"),
    "stability": ("amplification_median", "error_median", "perturbed_error_median"),
    "generalization": ("expected_loss_median", "gap_median", "bound_median"),
}


def compare(first: Loaded, second: Loaded, quantities: Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each quantity and pair of points, with second minus first and its 95% interval."""
    ours, theirs = comparable(first, second)
    names = _chosen_quantities(ours, theirs, quantities)
    matches = match_points(ours, theirs)
    if not matches:
        raise AnalysisError(f"{ours.path} and {theirs.path} have no grid point in common")
    labels = [grid.point_labels(result) for result in (ours, theirs)]
    rows = [
        (name, match.first, match.second, labels[0][match.first], labels[1][match.second], *cells)
        for name in names
        for match, cells in _differences(ours, theirs, name, matches)
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table if ours.complete and theirs.complete else table.assign(partial=1)


def comparable(first: Loaded, second: Loaded) -> tuple[Result, Result]:
    """Both, if they are results of one experiment."""
    if not isinstance(first, Result) or not isinstance(second, Result):
        other = second if isinstance(first, Result) else first
        raise AnalysisError(f"{other.path} is a {other.FORMAT}; only results can be compared")
    if first.experiment != second.experiment:
        raise AnalysisError(
            f"cannot compare the {first.experiment} in {first.path} with the "
            f"{second.experiment} in {second.path}"
        )
    return first, second


def _chosen_quantities(first: Result, second: Result, asked: Sequence[str] | None) -> list[str]:
    shared = [
        name
        for name in first.points.columns
        if all({name, f"{name}_low", f"{name}_high"} <= {*r.points} for r in (first, second))
    ]
    if not shared:
        raise AnalysisError(f"{first.path} and {second.path} have no estimate in common")
    if asked is None:
        return [name for name in _MAIN_QUANTITIES.get(first.experiment, shared) if name in shared]
    if unknown := [name for name in asked if name not in shared]:
        raise AnalysisError(
            f"the results share no estimate {unknown[0]}; choose from {', '.join(shared)}"
        )
    return list(dict.fromkeys(asked))


def _differences(
    first: Result, second: Result, quantity: str, matches: Sequence[Match]
) -> Iterator[tuple[Match, tuple[object, ...]]]:
    ours, theirs = _Side(first, quantity), _Side(second, quantity)
    statistic = source(quantity)[1]
    for match in matches:
        i, j = match.first, match.second
        a, b = ours.estimates[i], theirs.estimates[j]
        if np.isnan(a.value) and np.isnan(b.value):
            continue
        own, other = ours.outcomes_at(i), theirs.outcomes_at(j)
        if match.same_instances and own and other:
            values = own.shared(i, other, j)
            if pairs := len(values[0][0]):
                difference = STATISTICS[statistic](*values)
                if np.isnan(a.value) or np.isnan(b.value):  # its brackets leave it unresolved
                    difference = difference._replace(value=np.nan)
                yield match, (*a, *b, *difference, pairs, f"paired {statistic}")
                continue
        independent = not match.same_seed and ours.is_sharp(i) and theirs.is_sharp(j)
        difference = unpaired(a, b, independent=independent)
        yield match, (*a, *b, *difference, 0, "independent" if independent else "unpaired")


class _Side:
    """One result's estimates of a quantity, and the trials behind them."""

    def __init__(self, result: Result, quantity: str) -> None:
        points = result.points
        columns = (values.tolist() for values in estimate(points, quantity))
        self.estimates = [Estimate(*row) for row in zip(*columns, strict=True)]
        self._outcomes = Outcomes(result, quantity) if can_pair(result, quantity) else None
        self._is_fitted = is_fitted(points).to_numpy()
        self._is_decided = (decided_trials(points) == points["trials"]).to_numpy()

    def outcomes_at(self, point: int) -> Outcomes | None:
        """None for a fit, whose trials each have a position of their own."""
        return None if self._is_fitted[point] else self._outcomes

    def is_sharp(self, point: int) -> bool:
        """Whether the interval comes from chance alone, and not from brackets or lost trials."""
        outcomes = self.outcomes_at(point)
        return bool(self._is_decided[point]) and (outcomes is None or outcomes.are_exact(point))
