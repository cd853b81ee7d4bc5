"""The panels on covering numbers: nets, brackets, dimension and uncovered mass."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from phaseline.arrays import Floats, column, estimate
from phaseline.figures import marks
from phaseline.figures.style import literal, use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves

BRACKET_LABEL = "ln(covering number)"
_UPPER: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9}
_LOWER: dict[str, Any] = {"linestyle": "-", "linewidth": 0.9}
_SUDAKOV: dict[str, Any] = {"linestyle": (0, (1, 1.5)), "linewidth": 1.2}
_CERTIFIED: dict[str, Any] = {"marker": "2", "markersize": 6, "linestyle": "none"}
_SATURATED: dict[str, Any] = {"marker": "x", "markersize": 5, "linestyle": "none"}


def draw_net(axes: Axes, sweep: Sweep, curve: Curve) -> None:
    """The net's size between its bounds, in decimal logarithms, since the formulas overflow."""
    (curve,) = _label_axis(axes, sweep, [curve])
    points, x, colour = curve.points, curve.x, curve.style["color"]
    lower, upper = (column(points, name) / np.log(10) for name in ("log_lower", "log_upper"))
    _draw_formulas(axes, x, lower, upper, "black")
    axes.plot(
        x,
        np.log10(column(points, "covering_lower")),
        color="0.15",
        **_CERTIFIED,
        label="Certified lower bound",
        zorder=2.8,
    )
    _draw_saturated(axes, curve, np.log10(column(points, "centres_median")), colour)
    axes.set_ylabel("Covering number, net size")
    draw_curves(axes, [curve], _log_sizes)
    bottom, top = axes.get_ylim()
    axes.set_ylim(min(bottom, np.ceil(top) - 2), max(top, np.floor(bottom) + 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("$10^{{{x:.0f}}}$"))


def draw_dimension(axes: Axes, sweep: Sweep, curves: list[Curve]) -> None:
    """The slope of the net's growth."""
    axes.set_ylabel("Median dimension")
    draw_curves(axes, _label_axis(axes, sweep, curves), "dimension_median", flags=False)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))


def draw_uncovered(axes: Axes, sweep: Sweep, curves: list[Curve]) -> None:
    """The share of fresh points that the net misses; a share of zero is shown by its upper end."""
    curves = _label_axis(axes, sweep, curves)
    axes.set_ylabel("Uncovered mass")
    use_log_y(axes, column(sweep.result.points, "uncovered_mass_high"))
    for curve in curves:
        value, _, high = estimate(curve.points, "uncovered_mass")
        limits = np.where(value == 0, high, np.nan)
        marks.draw_limits(axes, curve.x, limits, curve.style["color"], "None missed: upper limit")
    draw_curves(axes, curves, "uncovered_mass", flags=False)


def draw_measurements(axes: Axes, sweep: Sweep, curves: list[Curve]) -> None:
    """The measurements that a generator's net predicts, below those from its Lipschitz bound."""
    axes.set_ylabel("Predicted measurements $m$")
    for curve in _label_axis(axes, sweep, curves):
        points, colour = curve.points, curve.style["color"]
        of_net, saturated = column(points, "m_net"), column(points, "saturated") > 0
        axes.plot(curve.x, np.where(saturated, np.nan, of_net), **curve.style)
        axes.plot(curve.x, column(points, "m_covering"), color=colour, **_UPPER)
    axes.set_ylim(bottom=0)


def draw_bracket(axes: Axes, sweep: Sweep, curves: list[Curve]) -> None:
    """Bounds on the covering number's logarithm: two formulas, and one from the measured width."""
    axes.set_ylabel(BRACKET_LABEL)
    use_log_y(axes, *(column(sweep.result.points, name) for name in ("log_upper", "log_sudakov")))
    for curve in _label_axis(axes, sweep, curves):
        points, x, colour = curve.points, curve.x, curve.style["color"]
        lower, upper, sudakov = (column(points, f"log_{n}") for n in ("lower", "upper", "sudakov"))
        _draw_formulas(axes, x, lower, upper, colour)
        (line,) = axes.plot(x, sudakov, **{**curve.style, **_SUDAKOV, "markersize": 2.5})
        line.set(label=literal(curve.label), zorder=3)
        marks.flag_trials(axes, points, x, sudakov)
    marks.explain(axes, "Sudakov's upper bound, from the measured width", **_SUDAKOV)


def draw_close_up(axes: Axes, sweep: Sweep, curve: Curve) -> None:
    """One bracket on a linear scale, where Sudakov's bound would leave it no room."""
    (curve,) = _label_axis(axes, sweep, [curve])
    lower, upper = (column(curve.points, name) for name in ("log_lower", "log_upper"))
    _draw_formulas(axes, curve.x, lower, upper, curve.style["color"])
    axes.set(ylabel=BRACKET_LABEL, ylim=(0, None))


def _label_axis(axes: Axes, sweep: Sweep, curves: list[Curve]) -> list[Curve]:
    """Returns the curves as they are drawn: a radius is inverted, so that covering numbers rise."""
    if sweep.along != "geometry.radius":
        sweep.label_axis(axes)
        return curves
    axes.set(xscale="log", xlabel="Inverse radius $1/r$")
    return [replace(curve, x=1 / curve.x) for curve in curves]


def _draw_formulas(axes: Axes, x: Floats, lower: Floats, upper: Floats, colour: str) -> None:
    for name, y, style in (("Upper", upper, _UPPER), ("Lower", lower, _LOWER)):
        if np.isfinite(y).any():
            marker = "_" if len(x) == 1 else ""
            axes.plot(x, y, color=colour, marker=marker, markersize=12, gid=name, **style)
            marks.explain(axes, f"{name} bound, by formula", **style)
    axes.fill_between(
        x, lower, upper, color=colour, alpha=0.06 if colour == "black" else 0.18, linewidth=0
    )


def _draw_saturated(axes: Axes, curve: Curve, y: Floats, colour: str) -> None:
    if (rows := column(curve.points, "saturated") > 0).any():
        axes.plot(curve.x[rows], y[rows], color=colour, zorder=3, gid="saturated", **_SATURATED)
        marks.explain(axes, "Saturated net: not an estimate", **_SATURATED)


def _log_sizes(points: pd.DataFrame) -> marks.Estimate:
    value, low, high = estimate(points, "centres_median")
    value = np.where(column(points, "saturated") > 0, np.nan, value)
    return np.log10(value), np.where(low > 0, np.log10(np.maximum(low, 1)), -np.inf), np.log10(high)
