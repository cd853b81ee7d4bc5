"""The risk of a denoiser: its slope in N, and how often the premise of its bounds holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from phaseline import grid
from phaseline.arrays import column, estimate
from phaseline.result import Result, decided_trials
from phaseline.sparsity_laws import by_sparsity_law


@dataclass(frozen=True)
class Slope:
    """Of log risk against log N, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


def is_denoising(result: Result) -> bool:
    """Whether it is a recovery with a convolutional signal or a dictionary solver."""
    return result.experiment == "recovery" and "fits_as_well_rate" in result.points


def risk_axis(parts: list[tuple[str, Result]]) -> str | None:
    """The longest axis of the part that has most points."""
    return grid.longest_axis(max((part for _, part in parts), key=lambda part: len(part.points)))


def fit_slope(points: pd.DataFrame) -> Slope | None:
    """The least-squares line through the mean risks; None without two that have an interval.

    The risk is no exact power of N, so all sizes weigh the same, and the slope is that of this
    range. Its interval covers the sampling error of the means, with Welch's degrees of freedom.
    """
    risk, low, high = estimate(points, "risk_mean")
    points = points[(risk > 0) & np.isfinite(high - low)]
    if points["N"].nunique() < 2:
        return None
    risk, _, high = estimate(points, "risk_mean")
    freedom = decided_trials(points).to_numpy() - 1
    errors = (high - risk) / scipy.special.stdtrit(freedom, 0.975) / risk
    x = np.log(column(points, "N"))
    weights = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
    value = float(weights @ np.log(risk))
    shares = (weights * errors) ** 2
    if not shares.any():
        return Slope(value, value, value)
    pooled = 1 / np.sum((shares / shares.sum()) ** 2 / freedom)
    margin = float(scipy.special.stdtrit(pooled, 0.975) * np.sqrt(shares.sum()))
    return Slope(value, value - margin, value + margin)


def risk_lines(result: Result) -> list[str]:
    """For a summary: the slope of each series in N, and the share of good fits."""
    if not is_denoising(result):
        return []
    slopes = []
    for law, part in by_sparsity_law(result):
        others = [key for key in grid.swept_keys(part) if key != "problem.N"]
        slopes += [
            "  " + grid.join(law, series.label, f"a = {slope}")
            for series in grid.split(part, others)
            if series.points["N"].nunique() > 2 and (slope := fit_slope(series.points))
        ]
    heading = ["Fit of risk ~ N^a, with its 95% interval:"] if slopes else []
    return [*heading, *slopes, *risk_notes(result)]


def risk_notes(result: Result) -> list[str]:
    """What a reader must know of the bounds and the intervals."""
    tails = column(result.settings, "noise.tail"), 1 / column(result.settings, "noise.dof")
    rare = "The noise has no fourth moment, so intervals of the mean risk can be far too narrow."
    return [*_premise_notes(result), *[rare] * bool((np.fmax(*tails) >= 1 / 4).any())]


def _premise_notes(result: Result) -> list[str]:
    """How many trials under the upper bounds have the fit that those assume."""
    points = result.points[np.isfinite(column(result.points, "bound_dependent"))]
    if not (trials := int(decided_trials(points).sum())):
        return []
    good = round(np.nansum(column(points, "fits_as_well_rate") * decided_trials(points)))
    premise = "The upper bounds assume an estimate that fits y as well as the truth does"
    return [f"{premise}; {good:,} of the {trials:,} trials that they apply to have one."]
