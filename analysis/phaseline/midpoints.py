"""The 50% curve of a transition or a recovery grid, in one form."""

import numpy as np
import pandas as pd

from phaseline.arrays import Floats, column
from phaseline.result import UNCONVERGED, UNDECIDED, Result

_COUNTS = ["trials", "trials_planned", *UNCONVERGED, *UNDECIDED]


def midpoints(result: Result, points: pd.DataFrame) -> pd.DataFrame:
    """One row for each m, with the midpoint columns of a transition.

    `points` must differ in m and k alone.
    """
    if result.experiment == "transition":
        return points.sort_values("m")
    rows = [_crossing(cells.sort_values("k")) for _, cells in points.groupby("m")]
    return pd.DataFrame(rows)


def half_crossings(k: Floats, rate: Floats) -> tuple[float, float]:
    """Where the interpolated rate first leaves the side above ½, and where it last does.

    These are -inf if it starts below ½, and inf if it ends above.
    """

    def between(i: int) -> float:
        if not 0 <= i < len(k) - 1:
            return -np.inf if i < 0 else np.inf
        return float(k[i] + (k[i + 1] - k[i]) * (rate[i] - 0.5) / (rate[i] - rate[i + 1]))

    not_above, not_below = np.flatnonzero(rate <= 0.5), np.flatnonzero(rate >= 0.5)
    first = between(int(not_above[0]) - 1 if not_above.size else len(k))
    last = between(int(not_below[-1]) if not_below.size else -1)
    return first, last


def _middle(k: Floats, rate: Floats) -> float:
    known = ~np.isnan(rate)
    first, last = half_crossings(k[known], rate[known])
    return (first + last) / 2 if np.isfinite([first, last]).all() else np.nan


def _crossing(cells: pd.DataFrame) -> dict[str, object]:
    k = column(cells, "k")
    # Success falls with k, so a cell that has not run is bounded by its neighbours.
    has_run = cells["trials"] > 0
    low = cells["success_rate_low"].where(has_run).bfill().fillna(0).to_numpy(float)
    high = cells["success_rate_high"].where(has_run).ffill().fillna(1).to_numpy(float)
    shared = [name for name in ("N", "m", "delta", "theory", "curve") if name in cells]
    return {
        **{name: cells[name].iloc[0] for name in shared},
        **{name: cells[name].sum() for name in _COUNTS},
        "midpoint": _middle(k, column(cells, "success_rate")),
        # A crossing beyond either end of the grid is bounded by that end.
        "midpoint_low": np.clip(half_crossings(k, low)[0], 0, k[-1]),
        "midpoint_high": max(half_crossings(k, high)[1], k[0]),
        # Interpolated on the same grid, so that it shares the measurement's bias.
        "midpoint_theory": _middle(k, column(cells, "success_theory")),
    }


def spans_plane(points: pd.DataFrame) -> bool:
    """Whether recovery points cover several m, with several k at one of them."""
    return points["m"].nunique() > 1 and bool(points["m"].duplicated().any())
