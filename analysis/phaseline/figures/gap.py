"""The generalization gap on a panel: measured where it is resolved, and else as an upper limit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phaseline.arrays import column, estimate
from phaseline.figures import marks
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import Curve, draw_curves

GAP_LABEL = "Gap |expected − training loss|"
GAP_NOTE = (
    "Values are medians over trials. A gap is unresolved where the validation sample's 95% "
    "interval reaches zero in at least half of the trials; its limit is the median upper end."
)


def draw_gaps(axes: Axes, curves: Sequence[Curve], limits: "pd.Series[float]") -> None:
    """Takes the `gap_limits` of the result."""

    def resolved(points: pd.DataFrame) -> marks.Estimate:
        value, low, high = estimate(points, "gap_median")
        return np.where(limits[points.index].isna(), value, np.nan), low, high

    use_log_y(axes, *(column(curve.points, "gap_median") for curve in curves))
    if axes.get_yscale() != "log":
        axes.set_ylim(0, 1)
    for curve in curves:
        upper = column(curve.points.assign(limit=limits), "limit")
        marks.draw_limits(axes, curve.x, upper, curve.style["color"], "Gap unresolved: upper limit")
        shown = np.where(np.isnan(upper), column(curve.points, "gap_median"), upper)
        axes.plot(curve.x, shown, color=curve.style["color"], linewidth=0.5, alpha=0.4)
        marks.flag_trials(axes, curve.points, curve.x, shown)
    draw_curves(axes, curves, resolved, flags=False)
