"""Success along a transition: counted from certified thresholds, or binned beside its fit."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from phaseline import grid
from phaseline.arrays import Floats, column, estimate
from phaseline.figures import marks
from phaseline.figures.crossings import NO_CROSSING, Crossings, get_bands
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import RHO_LABEL, key_label, literal, series_style
from phaseline.fits import (
    bin_outcomes,
    fitted_curve,
    is_fitted,
    runs_along_k,
    searched_keys,
    split_crossings,
)
from phaseline.result import Result, narrowed
from phaseline.theory import asymptotic_rho, curve_names, exact_law, has_theory
from phaseline.thresholds import Thresholds, count_thresholds, is_bracketed

_MOST_MARKERS = 60
_MOST_SERIES = 7
_FINDINGS = {**dict.fromkeys(NO_CROSSING, " (no crossing)"), "several": " (several crossings)"}


def draw(result: Result) -> Page:
    """One series for each point, and one panel for each key that is searched along.

    If the points are many, each solver has its own panel too.
    """
    apart = ["transition.along", *["solver.name"] * (len(result.points) > _MOST_SERIES)]
    groups = grid.split(result, apart)
    parts = [narrowed(result, group.points) for group in groups]
    size = (4.8 if len(result.points) < 5 else 6.5, 3.3)
    page, panels = new_panels([group.label for group in groups], size)
    crossings = Crossings(result)
    looks: dict[str, dict[str, Any]] = {}
    for axes, part in zip(panels, parts, strict=True):
        _draw_panel(axes, part, crossings.outcomes, looks)
    notes = ["A bar at ½ is the 95% interval of the 50% point.", *crossings.notes()]
    if is_fitted(result.points).any():
        notes.append(
            "A fitted point has its logistic curve, and its trials in bins; larger markers hold "
            "more trials, and those far from the crossing may lie outside the frame."
        )
    if is_bracketed(result.points).any():
        notes.append("A shaded area holds every success rate that the certified brackets allow.")
    stars = {note for part in parts for note in marks.star_note(part)}
    return finish(page, result, [*notes, *stars])


def _draw_panel(
    axes: Axes, result: Result, outcomes: pd.DataFrame, looks: dict[str, dict[str, Any]]
) -> None:
    """Along k, it is against ρ unless the points share m. `looks` keeps each label's style."""
    key = searched_keys(result).iloc[0]
    against_rho = runs_along_k(result) and result.points["m"].nunique() > 1
    thresholds = count_thresholds(result)
    all_series = grid.split(result, grid.swept_keys(result))
    units = [float(series.points["m"].iloc[0]) if against_rho else 1.0 for series in all_series]
    styles = [looks.setdefault(series.label, series_style(len(looks))) for series in all_series]
    midpoints = column(result.points, "midpoint")
    is_wide = key == "problem.m" and np.fmax.reduce(midpoints) > 16 * np.fmin.reduce(midpoints)
    if is_wide or ("scale" in result.points and (result.points["scale"] == "log").all()):
        axes.set_xscale("log")
    else:
        whole = key in ("problem.k", "problem.m", "problem.N") and not against_rho
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10]))

    for series, unit, style in zip(all_series, units, styles, strict=True):
        point = int(series.points.index[0])
        label = literal(marks.series_label(result, series.label, series.points))
        if point in thresholds:
            k = _sample(thresholds[point], int(series.points["N"].iloc[0]))
            if is_bracketed(series.points).all():
                _draw_bounds(axes, thresholds[point], k, unit, {**style, "label": label})
            else:
                success = thresholds[point].success(k)
                axes.plot(k / unit, success, label=label, linewidth=0.6, zorder=3, **style)
        elif is_fitted(series.points).all():
            _draw_fit(axes, series.points, outcomes, unit, {**style, "label": label})
        _draw_theory(axes, result, series.points, unit)

    # The exact law's long tails and the open ends of intervals must not set the frame.
    if thresholds or len(outcomes):
        axes.set_xlim(axes.get_xlim())
    for series, unit, style in zip(all_series, units, styles, strict=True):
        if (law := exact_law(result, int(series.points.index[0]))) is not None:
            marks.draw_exact(axes, column(law, "k") / unit, column(law, "success"))
        _draw_intervals(axes, series.points, unit, style["color"])

    axes.axhline(0.5, color="0.8", linewidth=0.6, zorder=1)
    axes.set(xlabel=RHO_LABEL if against_rho else key_label(key), ylabel="Success rate")
    axes.set_ylim(-0.04, 1.04)


