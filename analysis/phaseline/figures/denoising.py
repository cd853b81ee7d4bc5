"""The risk of denoisers along one key, between its bounds."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.page import Page, finish, label_outer, new_panels, share_y
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.result import Result
from phaseline.risk import fit_slope, risk_axis, risk_notes
from phaseline.sparsity_laws import by_sparsity_law

_BOUNDS: dict[str, dict[str, Any]] = {
    "bound_dependent": {"label": "Upper bound, any dependence", "linestyle": "-"},
    "bound_independent": {"label": "Upper bound, independent noise", "linestyle": (0, (4, 2))},
    "bound_independent_published": {
        "label": "The same as published (false for long atoms)",
        "linestyle": (0, (1, 1.5)),
    },
    "bound_minimax": {"label": "Minimax lower bound", "linestyle": (0, (5, 1.5, 1, 1.5))},
}
_AXIS_LABELS = {
    "problem.N": "Samples $N$",
    "problem.k": "Activations $k$",
    "signal.length": "Atom length $n$",
    "solver.radius": r"Bound on $\|R\|_1$",
    "solver.lambda": r"Penalty $\lambda$",
}


def draw(result: Result) -> Page:
    """A panel for each problem, and a series for each solver."""
    parts = by_sparsity_law(result)
    along = risk_axis(parts)
    found = []
    for law, part in parts:
        sweep = Sweep(part, along=along)
        for title, curves in sweep.panels(lambda key: not key.startswith("solver.")):
            found.append((grid.join(law, title), sweep, curves))
    page, panels = new_panels([title for title, _, _ in found])
    for axes, (_, sweep, curves) in zip(panels, found, strict=True):
        use_log_y(axes, column(result.points, "risk_mean"))
        sweep.label_axis(axes)
        draw_curves(axes, curves, "risk_mean")
        for curve in curves:
            _draw_bounds(axes, curve)
    share_y(panels)
    if along == "problem.N":
        for axes, (_, _, curves) in zip(panels, found, strict=True):
            _tick_decades(axes)
            _write_slopes(axes, curves)
    xlabel = _AXIS_LABELS.get(along or "", panels[0].get_xlabel())
    label_outer(panels, xlabel, r"Risk $\mathrm{E}\,\|\hat{x} - x\|_2^2 \,/\, N$")
    notes = [marks.BARS_NOTE, *risk_notes(result)]
    if (column(result.points, "bound_minimax") > 0).any():
        notes.append("The lower bound is on the worst signal, so others can lie below it.")
    return finish(page, result, notes)


def _draw_bounds(axes: Axes, curve: Curve) -> None:
    for name, style in _BOUNDS.items():
        bound = column(curve.points, name)
        if known := (bound > 0).sum():
            y = np.where(bound > 0, bound, np.nan)
            marker = "_" if known == 1 else ""
            axes.plot(curve.x, y, color="black", linewidth=0.8, zorder=2.1, marker=marker, **style)


def _tick_decades(axes: Axes) -> None:
    """Five-digit sizes would touch in a narrow panel."""
    low, high = np.log10(axes.get_xlim()) if axes.get_xscale() == "log" else (0, 0)
    if len(powers := np.arange(np.ceil(low), high)) > 1:
        axes.set_xticks(10**powers, [f"$10^{{{power:.0f}}}$" for power in powers])


def _write_slopes(axes: Axes, curves: list[Curve]) -> None:
    """Below the data, in room that is made for them."""
    slopes = [(curve, slope) for curve in curves if (slope := fit_slope(curve.points))]
    if axes.get_yscale() != "log" or not slopes:
        return
    line_height = 0.075
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom * (bottom / top) ** (line_height * len(slopes)), top)
    for line, (curve, slope) in enumerate(reversed(slopes)):
        text = f"Slope {slope}".replace("-", "−")
        style = {"color": curve.style["color"], "size": 7.5, "transform": axes.transAxes}
        axes.text(0.03, 0.025 + line_height * line, text, **style)
