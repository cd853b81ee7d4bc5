"""The fastest solver that succeeds, in each cell of the phase diagram."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize

from phaseline import grid
from phaseline.arrays import column
from phaseline.figures import cells, marks
from phaseline.figures.page import Page, finish, label_outer, new_panels
from phaseline.figures.style import DELTA_LABEL, RHO_LABEL, delta_scale, literal, series_style
from phaseline.result import UNCONVERGED, UNDECIDED, Result
from phaseline.theory import has_theory

_LEAST_SUCCESS = 0.9
_NOBODY = "0.9"


def draw(result: Result) -> Page:
    """One panel for each N and each choice of the other components."""
    keys = grid.solver_keys(result)
    solvers = grid.split(result, keys)
    numbers = pd.concat(pd.Series(n, series.points.index) for n, series in enumerate(solvers))
    colours = [*(series_style(number)["color"] for number in range(len(solvers))), _NOBODY]
    planes = grid.split_by_N(result, without=keys)
    page, panels = new_panels([plane.label for plane in planes], (5.2, 4.2))
    winners: set[float] = set()
    for axes, plane in zip(panels, planes, strict=True):
        rivals = plane.points.assign(solver=numbers).groupby(["m", "k"])
        table = pd.DataFrame([_judge(cell, nobody=len(solvers)) for _, cell in rivals])
        axes.set_xscale(delta_scale(column(result.points, "delta")))
        _draw_cells(axes, table, colours)
        marks.draw_asymptotes(
            axes, result, plane.points[has_theory(plane.points, "exact", "asymptotic")]
        )
        winners.update(table["winner"])

    names = [s.label + ("" if n in winners else " (nowhere)") for n, s in enumerate(solvers)]
    for name, colour in zip([*names, "None succeeds"], colours, strict=True):
        swatch = {"marker": "s", "markersize": 8, "linestyle": "none", "zorder": 3}
        marks.explain(panels[0], literal(name), color=colour, **swatch)
    label_outer(panels, DELTA_LABEL, RHO_LABEL)
    note = (
        "Each cell shows the solver with the least median time among those that succeed in at "
        f"least {_LEAST_SUCCESS:.0%} of the trials. A ring refers to that solver alone."
    )
    return finish(page, result, [note])


def _judge(cell: pd.DataFrame, nobody: int) -> dict[str, object]:
    """The winner is NaN while none succeeds and some have no decided trial."""
    able = cell[cell["success_rate"] >= _LEAST_SUCCESS].sort_values("solver_seconds_median")
    waits = bool(cell["success_rate"].isna().any())
    row: dict[str, object] = {name: cell[name].iloc[0] for name in ("m", "k", "delta", "rho")}
    row |= {status: able[status].iloc[:1].sum() for status in UNCONVERGED}
    row |= {status: cell[status].sum() for status in UNDECIDED}
    if able.empty:
        return {**row, "winner": np.nan if waits else nobody, "is_open": False}
    rivals = able.iloc[1:]
    overlaps = (
        rivals["solver_seconds_median_low"] <= able["solver_seconds_median_high"].iloc[0]
    ).any()
    return {**row, "winner": able["solver"].iloc[0], "is_open": waits or overlaps}


def _draw_cells(axes: Axes, table: pd.DataFrame, colours: list[str]) -> None:
    strips, limits = cells.grid_strips(table, "winner")
    delta, rho = column(table, "delta"), column(table, "rho")
    norm = Normalize(-0.5, len(colours) - 0.5)
    cells.draw_strips(axes, np.unique(delta), strips, ListedColormap(colours), norm)
    axes.set_ylim(limits)
    marks.flag_trials(axes, table, delta, rho, size=6)
    if (rows := table["is_open"].to_numpy(bool)).any():
        (dots,) = axes.plot(delta[rows], rho[rows], "o", color="white", markersize=3, zorder=2.3)
        dots.set(markeredgecolor="0.2", markeredgewidth=0.4)
        dots.set_label("Lead uncertain: 95% intervals overlap, or a rival has not run")
