"""Finite-size scaling: a transition's place and width against N."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.arrays import column, estimate
from phaseline.figures import marks
from phaseline.figures.crossings import Crossings
from phaseline.figures.page import Page, finish, new_page
from phaseline.figures.style import MIDPOINT_LABEL, literal, series_style
from phaseline.power_law import FEWEST_TRIALS, fit_width, too_few_trials
from phaseline.result import Result
from phaseline.theory import asymptotic_rho, curve_names
from phaseline.thresholds import certified_ranges, is_bracketed


def draw(result: Result) -> Page:
    """One series for each δ and each choice of components. Without widths there is one panel."""
    few = too_few_trials(result.points)
    has_widths = (~few & ~is_bracketed(result.points)).any()
    page = new_page(7.0 if has_widths else 5.5, 2.9)
    panels = page.subplots(1, 2 if has_widths else 1, sharex=True, squeeze=False)[0]
    panels[0].set(xscale="log", xlabel="Unknowns $N$", ylabel=MIDPOINT_LABEL)
    # Left to Matplotlib, a logarithmic axis collapses around a single value.
    panels[0].set_xlim(result.points["N"].min() / 1.25, result.points["N"].max() * 1.25)
    _tick_sizes(panels[0], result)

    all_series = grid.split_by_delta(result)
    notes = _draw_midpoints(panels[0], result, all_series)
    if has_widths:
        _draw_widths(panels[1], all_series)
    if few.any():
        notes.append(f"No width is drawn or fitted from fewer than {FEWEST_TRIALS} decided trials.")
    if any(np.ptp(column(series.points, "delta")) > 1e-3 for series in all_series):
        notes.append("Theory is taken at each point's own m/N, which rounding moves off δ.")
    return finish(page, result, notes)


def _tick_sizes(axes: Axes, result: Result) -> None:
    """Sizes that are all powers of two are ticked as such."""
    powers = np.log2(np.unique(column(result.points, "N")))
    if (powers == powers.round()).all():
        powers = powers[:: -(-len(powers) // 9)]
        axes.set_xticks(2**powers, [f"$2^{{{power:.0f}}}$" for power in powers])
        axes.set_xticks([], minor=True)


def _draw_midpoints(axes: Axes, result: Result, all_series: list[grid.Series]) -> list[str]:
    """Returns the notes. Where an interval is unbounded, the certified range takes its place."""
    value, low, high = estimate(result.points, "midpoint")
    unbounded = pd.Series(np.isfinite(value) & np.isinf(high), index=result.points.index)
    ranges = certified_ranges(result) if unbounded.any() else pd.DataFrame(index=unbounded.index)
    boxed = unbounded & (column(ranges, "failed_k") <= column(result.points, "N"))
    crossings = Crossings(result)
    for number, series in enumerate(all_series):
        points = series.points
        style = {**series_style(number), "linestyle": "none"}
        N, m = column(points, "N"), column(points, "m")
        value, low, high = (part / m for part in estimate(points, "midpoint"))
        if (rows := boxed[points.index].to_numpy()).any():
            ends = ranges.loc[points.index]
            bottom, top = (column(ends, end)[rows] / m[rows] for end in ("recovered_k", "failed_k"))
            box = axes.vlines(N[rows], bottom, top, style["color"], linewidth=7, alpha=0.3)
            box.set(label="Certified range of all thresholds", zorder=2.15)
            low[rows] = high[rows] = np.nan
        label = marks.series_label(result, series.label, points)
        marks.draw_estimates(axes, N, (value, low, high), label, style)
        marks.flag_trials(axes, points, N, value)
        crossings.draw_marks(axes, points, N, style["color"], m)
        _draw_theory(axes, result, points)

    has_no_bars = (boxed | is_bracketed(result.points)).all()
    notes = marks.star_note(result) if has_no_bars else marks.interval_notes(result)
    if boxed.any():
        notes.append(
            "Where too few trials leave the 95% interval unbounded, a band runs from the least k "
            "certified to succeed to the greatest certified to fail. It has no confidence level."
        )
    return notes + crossings.notes()


def _draw_widths(axes: Axes, all_series: list[grid.Series]) -> None:
    axes.set(xlabel="Unknowns $N$", ylabel=r"Width in $\rho$ (standard deviation of $k^*/m$)")
    for number, series in enumerate(all_series):
        points = series.points[~too_few_trials(series.points)]
        if (column(points, "width") > 0).any():
            axes.set_yscale("log")
        style = {**series_style(number), "linestyle": "none"}
        N, m = column(points, "N"), column(points, "m")
        # Zero is infinitely far down a logarithmic axis.
        value, low, high = (np.where(p > 0, p / m, -np.inf) for p in estimate(points, "width"))
        marks.draw_estimates(axes, N, (value, low, high), "", style)
        _draw_fit(axes, series, style["color"])
        theory = column(points, "width_theory") / m
        marks.draw_exact(axes, N, np.where(theory > 0, theory, np.nan))

    bottom, top = axes.get_ylim()
    if axes.get_yscale() == "log" and top < 1.5 * bottom:
        axes.set_ylim(bottom / 1.5, top * 1.5)


def _draw_fit(axes: Axes, series: grid.Series, colour: str) -> None:
    if fit := fit_width(series.points):
        ends = fit.sizes[[0, -1]]
        name = literal(grid.join("Fit", series.label))
        label = rf"{name}: width $\propto N^a$, $a$ = {str(fit).replace('-', '−')}"
        width = fit.scale * ends**fit.exponent
        axes.plot(ends, width, color=colour, alpha=0.45, linewidth=2.4, label=label, zorder=2.15)


def _draw_theory(axes: Axes, result: Result, points: pd.DataFrame) -> None:
    N = column(points, "N")
    marks.draw_exact(axes, N, marks.exact_rho(points))
    for name in curve_names(result, points):
        style = marks.asymptote_style(result, points, name)
        axes.plot(N, asymptotic_rho(result, points), marker="_" if len(N) == 1 else "", **style)
