"""Curves along one swept key, for the figures that put a column against whatever varies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from phaseline import grid
from phaseline.arrays import Floats, column, estimate
from phaseline.figures import marks
from phaseline.figures.style import is_geometric, key_label, series_style
from phaseline.result import Result


@dataclass(frozen=True)
class Curve:
    """A series, with its points from left to right, their places and its look."""

    label: str
    points: pd.DataFrame
    x: Floats
    style: dict[str, Any]


class Sweep:
    """A study along its longest axis. Without one, its series stand side by side."""

    def __init__(
        self,
        result: Result,
        preferred: Sequence[str] = (),
        first_style: int = 0,
        along: str | None = None,
    ) -> None:
        self.result = result
        self.along = along or grid.longest_axis(result, preferred)
        self._others = [key for key in grid.swept_keys(result) if key != self.along]
        self._first_style = first_style

    def curves(self, prefix: str = "") -> list[Curve]:
        """One for each choice of the other keys. A prefix tells them from another sweep's."""
        ((_, curves),) = self.panels(lambda _: False)
        if not prefix:
            return curves
        return [
            replace(c, label=grid.join(prefix, c.label.removeprefix("Measured"))) for c in curves
        ]

    def panels(self, splits_panels: Callable[[str], bool]) -> list[tuple[str, list[Curve]]]:
        """A title and the curves of each panel. A series looks the same in all of them."""
        outer = [key for key in self._others if splits_panels(key)]
        all_series = grid.split(self.result, [key for key in self._others if key not in outer])
        found = []
        for panel in grid.split(self.result, outer):
            curves = []
            for number, series in enumerate(all_series):
                points = series.points[series.points.index.isin(panel.points.index)]
                if len(points):
                    label = marks.series_label(self.result, series.label, points)
                    style = {**series_style(self._first_style + number), "linewidth": 0.7}
                    curves.append(Curve(label, *self._arrange(points, number), style))
            found.append((panel.label, curves))
        return found

    def stops(self) -> Floats:
        """The values of the key, as typed and in rising order; one NaN if there is no axis."""
        if self.along is None:
            return np.array([np.nan])
        values = column(self.result.settings, self.along)
        return np.unique(values[np.isfinite(values)])

    def at(self, stop: float) -> list[tuple[str, int]]:
        """The label and the point of each series that has this value, or lacks the key."""
        found = []
        for series in grid.split(self.result, self._others):
            values = column(self.result.settings.loc[series.points.index], self.along or "")
            points = series.points.index[np.isnan(values) | (values == stop)]
            found += [(series.label, int(point)) for point in points[:1]]
        return found

    def label_axis(self, *panels: Axes) -> None:
        """Names the horizontal axis, and makes it logarithmic if the values are spaced so."""
        for axes in panels:
            if self.along is None:
                axes.set_xticks([])
                axes.set_xmargin(0.3)
                continue
            axes.set_xlabel(key_label(self.along))
            x = np.unique(grid.places(self.result, self.result.points, self.along))
            x = x[np.isfinite(x)]
            doubles = len(x) > 3 and x[0] > 0 and np.allclose(x[1:], 2 * x[:-1])
            if doubles or is_geometric(x):
                axes.set_xscale("log")
                if doubles and len(x) < 7 and x[-1] < 1e4:
                    axes.set_xticks(x, [f"{value:g}" for value in x])
                    axes.set_xticks([], minor=True)
            elif x[0] == 0 and is_geometric(x[1:]) and x[-1] > 100 * x[1]:
                axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(x[1])))
            else:
                whole = bool((x == x.round()).all())
                axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10]))

    def _arrange(self, points: pd.DataFrame, number: int) -> tuple[pd.DataFrame, Floats]:
        """A point that does not take the key is drawn as a level."""
        if self.along is None:
            return points, np.full(len(points), float(number))
        x = grid.places(self.result, points, self.along)
        if np.isnan(x).all():
            everywhere = grid.places(self.result, self.result.points, self.along)
            return points.iloc[[0, 0]], np.array([np.nanmin(everywhere), np.nanmax(everywhere)])
        return points.iloc[np.argsort(x)], np.sort(x)


def draw_curves(
    axes: Axes,
    curves: Sequence[Curve],
    quantity: str | Callable[[pd.DataFrame], marks.Estimate],
    *,
    flags: bool = True,
) -> None:
    """Draws an estimate for each curve."""
    logarithmic = axes.get_yscale() == "log"
    for curve in curves:
        points = curve.points
        value, low, high = (
            estimate(points, quantity) if isinstance(quantity, str) else quantity(points)
        )
        if logarithmic:  # Zero is infinitely far down.
            value, low = np.where(value > 0, value, np.nan), np.where(low <= 0, -np.inf, low)
        marks.draw_estimates(axes, curve.x, (value, low, high), curve.label, curve.style)
        if flags:
            marks.flag_trials(axes, points, curve.x, value)
        # A point with no value yet keeps its place on the axis.
        axes.update_datalim(np.column_stack([curve.x, np.ones(len(curve.x))]), updatey=False)
    bottom, top = axes.dataLim.intervaly
    if logarithmic and 0 < top < 2 * bottom:  # A narrower frame would have no ticks.
        axes.update_datalim([(1, bottom / 1.4), (1, top * 1.4)], updatex=False)
