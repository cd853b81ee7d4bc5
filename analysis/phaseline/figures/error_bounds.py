"""Each trial's error against the bounds for a MAP estimate."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.error_bounds import bounded_trials, count_above, has_bound
from phaseline.figures import marks
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import ERROR_LABEL, literal, series_style
from phaseline.figures.sweep import Sweep
from phaseline.result import Result, narrowed

_DOT: dict[str, Any] = {"linestyle": "none", "markersize": 3, "markeredgewidth": 0.5}
_HEURISTIC: dict[str, Any] = {**_DOT, "marker": "o", "fillstyle": "none"}
_NOT_CONCAVE: dict[str, Any] = {**_DOT, "marker": "x", "markersize": 4.5, "color": "black"}


def draw(result: Result) -> Page:
    """A panel for each bound, and a series for each choice of the keys other than the axis."""
    result = narrowed(result, result.points[has_bound(result)])
    trials = bounded_trials(result)
    is_width = trials["bound_kind"] == "mean_width"
    candidates = [
        ("Corrected denoising bound", "error_bound", trials[~is_width]),
        ("Published denoising bound", "error_bound_published", trials[~is_width]),
        ("Mean-width bound", "error_bound", trials[is_width]),
    ]
    bounds = [bound for bound in candidates if len(bound[2])] or candidates[:1]
    page, panels = new_panels([""] * len(bounds), (4.0, 3.6))
    for axes, (label, name, own) in zip(panels, bounds, strict=True):
        axes.set_title(f"{count_above(own, name):,} of {own[name].count():,} trials above it")
        axes.set(xlabel=label, xscale="log", yscale="log")
        for number, (method, points) in enumerate(_series(result)):
            _draw_trials(axes, own[own["point"].isin(points.index)], name, method, number)
        _draw_diagonal(axes)
    panels[0].set_ylabel(f"Error {ERROR_LABEL}")
    notes = ["Each mark is a trial. Bounds are relative to ‖x‖, as the error is."]
    if missing := int(trials["error_bound"].isna().sum()):
        notes.append(f"Not drawn: {missing:,} with no bound, as the density is far from concave.")
    return finish(page, result, notes)


def _series(result: Result) -> list[tuple[str, pd.DataFrame]]:
    """Labelled methods go by their label alone, and others by all keys but the axis."""
    if grid.is_labelled(result).all():
        return [(str(label), points) for label, points in result.settings.groupby("solver.label")]
    return [(curve.label, curve.points) for curve in Sweep(result).curves()]


def _draw_trials(axes: Axes, trials: pd.DataFrame, name: str, label: str, number: int) -> None:
    for kind, own in trials.groupby("bound_kind"):
        style = {**series_style(number), **_DOT, "fillstyle": "full"}
        if kind == "heuristic":
            style["fillstyle"] = "none"
            marks.explain(axes, "Hollow: a heuristic, for a flow that is not affine", **_HEURISTIC)
        axes.plot(own[name], own["error"], label=literal(label), zorder=3, **style)
    if len(bent := trials[(trials["concave"] == 0) & trials[name].notna()]):
        label = "The log-density is not concave"
        axes.plot(bent[name], bent["error"], label=label, zorder=3.5, **_NOT_CONCAVE)


def _draw_diagonal(axes: Axes) -> None:
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    ends = limits.min(), limits.max()
    axes.plot(ends, ends, color="black", linewidth=0.7, zorder=2, label="Error = bound")
    axes.fill_between(ends, ends, ends[1], label="The bound fails", **marks.VACUOUS)
    axes.set(xlim=ends, ylim=ends)
