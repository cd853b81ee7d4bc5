"""Tells the generalization gaps that validation resolves from those that it only bounds."""

import numpy as np
import pandas as pd

from phaseline.result import Result


def gap_limits(result: Result) -> "pd.Series[float]":
    """The median `gap_high` of each point where at least half of the trials' intervals reach 0.

    It is NaN at the other points, whose gap stands out from the validation sample's error.
    """
    trials = result.read_trials(["point", "gap_low", "gap_high"]).dropna()
    by_point = trials.assign(reaches_zero=trials["gap_low"] <= 0).groupby("point")
    limits = by_point["gap_high"].median().where(by_point["reaches_zero"].mean() >= 0.5, np.nan)
    return limits.reindex(result.points.index)


def has_data_set(result: Result) -> bool:
    """Whether any point takes its signals or its noise from the rows of a file."""
    return bool(result.settings.reindex(columns=["signal.path", "noise.path"]).notna().any().any())
