"""The outcomes and the stored logistic curve of a transition that was fitted, not certified."""

import numpy as np
import pandas as pd

from phaseline.arrays import Floats, column
from phaseline.result import UNDECIDED, Result

_MOST_BINS = 16


def is_fitted(points: pd.DataFrame) -> "pd.Series[bool]":
    """Which points come from a fit."""
    return points.reindex(columns=["range_low"])["range_low"].notna()


def searched_keys(result: Result) -> "pd.Series[str]":
    """The full name of the key along which each point's transition runs."""
    along = result.settings.reindex(columns=["transition.along"])["transition.along"]
    names = ["k" if pd.isna(name) else name for name in along]
    return pd.Series([name if "." in name else f"problem.{name}" for name in names], along.index)


def runs_along_k(result: Result) -> bool:
    """Whether every point is a threshold in k at a known m and N, and so has a place in (δ, ρ)."""
    known = result.points["delta"].notna()
    return bool(((searched_keys(result) == "problem.k") & known).all())


def count_outcomes(result: Result) -> pd.DataFrame:
    """The decided `trials` and the `successes` at each `point` and `position`."""
    names = ["point", "position", "trials", "successes"]
    if "position" not in result.trial_columns:
        return pd.DataFrame({name: pd.Series(dtype=float) for name in names})
    tallies = [
        block[~block["status"].isin(UNDECIDED)]
        .groupby(names[:2])
        .agg(trials=("success", "size"), successes=("success", "sum"))
        for block in result.trial_blocks(["point", "status", "position", "success"])
    ]
    return pd.concat(tallies).groupby(names[:2]).sum().astype(float).reset_index()


def split_crossings(point: pd.DataFrame) -> list[pd.DataFrame]:
    """The point itself, or one copy for each edge of its window, with that edge's columns.

    The range of each copy ends halfway to the other edge.
    """
    if np.isnan(column(point, "second_midpoint")).all():
        return [point]
    names = [name for name in point.columns if name.startswith("second_")]
    second = point.assign(**{name.removeprefix("second_"): point[name] for name in names})
    if point["midpoint"].isna().all():
        return [second]
    edges = [_on_scale(point, column(edge, "midpoint")) for edge in (point, second)]
    middle = _off_scale(point, (edges[0] + edges[1]) / 2)
    return [point.assign(range_high=middle), second.assign(range_low=middle)]


def bin_outcomes(point: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """The mean `position`, the `trials` and the success `rate` in bins of half the width."""
    own = outcomes[outcomes["point"] == point.index[0]]
    edges = split_crossings(point)
    if len(edges) == 1:
        return _bin_edge(edges[0], own)
    is_first = own["position"] <= edges[0]["range_high"].iloc[0]
    return pd.concat([_bin_edge(edges[0], own[is_first]), _bin_edge(edges[1], own[~is_first])])


def _bin_edge(point: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    place, trials = _on_scale(point, column(own, "position")), column(own, "trials")
    centre, width = _centre_and_width(point)
    if np.isnan(centre):
        first, last = (_on_scale(point, column(point, f"range_{e}"))[0] for e in ("low", "high"))
        bins = np.round((place - first) / (last - first) * (_MOST_BINS - 1))
    else:
        bins = np.round(2 * (place - centre) / width) if width > 0 else place
    sums = own.assign(moment=place * trials).groupby(bins).sum()
    count = column(sums, "trials")
    position = _off_scale(point, column(sums, "moment") / count)
    return pd.DataFrame(
        {"position": position, "trials": count, "rate": column(sums, "successes") / count}
    )


def fitted_curve(point: pd.DataFrame, reach: float = 4) -> tuple[Floats, Floats]:
    """Positions up to `reach` widths from each midpoint, within the range, and the success there.

    Perfect separation gives a step, and a point with no midpoint gives nothing.
    """
    edges = split_crossings(point)
    curves = [_sample_edge(edge, reach) for edge in edges]
    position, success = (np.concatenate(parts) for parts in zip(*curves, strict=True))
    if len(edges) == 2:
        # Inside a window, the curve is that of the edge which is nearer to the rate outside.
        combine = np.minimum if point["trend"].iloc[0] == "rises" else np.maximum
        for edge in edges:
            whole = edge.assign(range_low=point["range_low"], range_high=point["range_high"])
            x, rate = _sample_edge(whole, reach)
            if len(x) and x[0] < x[-1]:
                success = combine(success, np.interp(position, x, rate))
    return position, success


def _sample_edge(point: pd.DataFrame, reach: float) -> tuple[Floats, Floats]:
    centre, width = _centre_and_width(point)
    if np.isnan(centre):
        return np.empty(0), np.empty(0)
    widths = np.linspace(-reach, reach, 201)
    sign = 1 if point["trend"].iloc[0] == "rises" else -1
    floor, ceiling = point["floor"].iloc[0], point["ceiling"].iloc[0]
    odds = (0.5 - floor) / (ceiling - 0.5) * np.exp(sign * np.pi / np.sqrt(3) * widths)
    success = (floor + ceiling * odds) / (1 + odds)
    position = _off_scale(point, centre + widths * (width if 0 < width < np.inf else 0))
    inside = (position >= point["range_low"].iloc[0]) & (position <= point["range_high"].iloc[0])
    return position[inside], success[inside]


def _on_scale(point: pd.DataFrame, position: Floats) -> Floats:
    return np.log(position) if point["scale"].iloc[0] == "log" else position


def _off_scale(point: pd.DataFrame, place: Floats) -> Floats:
    return np.exp(np.minimum(place, 700)) if point["scale"].iloc[0] == "log" else place


def _centre_and_width(point: pd.DataFrame) -> tuple[float, float]:
    midpoint, width = column(point, "midpoint"), column(point, "width")
    if point["scale"].iloc[0] == "log":
        width = width / midpoint
    return float(_on_scale(point, midpoint)[0]), float(width[0])
