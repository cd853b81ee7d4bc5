"""The panels on random generators: the concentration of a layer, and the second critical point."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves


def draw_deviation(axes: Axes, curves: list[Curve]) -> None:
    """Against the expansivity, beside the slope that theory gives."""
    curves = [replace(curve, x=column(curve.points, "expansivity")) for curve in curves]
    x = np.concatenate([curve.x for curve in curves])
    y = np.concatenate([column(curve.points, "deviation_lower_median") for curve in curves])
    axes.set(xscale="log", xlabel="Expansivity $N/k$", ylabel="Deviation from the expected matrix")
    use_log_y(axes, y)
    ends = np.array([x.min(), x.max()])
    height = 1.3 * np.fmax.reduce(y * np.sqrt(x))
    axes.plot(ends, height / np.sqrt(ends), "k--", zorder=2.1, label="Slope $-1/2$")
    draw_curves(axes, curves, "deviation_lower_median")


def draw_spurious_ratio(axes: Axes, sweep: Sweep, curves: list[Curve]) -> None:
    """The ρ of the critical point at −ρz, beside its limit for wide layers."""
    sweep.label_axis(axes)
    axes.set_ylabel(r"Second critical point $\rho$")
    for curve in curves:
        theory = column(curve.points, "spurious_ratio_theory")
        marks.draw_exact(axes, curve.x, theory, r"$\rho_d$ for wide layers", joined=False)
    draw_curves(axes, curves, "spurious_ratio")
