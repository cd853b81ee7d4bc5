"""Marks that several figures share: estimates, theory, and flags on irregular trials."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path

from phaseline.arrays import Floats, column
from phaseline.figures.style import literal
from phaseline.result import UNCONVERGED, UNDECIDED, Result
from phaseline.theory import curve_names, has_theory

EXACT_LAW = "Exact finite-$N$ law"
EDGE_INSET = 0.035  # of the panel's height, for marks that have no value
BARS_NOTE = "Bars are 95% intervals, dotted where unbounded."
VACUOUS: dict[str, Any] = {"color": "0.92", "linewidth": 0, "zorder": 0.5}
_ARROW = Path(
    [(-0.4, 0), (0.4, 0), (0, 0), (0, -1), (-0.3, -0.6), (0, -1), (0.3, -0.6)],
    [Path.MOVETO, Path.LINETO] * 2 + [Path.MOVETO, Path.LINETO, Path.LINETO],
)
_LIMIT: dict[str, Any] = {
    "marker": _ARROW,
    "markersize": 12,
    "fillstyle": "none",
    "markeredgewidth": 0.8,
    "linestyle": "none",
}
_EXACT: dict[str, Any] = {"color": "black", "linewidth": 0.9, "zorder": 2.2}
_ASYMPTOTIC: dict[str, Any] = {"color": "black", "zorder": 2.1}
_REFERENCE: dict[str, Any] = {"color": "0.25", "linestyle": (0, (1, 1.5)), "zorder": 2.1}


Estimate = tuple[Floats, Floats, Floats]


def draw_estimates(
    axes: Axes,
    x: Floats,
    estimate: Estimate,
    label: str,
    style: dict[str, Any],
) -> None:
    """Markers with interval bars. An infinite end runs out to the frame, dotted."""
    value, low, high = (np.where(np.isfinite(part), part, np.nan) for part in estimate)
    shown = np.isfinite(value)
    ends = [np.where(np.isnan(end), value, end)[shown] for end in (low, high)]
    axes.vlines(x[shown], ends[0], ends[1], color=style["color"], linewidth=0.8, zorder=2.5)
    axes.plot(x, value, label=literal(label), zorder=3, **style)
    for end, edge in zip(estimate[1:], (0, 1), strict=True):
        if (is_open := np.isinf(end) & shown).any():
            axes.add_artist(_OpenEnds(x[is_open], value[is_open], edge, style["color"]))


class _OpenEnds(LineCollection):
    """Dotted bars that reach the lower (0) or upper (1) edge, wherever it ends up."""

    def __init__(self, x: Floats, y: Floats, edge: int, colour: str) -> None:
        super().__init__([], colors=colour, linestyles=":", linewidths=0.8, gid="open ends")
        self._starts, self._edge = np.column_stack([x, y]), edge

    def draw(self, renderer: RendererBase) -> None:
        if self.axes is not None:
            frame = self.axes.get_ylim()[self._edge]
            self.set_segments([[(x, y), (x, frame)] for x, y in self._starts])
        super().draw(renderer)


def draw_limits(axes: Axes, x: Floats, y: Floats, colour: str, label: str) -> None:
    """Arrows that point down from values which are only upper limits."""
    if np.isfinite(y).any():
        axes.plot(x, y, color=colour, zorder=3, gid="limits", **_LIMIT)
        explain(axes, label, **_LIMIT)


def explain(axes: Axes, label: str, **style: Any) -> None:  # noqa: ANN401
    """A grey legend entry, for a mark that each series draws in its own colour."""
    axes.add_line(Line2D([], [], label=label, **{"color": "0.35", "zorder": 2.3, **style}))


def draw_thresholds(axes: Axes, result: Result) -> None:
    """A level for each error that counts as success."""
    for threshold in np.unique(column(result.settings, "recovery.threshold")):
        axes.axhline(threshold, color="0.6", linewidth=0.7, zorder=1, label="Success threshold")


def flag_trials(axes: Axes, points: pd.DataFrame, x: Floats, y: Floats, size: float = 9) -> None:
    """Outlines the points that have trials other than ok; at the top edge where y is unknown."""
    flags = (
        (UNDECIDED, "s", "Has undecided or crashed trials"),
        (UNCONVERGED, "o", "Has unconverged trials"),
    )
    for statuses, marker, label in flags:
        flagged = points[list(statuses)].to_numpy().any(axis=1) & np.isfinite(x)
        known = np.isfinite(y)
        for rows, heights, transform in (
            (flagged & known, y, axes.transData),
            (flagged & ~known, np.full(len(y), 1 - EDGE_INSET), axes.get_xaxis_transform()),
        ):
            if rows.any():
                (line,) = axes.plot(x[rows], heights[rows], marker, transform=transform)
                line.set(label=label, markersize=size, color="black", fillstyle="none")
                line.set(markeredgewidth=0.6, zorder=2, clip_on=False, in_layout=False)


def asymptote_style(result: Result, points: pd.DataFrame, name: str) -> dict[str, Any]:
    """The label and dashes of a curve. It is only a reference unless it applies to some point."""
    applies = has_theory(points[points["curve"] == name], "exact", "asymptotic").any()
    which = literal(name).replace("_", " ").replace("l1 ", r"$\ell_1$, ")
    if not applies:
        return {"label": f"Gaussian reference ({which})", **_REFERENCE}
    # A legend must tell several curves apart.
    dots = curve_names(result, result.points).index(name)
    dashes = (0, (4, 2) + (1, 2) * dots)
    return {**_ASYMPTOTIC, "label": f"Asymptotic curve ({which})", "linestyle": dashes}


def draw_asymptotes(axes: Axes, result: Result, points: pd.DataFrame) -> None:
    """Draws ρ against δ for each curve that the points name."""
    for name in curve_names(result, points):
        table = result.theory[name]
        style = asymptote_style(result, points, name)
        axes.plot(column(table, "delta"), column(table, "rho"), **style)


def exact_rho(points: pd.DataFrame) -> Floats:
    """The exact law's midpoint over m; NaN where that law does not apply."""
    rho = column(points, "midpoint_theory") / column(points, "m")
    return np.where(has_theory(points, "exact"), rho, np.nan)


def draw_exact(
    axes: Axes, x: Floats, y: Floats, label: str = EXACT_LAW, *, joined: bool = True
) -> None:
    """A line through the exact law's values, or a dash for each."""
    if known := np.isfinite(y).sum():
        dashes: dict[str, Any] = (
            {} if joined and known > 1 else {"marker": "_", "linestyle": "none"}
        )
        axes.plot(x, y, label=label, markersize=12, **dashes, **_EXACT)


def series_label(result: Result, label: str, points: pd.DataFrame) -> str:
    """Stars the series that no theory covers, where others in the figure are covered."""
    starred = _mixes_theories(result) and has_theory(points, "none").all()
    return (label or "Measured") + (" *" if starred else "")


def _mixes_theories(result: Result) -> bool:
    """Whether theory applies to some points and not to others."""
    return has_theory(result.points, "none").nunique() > 1


def star_note(result: Result) -> list[str]:
    """What the stars of `series_label` mean, if there are any."""
    note = "* No theory applies; the curve is only a Gaussian reference."
    return [note] if _mixes_theories(result) else []


def interval_notes(result: Result) -> list[str]:
    """What the bars and the stars mean."""
    return [BARS_NOTE, *star_note(result)]
