"""The success rate and the median error of a recovery study, along one axis."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phaseline.arrays import Floats, column, estimate
from phaseline.figures import marks
from phaseline.figures.page import Page, finish, new_page
from phaseline.figures.style import ERROR_LABEL, literal
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.result import Result
from phaseline.theory import curve_names, interpolate_curve

_ERROR_FLOOR = 1e-17


def draw(result: Result) -> Page:
    """Along the numeric key with the most values; one series for each choice of the others."""
    page = new_page(7.0, 2.9)
    left, right = page.subplots(1, 2, sharex=True)
    sweep = Sweep(result)
    curves = sweep.curves()
    right.set_yscale("log")
    if not np.isfinite(column(result.points, "error_median")).any():
        right.set_ylim(_ERROR_FLOOR, 10)
    sweep.label_axis(left, right)
    along_k = sweep.along in ("problem.k", "problem.rho")
    k = column(result.points, "k")
    is_bounded = np.isfinite(column(result.points, "error_bound_median")).any()
    if along_k and is_bounded and k.max() >= 16 * k.min() > 0:
        left.set_xscale("log")  # The bound holds only for the first few k.

    for curve in curves:
        marks.draw_exact(left, curve.x, column(curve.points, "success_theory"))
        _draw_asymptote(left, result, curve.points, curve.x)
        _draw_bound(right, curve, along_k=along_k)
    draw_curves(left, curves, "success_rate")
    draw_curves(right, curves, _errors, flags=False)
    marks.draw_thresholds(right, result)
    left.set(ylabel="Success rate", ylim=(-0.04, 1.04))
    right.set_ylabel(f"Median error {ERROR_LABEL}")
    return finish(page, result, [*_error_notes(result), *marks.interval_notes(result)])


def _errors(points: pd.DataFrame) -> marks.Estimate:
    value, low, high = (np.maximum(e, _ERROR_FLOOR) for e in estimate(points, "error_median"))
    return value, np.where(column(points, "error_median_low") <= 0, -np.inf, low), high


def _draw_bound(axes: Axes, curve: Curve, *, along_k: bool) -> None:
    """The coherence bound where it holds, and the last k at which it does."""
    bound = np.maximum(column(curve.points, "error_bound_median"), _ERROR_FLOOR)
    holds = np.isfinite(bound)
    if not holds.any():
        return
    (line,) = axes.plot(curve.x, np.where(holds, bound, np.nan), "*-.", color="black")
    owner = "" if curve.label.startswith("Measured") else f" for {literal(curve.label)}"
    line.set(label=f"Coherence bound{owner}", markersize=4, linewidth=0.9, zorder=2.2)
    last = curve.x[holds].max()
    if along_k and (column(curve.points, "trials")[curve.x > last] > 0).any():
        label = "Coherence limit (last point with a bound)"
        axes.axvline(last, color="0.45", linestyle=(0, (6, 3)), linewidth=0.7, label=label)


def _draw_asymptote(axes: Axes, result: Result, points: pd.DataFrame, x: Floats) -> None:
    """A vertical line where the series' path through (δ, ρ) meets the asymptotic curve."""
    path = np.linspace(x[0], x[-1], 2000)
    N, m, k = (np.interp(path, x, column(points, size)) for size in ("N", "m", "k"))
    for name in curve_names(result, points):
        gap = k / m - interpolate_curve(result.theory[name], m / N)
        for i in np.flatnonzero((gap[:-1] * gap[1:] <= 0) & (gap[:-1] != gap[1:]))[:1]:
            place = path[i] + (path[i + 1] - path[i]) * gap[i] / (gap[i] - gap[i + 1])
            axes.axvline(place, **marks.asymptote_style(result, result.points, name))


def _error_notes(result: Result) -> list[str]:
    errors = column(result.points, "error_median")
    notes = []
    if (errors < _ERROR_FLOOR).any():
        notes.append(f"Errors of zero are drawn at {_ERROR_FLOOR:g}.")
    if np.isinf(errors).any():
        notes.append("Infinite median errors are not drawn.")
    return notes
