"""The 50% point of a transition along any key, against the key that is swept."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.crossings import Crossings
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import is_geometric, key_label, use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.fits import searched_keys
from phaseline.power_law import fit_measurements, grows_with_k
from phaseline.result import Result
from phaseline.theory import has_theory


def draw(result: Result) -> Page:
    """One panel for each key that is searched along."""
    parts = grid.parts(result, "transition.along")
    page, panels = new_panels([""] * len(parts))
    crossings = Crossings(result)
    first_style = 0
    for axes, part in zip(panels, parts, strict=True):
        sweep = Sweep(part, first_style=first_style)
        sweep.label_axis(axes)
        key = searched_keys(part).iloc[0]
        axes.set_ylabel(f"{key_label(key)} at 50% success")
        midpoints = column(part.points, "midpoint")
        if is_geometric(midpoints) or "log" in set(part.points.get("scale", [])):
            use_log_y(axes, midpoints)
        curves = sweep.curves(f"along {key.removeprefix('problem.')}" if len(parts) > 1 else "")
        if grows_with_k(part) and (column(part.points, "k") > 0).all():
            curves = _draw_growth(axes, part, curves)
        draw_midpoints(axes, curves, crossings)
        first_style += len(curves)
    return finish(page, result, [*marks.interval_notes(result), *crossings.notes()])


def _draw_growth(axes: Axes, result: Result, curves: list[Curve]) -> list[Curve]:
    """Draws each power law, and returns the curves with its exponent in place of their line."""
    axes.set_xscale("log")
    use_log_y(axes, column(result.points, "midpoint"))
    if "generator" in set(result.settings["signal.name"]):
        axes.set_xlabel("Latent dimension or nonzero entries $k$")
    fitted = []
    for curve in curves:
        if (fit := fit_measurements(curve.points)) is None:
            fitted.append(curve)
            continue
        line = fit.scale * fit.sizes**fit.exponent
        axes.plot(fit.sizes, line, color=curve.style["color"], linewidth=0.8, gid="fit")
        marks.explain(axes, r"Fit of $m \propto k^a$, with the 95% interval of $a$", linewidth=0.8)
        label = f"{curve.label}: a = {fit.exponent:.2f} [{fit.low:.2f}, {fit.high:.2f}]"
        fitted.append(replace(curve, label=label, style={**curve.style, "linestyle": "none"}))
    return fitted


def draw_midpoints(axes: Axes, curves: list[Curve], crossings: Crossings) -> None:
    """The midpoints, with their theory where it applies."""
    for curve in curves:
        theory = column(curve.points, "midpoint_theory")
        marks.draw_exact(axes, curve.x, np.where(has_theory(curve.points, "exact"), theory, np.nan))
        if (rows := has_theory(curve.points, "asymptotic").to_numpy()).any():
            axes.plot(curve.x[rows], theory[rows], "k_--", zorder=2.1, label="Asymptotic law")
        crossings.draw_marks(axes, curve.points, curve.x, curve.style["color"])
    draw_curves(axes, [_unjoin_mixed_trends(curve) for curve in curves], "midpoint")


def _unjoin_mixed_trends(curve: Curve) -> Curve:
    """Removes the line of a curve that would join a rising crossing to a falling one."""
    is_mixed = {"rises", "falls"} <= set(curve.points.get("trend", []))
    return replace(curve, style={**curve.style, "linestyle": "none"}) if is_mixed else curve
