"""Fits the exponents with which a transition narrows as N grows, and moves as k does."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.arrays import Floats, column, estimate
from phaseline.fits import searched_keys
from phaseline.result import Result, decided_trials

# Fewer thresholds than this say too little about their spread.
FEWEST_TRIALS = 10
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class PowerLaw:
    """value = scale size^exponent, with the exponent's 95% interval."""

    scale: float
    exponent: float
    low: float
    high: float
    sizes: Floats
    """The sizes that entered the fit."""
    exponent_theory: float
    """The same fit to the theory; NaN unless every size has one."""

    def __str__(self) -> str:
        return f"{self.exponent:.3f} [{self.low:.3f}, {self.high:.3f}]"


def too_few_trials(points: pd.DataFrame) -> "pd.Series[bool]":
    """Which points have too few decided trials to give a width."""
    return decided_trials(points) < FEWEST_TRIALS


def fit_width(points: pd.DataFrame) -> PowerLaw | None:
    """The width over m, against N; None without two sizes whose width is bounded."""
    points = points[~too_few_trials(points)]
    return _fit(points, "N", "width", column(points, "m"))


def fit_measurements(points: pd.DataFrame) -> PowerLaw | None:
    """The 50% point in m, against k; None without two k whose midpoint is bounded."""
    return _fit(points, "k", "midpoint", np.ones(len(points)))


def grows_with_k(result: Result) -> bool:
    """Whether the study searches along m for each of several k."""
    is_along_m = result.experiment == "transition" and (searched_keys(result) == "problem.m").all()
    return bool(is_along_m) and grid.longest_axis(result) == "problem.k"


def _fit(points: pd.DataFrame, size: str, name: str, units: Floats) -> PowerLaw | None:
    """Weighted least squares in logarithms.

    Weights come from the stored intervals. Where the points scatter by more than those allow, the
    exponent's interval grows by the square root of the reduced chi-square.
    """
    value, low, high = estimate(points, name)
    sizes = column(points, size)
    usable = (sizes > 0) & (value > 0) & (low > 0) & (high > low) & np.isfinite(high)
    sizes, units = sizes[usable], units[usable]
    if len(np.unique(sizes)) < 2:
        return None
    weights = (2 * _Z / np.log(high[usable] / low[usable])) ** 2
    centre = np.average(np.log(sizes), weights=weights)
    x = np.log(sizes) - centre
    information = np.sum(weights * x**2)

    def slope(y: Floats) -> float:
        return float(np.sum(weights * x * y) / information)

    y = np.log(value[usable] / units)
    exponent, level = slope(y), np.average(y, weights=weights)
    scatter = np.sum(weights * (y - level - exponent * x) ** 2) / max(len(x) - 2, 1)
    margin = float(_Z * np.sqrt(max(scatter, 1) / information))
    theory = column(points, f"{name}_theory")[usable]
    return PowerLaw(
        scale=float(np.exp(level - exponent * centre)),
        exponent=exponent,
        low=exponent - margin,
        high=exponent + margin,
        sizes=sizes,
        exponent_theory=slope(np.log(theory / units)) if (theory > 0).all() else np.nan,
    )