def _draw_intervals(axes: Axes, point: pd.DataFrame, unit: float, color: str) -> None:
    """Draws the interval of each crossing at a rate of ½, or the band that stands in for it."""
    for label, low, high in get_bands(point):
        style: dict[str, Any] = {"linewidth": 7, "alpha": 0.45, "solid_capstyle": "butt"}
        axes.plot([low[0] / unit, high[0] / unit], [0.5, 0.5], color=color, gid=label, **style)
        marks.explain(axes, label, **style)
    for edge in split_crossings(point):
        value, low, high = (part / unit for part in estimate(edge, "midpoint"))
        if np.isfinite(value[0]):
            ends = np.clip([low[0], high[0]], *axes.get_xlim())
            (bar,) = axes.plot(ends, [0.5, 0.5], "|-", color=color, markersize=6, zorder=3)
            bar.set(linewidth=1.5, linestyle="-" if np.isfinite(high - low).all() else ":")
            marks.flag_trials(axes, edge, value, np.array([0.5]))


def _draw_bounds(
    axes: Axes, thresholds: Thresholds, k: Floats, unit: float, style: dict[str, Any]
) -> None:
    """Shades the success rates that the brackets allow, at `k` and at every end of a bracket."""
    ends = np.concatenate([thresholds.recovered, thresholds.failed - 1])
    k = np.unique([*k, *ends, *(ends + 1)])
    low, high = thresholds.bound_success(k)
    axes.fill_between(k / unit, low, high, color=style["color"], alpha=0.2, label=style["label"])


def _draw_fit(
    axes: Axes, point: pd.DataFrame, outcomes: pd.DataFrame, unit: float, style: dict[str, Any]
) -> None:
    x, success = fitted_curve(point)
    label = style["label"] + _FINDINGS.get(point["crossing"].iloc[0], "")
    axes.plot(x / unit, success, zorder=3, **{**style, "label": label, "markevery": []})
    bins = bin_outcomes(point, outcomes)
    position = column(bins, "position")
    # The survey of the whole range would squeeze the crossing, so it does not set the frame.
    sets_frame = len(x) == 0 or x[0] == x[-1]
    for place, rate, trials in zip(position, bins["rate"], bins["trials"], strict=True):
        size = min(2 + 0.6 * np.sqrt(trials), 8)
        marker = Line2D([place / unit], [rate], **{**style, "markersize": size, "label": "_bin"})
        (axes.add_line if sets_frame else axes.add_artist)(marker)
    axes.autoscale_view()


def _sample(thresholds: Thresholds, N: int) -> Floats:
    """Whole k across the transition: all of them, unless there are too many to draw."""
    first, last = max(thresholds.recovered.min() - 1, 0), min(thresholds.failed.max() + 1, N)
    return np.unique(np.linspace(first, last, _MOST_MARKERS).round())


def _draw_theory(axes: Axes, result: Result, point: pd.DataFrame, unit: float) -> None:
    k = asymptotic_rho(result, point)[0] * point["m"].iloc[0]
    for name in curve_names(result, point) if np.isfinite(k) else []:
        axes.axvline(k / unit, **marks.asymptote_style(result, result.points, name))
    if np.isnan(k) and np.isfinite(midpoint := column(point, "midpoint_theory")[0]):
        law = marks.EXACT_LAW if has_theory(point, "exact").all() else "Asymptotic law"
        axes.plot(midpoint, 0.5, "k|", markersize=14, zorder=2.2, label=f"{law}, 50% point")
