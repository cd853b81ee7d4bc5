"""How far the worst perturbation that was found moves each method, beside random ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.gallery import new_gallery_page
from phaseline.figures.page import Page, finish
from phaseline.figures.stability_images import NORM, attacks
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.result import Result

_MOST_STRIPS = 3


def draw(result: Result) -> Page:
    """The amplification and the error, above the images at the largest norm."""
    sweep = Sweep(result, [NORM])
    curves = [_as_searched(curve, sweep.along) for curve in sweep.curves()]
    gallery = attacks(sweep, _MOST_STRIPS)
    page, (gains, errors) = new_gallery_page(gallery, curves=2)
    sweep.label_axis(gains, errors)
    gains.set_ylabel(r"Amplification $\|\Delta\hat{x}\|_2 \,/\, \|r\|_2$")
    errors.set_ylabel(r"Error $\|\hat{x} - (x + r)\|_2 \,/\, \|x\|_2$")
    for axes, name, control, label, dashes, marker in (
        (gains, "amplification", "random_amplification", "Random perturbations", "--", "x"),
        (errors, "perturbed_error", "error", "No perturbation", ":", "_"),
    ):
        if sweep.along == NORM:
            axes.set_xscale("log")
        use_log_y(axes, column(result.points, f"{name}_median"))
        look: dict[str, Any] = {"linestyle": dashes, "marker": marker, "linewidth": 0.8}
        for curve in curves:
            heights = column(curve.points, f"{control}_median")
            axes.plot(curve.x, heights, color=curve.style["color"], gid=label, **look)
        marks.explain(axes, label, **look)
        draw_curves(axes, curves, f"{name}_median", flags=axes is gains)
    notes = ["Solid lines are medians of the worst that a search found; worse may exist."]
    if any(result.points["search"] == "gradient_free"):
        notes.append("A gradient-free search is weaker, and can make a method look more stable.")
    return finish(page, result, [*notes, marks.BARS_NOTE, *gallery.notes])


def _as_searched(curve: Curve, along: str | None) -> Curve:
    """Names a search that had no gradient, and puts each point at the norm that it reached."""
    if any(curve.points["search"] == "gradient_free"):
        curve = replace(curve, label=f"{curve.label} (gradient-free search)")
    if along != NORM:
        return curve
    reached = column(curve.points, "perturbation_norm_median")
    return replace(curve, x=np.where(np.isfinite(reached) & (reached > 0), reached, curve.x))
