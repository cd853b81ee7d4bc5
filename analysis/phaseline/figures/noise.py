"""A regressor's losses against the noise, beside the published floor and its two conditions."""

import numpy as np
from matplotlib.axes import Axes

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.gap import GAP_LABEL, GAP_NOTE, draw_gaps
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.gaps import gap_limits
from phaseline.result import Result

# Weights are projected in single precision, so a product of ones can exceed 1 by rounding.
_LIPSCHITZ_LIMIT = 1 + 1e-4


def draw(result: Result) -> Page:
    """The losses, the gap and the Lipschitz bound, with a series for each choice of other keys."""
    sweep = Sweep(result, ["noise.eta", "noise.sigma", "noise.snr"])
    curves = sweep.curves()
    page, (losses, gaps, slopes) = new_panels([""] * 3)
    sweep.label_axis(losses, gaps, slopes)

    losses.set_ylabel(r"Loss $\|f(y) - x\|_2$")
    use_log_y(losses, column(result.points, "empirical_loss_median"))
    for curve in curves:
        expected = column(curve.points, "expected_loss_median")
        losses.plot(curve.x, expected, color=curve.style["color"], linewidth=3.5, alpha=0.25)
        _draw_floor(losses, curve)
    marks.explain(losses, "Expected loss (markers: training loss)", linewidth=3.5, alpha=0.25)
    draw_curves(losses, curves, "empirical_loss_median")

    gaps.set_ylabel(GAP_LABEL)
    draw_gaps(gaps, curves, gap_limits(result))

    slopes.set(yscale="log", ylabel=r"Lipschitz bound $\Lambda$")
    slopes.axhline(1, color="0.5", linestyle=":", zorder=1, label=r"$\Lambda = 1$")
    draw_curves(slopes, curves, "lipschitz_bound_median", flags=False)
    return finish(page, result, [*_cost_note(result), marks.BARS_NOTE, GAP_NOTE])


def _draw_floor(axes: Axes, curve: Curve) -> None:
    floor = column(curve.points, "floor_published")
    label = r"Published floor $4\eta$"
    marks.draw_exact(axes, curve.x, np.where(floor > 0, floor, np.nan), label)


def _cost_note(result: Result) -> list[str]:
    loss = column(result.points, "empirical_loss_median")
    slope = column(result.points, "lipschitz_bound_median")
    within, beyond = loss[slope <= _LIPSCHITZ_LIMIT], loss[slope > _LIPSCHITZ_LIMIT]
    notes = []
    if np.isfinite(column(result.points, "floor_published")).any():
        notes.append("The floor assumes both Λ ≤ 1 and no training loss.")
    if within.size and beyond.size:
        least = f"{within.min():.3g} with Λ ≤ 1, and {beyond.min():.3g} without"
        notes.append(f"The least training loss is {least}.")
    return notes
