"""The measurements that recovery takes, beside those that three arguments predict."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.crossings import Crossings
from phaseline.figures.midpoint import draw_midpoints
from phaseline.figures.page import Page, finish, label_outer, new_panels
from phaseline.figures.style import key_label
from phaseline.figures.sweep import Curve, Sweep
from phaseline.result import Result

_PREDICTIONS = {
    "m_coherence": ("From coherence", "#882255", (0, (1, 1.5))),
    "m_covering": ("From covering numbers", "#8C510A", (0, (5, 1.5, 1, 1.5))),
    "m_width": ("From the Gaussian width", "#009E73", (0, (4, 2))),
}


def draw(result: Result) -> Page:
    """Against N, with one panel for each choice of sparsity and signal."""
    sweep = Sweep(result, along="problem.N")
    cases = sweep.panels(lambda key: key.startswith(("problem.", "signal.")))
    page, panels = new_panels([title for title, _ in cases], (5.5, 3.8))
    crossings = Crossings(result)
    for axes, (_, curves) in zip(panels, cases, strict=True):
        axes.set(xscale="log", yscale="log")
        _draw_predictions(axes, result, curves)
        unjoined = [replace(curve, style={**curve.style, "linestyle": "none"}) for curve in curves]
        draw_midpoints(axes, unjoined, crossings)
        _shade_vacuous(axes)
    label_outer(panels, key_label("problem.N"), "Measurements $m$ at 50% success")
    notes = ["The predictions are for basis pursuit with a Gaussian matrix.", *crossings.notes()]
    return finish(page, result, [*marks.interval_notes(result), *notes])


def _draw_predictions(axes: Axes, result: Result, curves: list[Curve]) -> None:
    table = result.theory["measurements"]
    owners = np.concatenate([curve.points.index for curve in curves])
    rows = table[table["point"].isin(owners)].drop_duplicates("N").sort_values("N")
    if rows.empty:
        axes.update_datalim([(N, N) for curve in curves for N in curve.x])
        return
    for name, (label, colour, dashes) in _PREDICTIONS.items():
        (line,) = axes.plot(column(rows, "N"), column(rows, name), color=colour, linestyle=dashes)
        line.set(label=label, linewidth=1.2, zorder=2.15)


def _shade_vacuous(axes: Axes) -> None:
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    N = np.array(axes.get_xlim())
    axes.plot(N, N, color="0.5", linewidth=0.7, zorder=1, label="$m = N$")
    top = np.maximum(N, axes.get_ylim()[1])
    axes.fill_between(N, N, top, label="Vacuous: $m > N$", **marks.VACUOUS)
