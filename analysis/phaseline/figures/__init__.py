"""Figures, one file for each kind."""

from collections.abc import Callable
from importlib import import_module

import matplotlib as mpl
from matplotlib.figure import Figure

from phaseline import grid
from phaseline.figures.style import STYLE
from phaseline.kinds import choose_kind
from phaseline.loading import Loaded
from phaseline.result import Result


def draw(result: Loaded, kind: str | None = None) -> Figure:
    """The figure. Neither pyplot nor the caller's Matplotlib settings are touched."""
    module = import_module(f"{__name__}.{_module_name(result, choose_kind(result, kind))}")
    painter: Callable[[Loaded], Figure] = module.draw
    with mpl.rc_context(STYLE):
        return painter(result)


def _module_name(result: Loaded, kind: str) -> str:
    """The kind's own name, unless the kind has several forms."""
    if not isinstance(result, Result):
        return kind
    if kind == "curve":
        return f"{result.experiment}_curve"
    if kind == "images":
        return f"{result.experiment}_images"
    if kind == "phase" and result.experiment == "transition" and grid.solver_keys(result):
        return "phase_curves"
    return "solver_map" if kind == "map" else kind
