"""The table of the accuracy barrier: each method's error beside the least that is possible."""

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.arrays import Floats, column
from phaseline.result import Result

DIGITS, BITS = "operator.digits", "signal.bits"


def is_barrier(result: Result) -> bool:
    """Whether every point recovers the signal `barrier`."""
    return result.experiment == "recovery" and all(result.settings["signal.name"] == "barrier")


def least_error(digits: Floats) -> Floats:
    """Half the distance between the two minimisers."""
    return 1.5 * 10.0**-digits


def worst_errors(result: Result) -> pd.DataFrame:
    """A column for each method, indexed by digits and bits; NaN until both matrices are done."""
    trials = result.read_trials(["point", "trial", "risk"]).dropna()
    by_matrix = trials.groupby(["point", trials["trial"] % 2])["risk"].max().groupby("point")
    risk = by_matrix.max().where(by_matrix.size() == 2).reindex(result.points.index)
    errors = result.settings[[DIGITS, BITS]].assign(error=(risk * result.points["N"]) ** 0.5)
    keys = [key for key in grid.swept_keys(result) if key not in (DIGITS, BITS)]
    methods = {
        series.label or "Measured": errors.loc[series.points.index].groupby([DIGITS, BITS]).max()
        for series in grid.split(result, keys)
    }
    return pd.DataFrame({label: table["error"] for label, table in methods.items()}).sort_index()


def digits_table(result: Result) -> list[tuple[str, list[str]]]:
    """The title and the cells of each column."""
    errors = worst_errors(result)
    places = errors.index.to_frame()
    digits = column(places, DIGITS)

    def cells(values: Floats) -> list[str]:
        return ["-" if np.isnan(value) else f"{value:.4e}" for value in values]

    return [
        ("K", [f"{value:g}" for value in digits]),
        ("bits", [f"{value:g}" for value in places[BITS]]),
        *((label, cells(column(errors, label))) for label in errors.columns),
        ("1.5e-K", cells(least_error(digits))),
    ]
