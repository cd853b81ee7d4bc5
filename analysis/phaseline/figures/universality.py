"""The 50% curves of several ensembles on one figure, and their distance from theory."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.arrays import Floats, column, estimate
from phaseline.figures import marks
from phaseline.figures.crossings import Crossings
from phaseline.figures.page import Page, finish, new_page
from phaseline.figures.style import DELTA_LABEL, MIDPOINT_LABEL, delta_scale, series_style
from phaseline.midpoints import midpoints
from phaseline.result import Result
from phaseline.theory import asymptotic_rho


def draw(result: Result) -> Page:
    """Above, the curves; below, each minus its asymptotic curve.

    Subtracting the exact law from some series alone would pass off a finite-size shift in the
    others as a breach of universality. So that law is a line in the lower panel.
    """
    page = new_page(6.5, 5.4)
    upper, lower = page.subplots(2, 1, sharex=True, height_ratios=(3, 2))
    upper.set_xscale(delta_scale(column(result.points, "delta")))
    logarithmic = upper.get_xscale() == "log"
    all_series = grid.split_by_N(result)
    curves = [midpoints(result, series.points) for series in all_series]
    step = _spacing(curves, logarithmic=logarithmic) * min(0.7 / len(curves), 0.1)

    crossings = Crossings(result)
    for number, (series, curve) in enumerate(zip(all_series, curves, strict=True)):
        style = series_style(number)
        delta = column(curve, "delta")
        value, low, high = (part / column(curve, "m") for part in estimate(curve, "midpoint"))
        label = marks.series_label(result, series.label, curve)
        marks.draw_estimates(upper, delta, (value, low, high), label, {**style, "linewidth": 0.6})
        marks.flag_trials(upper, curve, delta, value)
        crossings.draw_marks(upper, curve, delta, style["color"], column(curve, "m"))

        shift = step * (number - (len(curves) - 1) / 2)
        x = delta * np.exp(shift) if logarithmic else delta + shift
        theory = asymptotic_rho(result, curve)
        deviation = (value - theory, low - theory, high - theory)
        marks.draw_estimates(lower, x, deviation, "", {**style, "linestyle": "none"})

    _draw_theory(upper, lower, result, curves)
    upper.set_ylabel(MIDPOINT_LABEL)
    lower.set(xlabel=DELTA_LABEL, ylabel=r"$\rho_{50}$ − asymptotic curve")
    page.align_ylabels()
    shifted = ["In the lower panel, series are shifted sideways to part them."] * (len(curves) > 1)
    return finish(page, result, [*shifted, *crossings.notes(), *marks.interval_notes(result)])


def _draw_theory(upper: Axes, lower: Axes, result: Result, curves: list[pd.DataFrame]) -> None:
    # The measurements set the frame; the stored curves run over all δ.
    upper.set(xlim=upper.get_xlim(), ylim=upper.get_ylim())
    marks.draw_asymptotes(upper, result, result.points)
    lower.axhline(0, color="0.5", linewidth=0.6, zorder=1)
    exact = pd.concat(curve[np.isfinite(marks.exact_rho(curve))] for curve in curves)
    sizes = sorted(exact["N"].unique())
    which = f"$N$ = {', '.join(map(str, sizes))}" if len(sizes) <= 3 else "each $N$"
    for _, rows in exact.drop_duplicates(["N", "m"]).sort_values("m").groupby("N"):
        delta, rho = column(rows, "delta"), marks.exact_rho(rows)
        label = f"Exact Gaussian law, {which}"
        marks.draw_exact(upper, delta, rho, label)
        marks.draw_exact(lower, delta, rho - asymptotic_rho(result, rows), label)


def _spacing(curves: list[pd.DataFrame], *, logarithmic: bool) -> float:
    """The usual distance between neighbours in δ."""
    places: list[Floats] = [column(curve, "delta") for curve in curves]
    gaps = np.concatenate([np.diff(np.log(x) if logarithmic else x) for x in places])
    return float(np.median(gaps)) if gaps.size else float(places[0][0]) / 10
