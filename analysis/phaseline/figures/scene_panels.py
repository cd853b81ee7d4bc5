"""The curves of each scene, in which a method keeps its look from panel to panel."""

from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes

from phaseline.figures.style import literal, series_style
from phaseline.figures.sweep import Curve, Sweep
from phaseline.scenes import Scene


@dataclass(frozen=True)
class ScenePanel:
    """A scene along its own longest axis."""

    title: str
    sweep: Sweep
    curves: list[Curve]

    def label(self, axes: Axes, quantity: str) -> None:
        """Names the panel and both of its axes."""
        self.sweep.label_axis(axes)
        axes.set(title=literal(self.title), ylabel=quantity)


def scene_panels(scenes: list[Scene]) -> list[ScenePanel]:
    """One for each scene."""
    looks: dict[str, dict[str, Any]] = {}
    panels = []
    for scene in scenes:
        sweep = Sweep(scene.result)
        curves = []
        for curve in sweep.curves():
            label = scene.method if scene.method and curve.label == "Measured" else curve.label
            look = looks.setdefault(label, series_style(len(looks)))
            curves.append(replace(curve, label=label, style={**curve.style, **look}))
        panels.append(ScenePanel(scene.title, sweep, curves))
    return panels
