"""The phase diagram: success over (δ, ρ), with the measured 50% curve and the theory."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from phaseline import grid
from phaseline.arrays import column, estimate
from phaseline.figures import cells, marks
from phaseline.figures.cells import Strip
from phaseline.figures.crossings import NO_CROSSING, Crossings
from phaseline.figures.page import Page, finish, label_outer, new_panels
from phaseline.figures.style import COLOURS, DELTA_LABEL, RHO_LABEL, delta_scale
from phaseline.fits import fitted_curve, is_fitted
from phaseline.midpoints import midpoints
from phaseline.result import Result
from phaseline.thresholds import Thresholds, count_thresholds, is_bracketed

# The dark end is left off so that black curves stay visible, and the pale end to differ from paper.
_SHADES = ListedColormap(mpl.colormaps["YlGnBu"](np.linspace(0.04, 0.66, 256)))
_MEASURED = COLOURS[1]


def draw(result: Result) -> Page:
    """One panel for each N and each choice of components."""
    planes = grid.split_by_N(result)
    page, panels = new_panels([plane.label for plane in planes], (4.5, 3.85))
    thresholds = count_thresholds(result) if result.experiment == "transition" else None
    crossings = Crossings(result)
    for axes, plane in zip(panels, planes, strict=True):
        axes.set_xscale(delta_scale(column(result.points, "delta")))
        _draw_panel(axes, result, plane.points, thresholds)
        points = plane.points.sort_values("m")
        crossings.draw_marks(axes, points, column(points, "delta"), _MEASURED, column(points, "m"))
    label_outer(panels, DELTA_LABEL, RHO_LABEL)
    shades = ScalarMappable(Normalize(0, 1), _SHADES)
    aspect = 25 * len(panels) ** 0.5 if len(panels) > 3 else 25
    page.colorbar(shades, ax=page.axes, label="Success rate", aspect=aspect, pad=0.02)
    notes = ["The band is a 95% interval at each δ.", *crossings.notes()]
    if is_fitted(result.points).any():
        notes.append("At fitted points, the shade is the logistic curve, not a count.")
    return finish(page, result, notes)


def _draw_panel(
    axes: Axes, result: Result, points: pd.DataFrame, thresholds: dict[int, Thresholds] | None
) -> None:
    curve = midpoints(result, points)
    delta, m = column(curve, "delta"), column(curve, "m")
    value, low, high = (part / m for part in estimate(curve, "midpoint"))
    if thresholds is None:
        strips, limits = cells.grid_strips(points, "success_rate")
        marks.flag_trials(axes, points, column(points, "delta"), column(points, "rho"), size=3)
    else:
        limits = (0.0, max(1.0, 1.05 * value[np.isfinite(value)].max(initial=0)))
        strips = [
            _transition_strip(curve.loc[[point]], thresholds.get(point), limits[1])
            for point in curve.index
        ]
        marks.flag_trials(axes, curve, delta, value)

    cells.draw_strips(axes, delta, strips, _SHADES, Normalize(0, 1))
    axes.set_ylim(limits)
    marks.draw_asymptotes(axes, result, curve)
    law = marks.EXACT_LAW + ("" if thresholds is not None else ", on this grid")
    marks.draw_exact(axes, delta, marks.exact_rho(curve), law)
    style = {"color": _MEASURED, "marker": "o", "markersize": 3.4, "linewidth": 0.6}
    style |= {"markeredgecolor": "white", "markeredgewidth": 0.3}
    bounded = (value, np.clip(low, *limits), np.clip(high, *limits))
    marks.draw_estimates(axes, delta, bounded, "Measured 50% curve", style)
    known = np.isfinite(value).tolist()
    axes.fill_between(delta, bounded[1], bounded[2], known, color=_MEASURED, alpha=0.4, linewidth=0)


def _transition_strip(point: pd.DataFrame, thresholds: Thresholds | None, top: float) -> Strip:
    """One cell for each run of k with the same rate, since m can be in the millions."""
    N, m = point["N"].iloc[0], point["m"].iloc[0]
    if thresholds is not None:
        last_of_run = np.unique([*thresholds.recovered, *(thresholds.failed - 1), N])
        edges = np.append(-0.5, last_of_run + 0.5)
        success = thresholds.success((edges[1:] + edges[:-1]) / 2)
        if is_bracketed(point).all():
            low, high = thresholds.bound_success(last_of_run)
            success[high - low > 0.1] = np.nan
        return Strip(edges / m, success, "Not resolved by the brackets")
    if is_fitted(point).all() and point["midpoint"].notna().all():
        k, success = fitted_curve(point)
        if len(k):
            return Strip(np.concatenate([[0], (k[1:] + k[:-1]) / (2 * m), [top]]), success)
    # A search that found no crossing has its own mark, and is not a lack of trials.
    is_settled = "crossing" in point and point["crossing"].iloc[0] in (*NO_CROSSING, "several")
    return Strip(np.array([0, 0 if is_settled else top]), np.array([0 if is_settled else np.nan]))
