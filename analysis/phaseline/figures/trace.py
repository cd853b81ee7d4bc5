"""A solver's error after each iteration, beside its state evolution."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from phaseline import grid
from phaseline.arrays import Floats, column
from phaseline.figures import marks
from phaseline.figures.page import Page, finish, new_page
from phaseline.figures.style import COLOURS, ERROR_LABEL, literal, series_style
from phaseline.result import Result

MOST_TRIALS = 20
_MOST_LABELS = 24
_MARKERS_PER_LINE = 30


def draw(result: Result) -> Page:
    """One colour for each point, and one thin line for each trial."""
    page = new_page(6.5, 3.8)
    axes = page.subplots()
    traces = traces_by_point(result)
    labels = {
        series.points.index[0]: series.label
        for series in grid.split(result, grid.swept_keys(result))
    }
    count = traces["point"].nunique()
    stride = max(-(-count // _MOST_LABELS), 1)
    for number, (point, rows) in enumerate(traces.groupby("point")):
        label = (labels.get(point) or "Measured") if number % stride == 0 else ""
        draw_trials(axes, rows, label, _style(number, count))

    drawable = np.isfinite(drawable_errors(traces))
    if not drawable.any():
        axes.set_ylim(1e-17, 10)
    axes.set(yscale="log", xlabel="Iteration", ylabel=f"Error {ERROR_LABEL}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    # The measurements set the frame; theory goes on falling after a solver has stopped.
    axes.set(xlim=(0, axes.get_xlim()[1]), ylim=axes.get_ylim())
    if "state_evolution" in result.theory:
        for _, rows in result.theory["state_evolution"].groupby("point"):
            (line,) = axes.plot(column(rows, "iteration"), drawable_errors(rows), color="black")
            line.set(label="State evolution", linewidth=0.8, zorder=2.2)
    marks.draw_thresholds(axes, result)

    notes = ["Each coloured line is one trial."]
    if result.points["trials"].max() > MOST_TRIALS:
        notes.append(f"The first {MOST_TRIALS} of each point are drawn.")
    if stride > 1:
        notes.append(f"The legend names one point in {stride}.")
    if (~np.isin(result.points.index[result.points["trials"] > 0], traces["point"])).any():
        notes.append("Points whose solver reports no iterates are not drawn.")
    if not drawable.all():
        notes.append("Errors that are zero or not finite are not drawn.")
    return finish(page, result, notes)


def traces_by_point(result: Result) -> pd.DataFrame:
    """The traces, with the `point` of each row."""
    owners = result.read_trials(["point"])["point"].to_numpy()
    return result.traces.assign(point=owners[result.traces["row"].to_numpy()])


def _style(number: int, count: int) -> dict[str, Any]:
    style = {**series_style(number), "linewidth": 0.5}
    if count > len(COLOURS):
        style["color"] = mpl.colormaps["viridis"](0.9 * number / (count - 1))
    return style


def draw_trials(axes: Axes, rows: pd.DataFrame, label: str, style: dict[str, Any]) -> None:
    """Markers go on the first trial alone, so that they do not bury the others."""
    drawn = rows[rows["row"].isin(rows["row"].unique()[:MOST_TRIALS])]
    for number, (_, trial) in enumerate(drawn.groupby("row")):
        (line,) = axes.plot(column(trial, "iteration"), drawable_errors(trial), **style)
        if number == 0:
            every = max(len(trial) // _MARKERS_PER_LINE, 1)
            line.set(label=literal(label), markevery=every, zorder=3)
        else:
            line.set(marker="", alpha=0.45, zorder=2)


def drawable_errors(table: pd.DataFrame) -> Floats:
    """NaN where a logarithmic axis has no place for the error."""
    errors = column(table, "error")
    return np.where(np.isfinite(errors) & (errors > 0), errors, np.nan)
