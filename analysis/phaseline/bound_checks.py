"""Checks each stored upper bound against the quantity that it bounds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from phaseline.arrays import Floats, column
from phaseline.error_bounds import ROUNDING_FACTOR, has_bound
from phaseline.result import Result

GAP_BOUNDS = ("bound", "bound_net", "bound_published")
_RISK_BOUNDS = ("bound_dependent", "bound_independent", "bound_independent_published")


@dataclass(frozen=True)
class BoundCheck:
    """The counts for one bound, over the trials or points where it has a value."""

    bound: str
    quantity: str
    unit: str
    checked_count: int
    violation_count: int
    # None for a bound that has no trivial value to be compared with.
    vacuous_count: int | None


def check_bounds(result: Result) -> list[BoundCheck]:
    """Returns a check for each bound that has a value. `error_bounds` covers those of a flow."""
    checks = [*_check_trial_bounds(result), *_check_point_bounds(result)]
    return [check for check in checks if check.checked_count]


def _check_trial_bounds(result: Result) -> Iterator[BoundCheck]:
    if result.experiment == "generalization":
        lipschitz = ("lipschitz_bound", "lipschitz_sampled")
        trials = _read_trials(result, ["gap_low", "largest_loss", *GAP_BOUNDS, *lipschitz])
        for name in GAP_BOUNDS:
            upper = column(trials, name)
            is_violated = column(trials, "gap_low") > upper
            yield _count((name, "gap", "trial"), upper, is_violated, column(trials, "largest_loss"))
        upper, sampled = (column(trials, name) for name in lipschitz)
        yield _count((*lipschitz, "trial"), upper, sampled > ROUNDING_FACTOR * upper)
    if "error_bound" in result.trial_columns:
        trials = _read_trials(result, ["error", "error_bound"])
        trials = trials[~has_bound(result).reindex(trials["point"]).to_numpy(bool)]
        # The bound of a noiseless problem is 0, which no solver attains exactly.
        threshold = column(result.settings.reindex(trials["point"]), "recovery.threshold")
        upper = column(trials, "error_bound")
        is_violated = column(trials, "error") > np.fmax(ROUNDING_FACTOR * upper, threshold)
        yield _count(("error_bound", "error", "trial"), upper, is_violated, np.ones(len(trials)))


def _check_point_bounds(result: Result) -> Iterator[BoundCheck]:
    points = result.points
    noise_variance = column(result.settings, "noise.sigma") ** 2
    for name in _RISK_BOUNDS:
        is_violated = column(points, "risk_mean_low") > column(points, name)
        upper = np.where(np.isnan(column(points, "risk_mean")), np.nan, column(points, name))
        yield _count((name, "risk_mean", "point"), upper, is_violated, noise_variance)
    log_net_size = np.log(np.maximum(column(points, "covering_lower"), 1))
    log_lower = np.fmax(column(points, "log_lower"), log_net_size)
    for name in ("log_upper", "log_sudakov"):
        upper = np.where(np.isnan(log_lower), np.nan, column(points, name))
        is_violated = log_lower > ROUNDING_FACTOR * upper
        yield _count((name, "log covering number", "point"), upper, is_violated)


def _read_trials(result: Result, names: list[str]) -> pd.DataFrame:
    trials = result.read_trials(["point", *names])
    return trials[trials["point"].isin(result.points.index)]


def _count(
    labels: tuple[str, str, str],
    bounds: Floats,
    is_violated: npt.NDArray[np.bool_],
    trivial_bound: Floats | None = None,
) -> BoundCheck:
    """`labels` holds the bound's column, the bounded quantity and the unit."""
    is_known = ~np.isnan(bounds)
    vacuous_count = None if trivial_bound is None else int((bounds >= trivial_bound).sum())
    return BoundCheck(
        *labels, int(is_known.sum()), int((is_violated & is_known).sum()), vacuous_count
    )
