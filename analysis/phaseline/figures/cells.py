"""Coloured cells over (δ, ρ), one strip for each m."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize

from phaseline.arrays import Floats, column


@dataclass(frozen=True)
class Strip:
    """The cells at one m: their edges in ρ, and their values (NaN where unknown)."""

    edges: Floats
    values: Floats
    unknown_label: str = "No decided trials"


def grid_strips(points: pd.DataFrame, name: str) -> tuple[list[Strip], tuple[float, float]]:
    """A column over a grid of m and k, and the limits in ρ that frame it."""
    strips = []
    for _, unsorted in points.groupby("m"):
        cells = unsorted.sort_values("k")
        lone = max(0.5 / cells["m"].iloc[0], 0.01)
        strips.append(Strip(_edges(column(cells, "rho"), lone), column(cells, name)))
    limits = _rho_limits(column(points, "rho"), strips)
    return [_squared_off(strip, *limits) for strip in strips], limits


def draw_strips(
    axes: Axes, delta: Floats, strips: list[Strip], colours: Colormap, norm: Normalize
) -> None:
    """Draws one strip at each δ, hatches the unknown cells, and frames them in δ."""
    logarithmic = axes.get_xscale() == "log"
    sides = np.exp(_edges(np.log(delta), 0.2)) if logarithmic else _edges(delta, delta[0] / 10)
    for number, strip in enumerate(strips):
        left, right = sides[number : number + 2]
        values = strip.values[:, np.newaxis]
        # As vectors, the cells would show hairlines between them in most PDF viewers.
        axes.pcolormesh(
            [left, right], strip.edges, values, cmap=colours, norm=norm, rasterized=True
        )
        if np.isnan(values).any():
            # Each cell's edges are doubled, so that one patch can skip the known cells.
            gaps = np.repeat(np.isnan(strip.values), 2).tolist()
            heights = np.repeat(strip.edges, 2)[1:-1]
            patch = axes.fill_betweenx(heights, left, right, where=gaps, hatch="////")
            patch.set(facecolor="0.93", edgecolor="0.6", linewidth=0, label=strip.unknown_label)
    axes.set_xlim(max(sides[0], 0), sides[-1])


def _rho_limits(rho: Floats, strips: list[Strip]) -> tuple[float, float]:
    """Every cell's centre is in view, but the tall cells of a small m do not set the frame."""
    bottom = min(float(np.median([strip.edges[0] for strip in strips])), rho.min())
    top = max(float(np.median([strip.edges[-1] for strip in strips])), rho.max())
    return max(bottom, 0.0), top


def _squared_off(strip: Strip, bottom: float, top: float) -> Strip:
    """Closes the slivers, of about a cell, that rounding k leaves at the frame."""
    edges = strip.edges.copy()
    reach = 1.5 * np.median(np.diff(edges))
    if edges[0] - bottom < reach:
        edges[0] = min(edges[0], bottom)
    if top - edges[-1] < reach:
        edges[-1] = max(edges[-1], top)
    return Strip(edges, strip.values)


def _edges(centres: Floats, lone: float) -> Floats:
    """Edges halfway between the centres; a single cell reaches `lone` to either side."""
    if len(centres) == 1:
        return np.array([centres[0] - lone, centres[0] + lone])
    inner = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - inner[0]], inner, [2 * centres[-1] - inner[-1]]])
