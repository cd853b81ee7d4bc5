"""Marks and notes for the points of a transition that do not have exactly one precise midpoint."""

from collections import Counter
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from matplotlib.axes import Axes

from phaseline.arrays import Floats, column, estimate
from phaseline.caveats import counted
from phaseline.figures import marks
from phaseline.fits import count_outcomes, is_fitted, searched_keys
from phaseline.result import Result
from phaseline.thresholds import is_bracketed

_BRACKET = "Certified bracket, too wide to give a midpoint"
_INTERVAL = "95% interval; undecided trials leave no midpoint"
_SECOND_EDGE = "Upper edge of a window"
_SUCCEEDS = "No crossing: succeeds in the range searched"
_FAILS = "No crossing: fails in the range searched"
_SEVERAL = "Several crossings"
_UNKNOWN = "No midpoint yet"
_MARKERS = {_SUCCEEDS: "+", _FAILS: "x", _SEVERAL: "$≈$", _UNKNOWN: "$?$"}
NO_CROSSING = ("none", "below_half", "above_half")
# Along these, success is taken to rise where no point of the study shows a trend.
_RISING_KEYS = ("problem.m", "problem.delta", "noise.snr")


def _has_only_interval(points: pd.DataFrame) -> npt.NDArray[np.bool_]:
    value, low, high = estimate(points, "midpoint")
    return np.asarray(is_fitted(points).to_numpy() & np.isnan(value) & np.isfinite(high - low))


def get_bands(points: pd.DataFrame) -> list[tuple[str, Floats, Floats]]:
    """The label and the ends of each kind of range that stands in for a midpoint at some point."""
    bands = []
    if is_bracketed(points).any():
        bands.append((_BRACKET, column(points, "bracket_low"), column(points, "bracket_high")))
    if (rows := _has_only_interval(points)).any():
        _, low, high = estimate(points, "midpoint")
        bands.append((_INTERVAL, np.where(rows, low, np.nan), np.where(rows, high, np.nan)))
    return bands


class Crossings:
    """What the searches of one result found."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.outcomes = count_outcomes(result)
        self._stacked: Counter[tuple[Axes, float, bool]] = Counter()

    def draw_marks(
        self, axes: Axes, points: pd.DataFrame, x: Floats, color: str, unit: Floats | float = 1
    ) -> None:
        """Draws all that `points` have beside or in place of a midpoint, in multiples of `unit`."""
        for label, low, high in get_bands(points):
            rows = np.isfinite(low)
            ends = ((low / unit)[rows], (high / unit)[rows])
            axes.vlines(x[rows], *ends, color, linewidth=7, alpha=0.45, zorder=2.4, gid=label)
            marks.explain(axes, label, linewidth=7, alpha=0.45, solid_capstyle="butt")
        value, low, high = (part / unit for part in estimate(points, "second_midpoint"))
        if np.isfinite(value).any():
            style: dict[str, Any] = {"marker": "v", "markerfacecolor": "white", "linestyle": ":"}
            marks.draw_estimates(
                axes, x, (value, low, high), "", {**style, "color": color, "gid": _SECOND_EDGE}
            )
            marks.explain(axes, _SECOND_EDGE, **style)
        self._mark_missing(axes, points, x, color)

    def _mark_missing(self, axes: Axes, points: pd.DataFrame, x: Floats, colour: str) -> None:
        """Marks each point that has no midpoint, at the edge beyond which one would lie."""
        if "range_low" not in points:
            return
        missing = (is_fitted(points) & points["midpoint"].isna()).to_numpy()
        missing = missing & ~_has_only_interval(points)
        for point, place in zip(points.index[missing], x[missing], strict=True):
            finding = self._finding(point)
            on_top = finding in (_SEVERAL, _UNKNOWN) or (finding == _SUCCEEDS) != self._rises(point)
            self._stacked[axes, place, on_top] += 1
            inset = marks.EDGE_INSET * self._stacked[axes, place, on_top]
            style: dict[str, Any] = {
                "marker": _MARKERS[finding],
                "linestyle": "none",
                "markersize": 5.5,
            }
            height, edge = 1 - inset if on_top else inset, axes.get_xaxis_transform()
            axes.plot(place, height, transform=edge, color=colour, zorder=3.5, gid=finding, **style)
            marks.explain(axes, finding, **style)

    def notes(self) -> list[str]:
        """How many searches ended short of their precision."""
        findings = self._result.points.get("crossing", pd.Series())
        count = int((findings == "imprecise").sum())
        return [
            f"The fit is short of the precision asked for at {counted(count, 'point')}."
        ] * bool(count)

    def _finding(self, point: int) -> str:
        crossing = self._result.points.loc[point, "crossing"]
        if crossing not in NO_CROSSING:
            return _SEVERAL if crossing == "several" else _UNKNOWN
        own = self.outcomes[self.outcomes["point"] == point]
        if own.empty:
            return _UNKNOWN
        return _SUCCEEDS if 2 * own["successes"].sum() > own["trials"].sum() else _FAILS

    def _rises(self, point: int) -> bool:
        keys = searched_keys(self._result)
        trends = self._result.points.loc[keys == keys[point], "trend"]
        lead = int(np.sum(trends == "rises") - np.sum(trends == "falls"))
        return lead > 0 if lead else keys[point] in _RISING_KEYS
