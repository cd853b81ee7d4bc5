"""FIRENET's error after each inner iteration, beside the rates with restarts and without."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import ERROR_LABEL, series_style
from phaseline.figures.trace import MOST_TRIALS, draw_trials, drawable_errors, traces_by_point
from phaseline.result import Result, narrowed

_PLAN_KEYS = ("solver.restarts", "solver.inner")


def draw(result: Result) -> Page:
    """A column for each problem. Above, an exponential rate is straight; below, a power is."""
    keys = [key for key in grid.swept_keys(result) if not key.startswith("solver.")]
    problems = grid.split(result, keys)
    count = len(problems)
    titles = [problem.label for problem in problems]
    page, panels = new_panels(titles + [""] * count, columns=count)
    traces = traces_by_point(result)
    looks: dict[str, int] = {}
    for number, problem in enumerate(problems):
        runs = traces[traces["point"].isin(problem.points.index)]
        labels = _labels(narrowed(result, problem.points))
        for axes, scale in zip(panels[number::count], ("linear", "log"), strict=True):
            for point, label in labels.items():
                style = series_style(looks.setdefault(label, len(looks)))
                style |= {"linewidth": 0.9, "markersize": 0.7 * style["markersize"]}
                draw_trials(axes, runs[runs["point"] == point], label, style)
            for line in axes.lines:
                line.set_markevery(0.05)  # Evenly along the line, on either scale.
            if not np.isfinite(drawable_errors(runs)).any():
                axes.set(xlim=(1, 10), ylim=(1e-17, 10))
            axes.set(xscale=scale, yscale="log", xlabel="Inner iteration $n$")
            axes.set_ylabel(f"Error {ERROR_LABEL}" * (number == 0))
            axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
            _draw_rates(axes, result, runs)
    notes = [
        "The black lines show rates only: their heights are arbitrary, and they are not bounds.",
        "A round has p inner iterations. Noise and the signal's tail set a floor.",
    ]
    if result.points["trials"].max() > 1:
        notes.append(f"Each coloured line is one of the first {MOST_TRIALS} trials.")
    return finish(page, result, notes)


def _labels(problem: Result) -> dict[int, str]:
    """Each point's restarts, after whatever else tells its solver from the others."""
    keys = [key for key in grid.solver_keys(problem) if key not in _PLAN_KEYS]
    labels = {}
    for series in grid.split(problem, keys):
        for point in series.points.index:
            restarts, inner = (problem.settings[key][point] for key in _PLAN_KEYS)
            plan = f"{restarts} restarts, p = {inner}" if restarts else "No restarts"
            labels[point] = grid.join(series.label, plan)
    return labels


def _draw_rates(axes: Axes, result: Result, runs: pd.DataFrame) -> None:
    """1/n runs a little above the plain runs, and each exponential starts at an error of 1."""
    known = runs[np.isfinite(drawable_errors(runs))]
    known = known.join(result.settings[list(_PLAN_KEYS)], on="point")
    is_plain = known["solver.restarts"] == 0
    n = np.geomspace(1, runs["iteration"].to_numpy().max(initial=1), 200)
    if is_plain.any():
        height = 2 * (known["error"] * known["iteration"])[is_plain].quantile(0.1)
        axes.plot(n, height / n, ":", color="black", label="$1/n$ (rate only)")
    for inner in known.loc[~is_plain, "solver.inner"].unique():
        falling = np.exp(-np.minimum(n / inner, 700))
        axes.plot(n, falling, "--", color="black", linewidth=0.8, label="$e^{-n/p}$ (rate only)")
