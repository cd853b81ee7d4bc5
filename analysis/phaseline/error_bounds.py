"""Each trial's error beside the bounds for a MAP estimate under a flow."""

import pandas as pd

from phaseline import grid
from phaseline.result import Result, narrowed

_COLUMNS = ["point", "error", "error_bound", "error_bound_published", "concave"]
# Flows work in single precision, and a bound can be attained.
ROUNDING_FACTOR = 1 + 1e-4


def has_bound(result: Result) -> "pd.Series[bool]":
    """Which points have one of these bounds."""
    kinds = result.points.reindex(columns=["bound_kind"])["bound_kind"]
    return kinds.isin(["exact", "heuristic", "mean_width"])


def bounded_trials(result: Result) -> pd.DataFrame:
    """The decided trials of those points, with `bound_kind`; a missing value is NaN."""
    known = [name for name in _COLUMNS if name in result.trial_columns]
    trials = result.read_trials(known).reindex(columns=_COLUMNS)
    trials = trials.astype(dict.fromkeys(_COLUMNS[1:], float))
    kinds = result.points.loc[has_bound(result), "bound_kind"]
    return trials.join(kinds, on="point", how="inner").dropna(subset="error")


def count_above(trials: pd.DataFrame, bound: str) -> int:
    """The trials whose error exceeds this bound."""
    return int((trials["error"] > ROUNDING_FACTOR * trials[bound]).sum())


def bound_counts(result: Result) -> pd.DataFrame:
    """For each point, under its label: how many trials break each bound, or its assumption."""
    if not has_bound(result).any():
        return pd.DataFrame()
    result = narrowed(result, result.points[has_bound(result)])
    trials = bounded_trials(result)
    rows = {}
    for series in grid.split(result, grid.swept_keys(result)):
        own = trials[trials["point"].isin(series.points.index)]
        kind = series.points["bound_kind"].iloc[0]
        denoising = {
            "above_published": count_above(own, "error_bound_published"),
            "not_concave": int((own["concave"] == 0).sum()),
        }
        rows[series.label] = {
            "kind": kind,
            "trials": len(own),
            "bounded": own["error_bound"].count(),
            "above_bound": count_above(own, "error_bound"),
            **(denoising if kind != "mean_width" else {}),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
