"""The PSNR and SSIM of each method, above some of its images."""

import numpy as np
from matplotlib.axes import Axes

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.gallery import new_gallery_page
from phaseline.figures.page import Page, finish
from phaseline.figures.recovery_images import scene_gallery
from phaseline.figures.scene_panels import scene_panels
from phaseline.figures.sweep import Curve, draw_curves
from phaseline.result import Result
from phaseline.scenes import scenes

_MOST_STRIPS = 4
_MEASURES = {"psnr_mean": "Mean PSNR (dB)", "ssim_mean": "Mean SSIM"}


def draw(result: Result) -> Page:
    """Curves along the longest axis, or bars if there is none. Several scenes show only PSNR."""
    all_scenes = scenes(result)
    measures = list(_MEASURES) if len(all_scenes) == 1 else ["psnr_mean"]
    gallery = scene_gallery(result, all_scenes, _MOST_STRIPS)
    panels = [(panel, name) for panel in scene_panels(all_scenes) for name in measures]
    page, all_axes = new_gallery_page(gallery, curves=len(panels))
    for axes, (panel, name) in zip(all_axes, panels, strict=True):
        panel.label(axes, _MEASURES[name])
        if panel.sweep.along is None:
            _draw_bars(axes, panel.curves, name)
        draw_curves(axes, panel.curves, name)
        if name == "ssim_mean":
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.04))
    notes = ["Vertical lines are 95% intervals.", *marks.star_note(result), *gallery.notes]
    if np.isinf(column(result.points, "psnr_mean")).any():
        notes.append("An infinite PSNR is not drawn.")
    return finish(page, result, notes)


def _draw_bars(axes: Axes, curves: list[Curve], name: str) -> None:
    for curve in curves:
        heights = column(curve.points, name)
        shown = np.isfinite(heights)
        axes.bar(curve.x[shown], heights[shown], 0.7, color=curve.style["color"], alpha=0.4)
    axes.set_xmargin(0.08)
