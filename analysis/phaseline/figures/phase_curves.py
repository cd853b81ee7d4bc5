"""The phase diagram of several solvers: a 50% curve for each, with no shading."""

import pandas as pd

from phaseline import grid
from phaseline.arrays import column, estimate
from phaseline.figures import marks
from phaseline.figures.crossings import Crossings
from phaseline.figures.page import Page, finish, label_outer, new_panels
from phaseline.figures.style import DELTA_LABEL, MIDPOINT_LABEL, delta_scale, series_style
from phaseline.figures.sweep import Curve, draw_curves
from phaseline.result import Result
from phaseline.theory import has_theory


def draw(result: Result) -> Page:
    """One panel for each N and each choice of the other components."""
    keys = grid.solver_keys(result)
    solvers = grid.split(result, keys)
    planes = grid.split_by_N(result, without=keys)
    page, panels = new_panels([plane.label for plane in planes], (5.8, 4.2))
    crossings = Crossings(result)
    for axes, plane in zip(panels, planes, strict=True):
        axes.set_xscale(delta_scale(column(result.points, "delta")))
        curves = []
        for number, solver in enumerate(solvers):
            points = plane.points[plane.points.index.isin(solver.points.index)].sort_values("m")
            style = {**series_style(number), "linewidth": 0.8}
            if len(points):
                curves.append(Curve(solver.label, points, column(points, "delta"), style))
                crossings.draw_marks(
                    axes, points, curves[-1].x, style["color"], column(points, "m")
                )
        draw_curves(axes, curves, _midpoint_rho)
        axes.set(xlim=axes.get_xlim(), ylim=(0, axes.get_ylim()[1]))
        marks.draw_asymptotes(axes, result, plane.points[_is_covered(plane.points)])
        exact = (
            plane.points[has_theory(plane.points, "exact")].drop_duplicates("m").sort_values("m")
        )
        marks.draw_exact(axes, column(exact, "delta"), marks.exact_rho(exact), joined=False)
    label_outer(panels, DELTA_LABEL, MIDPOINT_LABEL)

    covered = [solver.label for solver in solvers if _is_covered(solver.points).any()]
    notes = [marks.BARS_NOTE, *crossings.notes()]
    notes.append(f"Theory applies to: {'; '.join(covered)}." if covered else "No theory applies.")
    return finish(page, result, notes)


def _is_covered(points: pd.DataFrame) -> "pd.Series[bool]":
    return has_theory(points, "exact", "asymptotic")


def _midpoint_rho(points: pd.DataFrame) -> marks.Estimate:
    value, low, high = (part / column(points, "m") for part in estimate(points, "midpoint"))
    return value, low, high
