"""Looks up the theory that a result stores. Nothing here computes a formula."""

import numpy as np
import pandas as pd

from phaseline.arrays import Floats, column
from phaseline.result import Result


def has_theory(points: pd.DataFrame, *kinds: str) -> "pd.Series[bool]":
    """Which points have a theory of one of these kinds."""
    return points.reindex(columns=["theory"])["theory"].isin(kinds)


def curve_names(result: Result, points: pd.DataFrame) -> list[str]:
    """The stored asymptotic curves that these points name."""
    names = points["curve"].unique() if "curve" in points else []
    return [name for name in names if name in result.theory]


def interpolate_curve(table: pd.DataFrame, delta: Floats) -> Floats:
    """A stored curve's ρ at each δ; NaN outside its table."""
    return np.interp(delta, column(table, "delta"), column(table, "rho"), np.nan, np.nan)


def asymptotic_rho(result: Result, points: pd.DataFrame) -> Floats:
    """The ρ of each point's asymptotic curve, whether it applies or is only a reference."""
    rho = np.full(len(points), np.nan)
    for name in curve_names(result, points):
        rows = (points["curve"] == name).to_numpy()
        rho[rows] = interpolate_curve(result.theory[name], column(points, "delta")[rows])
    stored = column(points, "midpoint_theory") / column(points, "m")
    return np.where(has_theory(points, "asymptotic") & np.isfinite(stored), stored, rho)


def exact_law(result: Result, point: int) -> pd.DataFrame | None:
    """The stored `success` against `k` at one point."""
    for table in result.theory.values():
        if {"point", "k", "success"} <= set(table) and (table["point"] == point).any():
            return table[table["point"] == point]
    return None
