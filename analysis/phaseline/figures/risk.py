"""The squared error per pixel of each method, above what its generator cannot represent."""

import numpy as np
import pandas as pd

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.gallery import new_gallery_page
from phaseline.figures.page import Page, finish
from phaseline.figures.recovery_images import scene_gallery
from phaseline.figures.scene_panels import scene_panels
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import draw_curves
from phaseline.result import Result
from phaseline.scenes import scenes

_MOST_STRIPS = 4
_FLOOR = {"linestyle": (0, (4, 2)), "linewidth": 0.8}


def draw(result: Result) -> Page:
    """A panel for each scene, above one image of each at several places along the axis."""
    all_scenes = scenes(result)
    panels = scene_panels(all_scenes)
    gallery = scene_gallery(result, all_scenes, _MOST_STRIPS, most_trials=1)
    page, all_axes = new_gallery_page(gallery, curves=len(panels))
    floors = _representation_risks(result)
    for axes, panel in zip(all_axes, panels, strict=True):
        panel.label(axes, "Mean squared error per pixel")
        use_log_y(axes, column(result.points, "risk_mean"))
        for curve in panel.curves:
            floor = floors.reindex(curve.points.index).to_numpy(float)
            if np.isfinite(floor).any():
                (line,) = axes.plot(curve.x, floor, color=curve.style["color"], gid="floor")
                line.set(marker="_" if len(floor) == 1 else "", markersize=12, **_FLOOR)
                marks.explain(axes, "Representation error", **_FLOOR)
        draw_curves(axes, panel.curves, "risk_mean")
    return finish(page, result, [marks.BARS_NOTE, *gallery.notes])


def _representation_risks(result: Result) -> "pd.Series[float]":
    """Each point's mean of the representation error, in the units of `risk`."""
    if "representation_error" not in result.trial_columns:
        return pd.Series(dtype=float)
    trials = result.read_trials(["point", "risk", "error", "representation_error"])
    risks = trials["risk"] * (trials["representation_error"] / trials["error"]) ** 2
    return risks.groupby(trials["point"]).mean()
