"""A random generator's objective on a plane through the true latent, with its critical points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import QuadContourSet

from phaseline import grid
from phaseline.figures import marks
from phaseline.figures.generators import draw_spurious_ratio
from phaseline.figures.page import Page, finish, new_page, wrap_label
from phaseline.figures.style import literal
from phaseline.figures.sweep import Sweep
from phaseline.result import Result

_MOST_PLANES = 9
_REACH = 1.5
_LEVELS = np.linspace(0, 1.5, 16)
_MARK: dict[str, Any] = {"linestyle": "none", "markeredgecolor": "black", "markeredgewidth": 0.6}


def draw(result: Result) -> Page:
    """The first trial's plane at each point, above the second critical point of all trials."""
    labels = {s.points.index[0]: s.label for s in grid.split(result, grid.swept_keys(result))}
    kept = result.images.head(_MOST_PLANES)
    ratios = result.read_trials(["spurious_ratio"])["spurious_ratio"]
    columns = 2 if len(kept) == 4 else min(len(kept), 3)
    rows = -(-len(kept) // columns)
    page = new_page(max(2.1 * columns + 0.7, 4.4), 2.1 * rows + 2.5)
    layout = page.add_gridspec(2, 1, height_ratios=[2.1 * rows, 1.6])
    cells = layout[0].subgridspec(rows, columns)
    planes = [page.add_subplot(cells[number]) for number in range(len(kept))]
    for number, (row, point) in enumerate(zip(kept["row"], kept["point"], strict=True)):
        axes = planes[number]
        shades = _draw_plane(axes, result, row, ratios[row])
        axes.set_title(literal(wrap_label(labels.get(point, ""), 30)))
        axes.set_xlabel("Along $z$" * (number + columns >= len(kept)))
        axes.set_ylabel("Across $z$" * (number % columns == 0))
    page.colorbar(shades, ax=planes, label="Objective over its value at 0", shrink=0.8, aspect=30)
    sweep = Sweep(result, ["signal.depth"])
    draw_spurious_ratio(page.add_subplot(layout[1]), sweep, sweep.curves())
    notes = ["Planes are of the first trial, in units of ‖z‖.", marks.BARS_NOTE]
    return finish(page, result, notes + ["The file holds more."] * (len(kept) < len(result.images)))


def _draw_plane(axes: Axes, result: Result, row: int, ratio: float) -> QuadContourSet:
    values = result.image(row, "landscape")
    places = np.linspace(-_REACH, _REACH, len(values))
    shades = axes.contourf(places, places, values, _LEVELS, cmap="viridis", extend="max")
    shades.set_edgecolor("face")
    axes.plot(1, 0, "*", color="white", markersize=9, label="True latent $z$", **_MARK)
    axes.plot(-ratio, 0, "X", color="#D55E00", markersize=6, label=r"$-\rho z$, as found", **_MARK)
    axes.set(aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    return shades
