"""The estimates of a geometry study against whatever is swept, beside their formulas."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from phaseline import grid
from phaseline.arrays import column
from phaseline.errors import AnalysisError
from phaseline.figures import covering, generators, marks
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import is_geometric, use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.result import Result

Panel = tuple[str, Callable[[Axes], None]]

_MOST_CLOSE_UPS = 8
_AXES = {"weight_distribution": "problem.N", "landscape": "signal.depth"}
_PLAIN = {
    "coherence": ("coherence_median", "Median coherence"),
    "isometry": ("isometry_lower_median", "Isometry constant, lower estimate"),
    "level_set": ("mean_width", "Mean width of the level set"),
}
_THEORY = {
    "statistical_dimension": ("statistical_dimension_theory", "Asymptotic formula", "--"),
    "coherence_median": ("coherence_welch", "Welch bound", "-."),
}
_WIDTH_NOTES = {
    "lower_estimate": "A width that rests on sampled points is a lower estimate.",
    "within_a_ball": "A cone or an unbounded set has the width of its part in the unit ball.",
}


def draw(result: Result) -> Page:
    """The panels of each estimator in turn."""
    panels: list[Panel] = []
    first_style = 0
    for part in grid.parts(result, "geometry.name"):
        name = str(part.settings["geometry.name"].iloc[0])
        sweep = Sweep(part, [_AXES.get(name, "geometry.radius")], first_style)
        curves = sweep.curves(name if len(part.points) < len(result.points) else "")
        panels += _panels(name, sweep, curves)
        first_style += len(curves)
    page, all_axes = new_panels([title for title, _ in panels])
    for axes, (_, paint) in zip(all_axes, panels, strict=True):
        paint(axes)
    has_bars = any(axes.get_ylabel() != covering.BRACKET_LABEL for axes in all_axes)
    return finish(page, result, [marks.BARS_NOTE] * has_bars + _notes(result))


def _panels(name: str, sweep: Sweep, curves: list[Curve]) -> list[Panel]:
    def plain(quantity: str, label: str) -> Panel:
        return "", partial(_draw_quantity, sweep=sweep, curves=curves, name=quantity, label=label)

    if name == "covering":
        return [
            *(
                (c.label * (len(curves) > 1), partial(covering.draw_net, sweep=sweep, curve=c))
                for c in curves
            ),
            ("", partial(covering.draw_dimension, sweep=sweep, curves=curves)),
            ("", partial(covering.draw_uncovered, sweep=sweep, curves=curves)),
            *[("", partial(covering.draw_measurements, sweep=sweep, curves=curves))]
            * ("m_net" in sweep.result.points),
        ]
    if name == "width":
        bounds = [column(sweep.result.points, end) for end in ("log_upper", "log_sudakov")]
        bracket: list[Panel] = []
        if np.isfinite(bounds).any():
            bracket = [("", partial(covering.draw_bracket, sweep=sweep, curves=curves))]
        if bracket and sweep.along == "geometry.radius":  # The width does not depend on the radius.
            close_up = partial(covering.draw_close_up, sweep=sweep)
            bracketed = [c for c in curves if np.isfinite(column(c.points, "log_lower")).any()]
            return [
                *bracket,
                *((c.label, partial(close_up, curve=c)) for c in bracketed[:_MOST_CLOSE_UPS]),
            ]
        widths = plain("gaussian_width", "Gaussian width")
        return [widths, plain("statistical_dimension", "Statistical dimension"), *bracket]
    if name == "weight_distribution":
        return [("", partial(generators.draw_deviation, curves=curves))]
    if name == "landscape":
        return [("", partial(generators.draw_spurious_ratio, sweep=sweep, curves=curves))]
    if name in _PLAIN:
        return [plain(*_PLAIN[name])]
    raise AnalysisError(f"there is no figure for the geometry {name} in {sweep.result.path}")


def _draw_quantity(axes: Axes, sweep: Sweep, curves: list[Curve], name: str, label: str) -> None:
    sweep.label_axis(axes)
    axes.set_ylabel(label)
    if is_geometric(values := column(sweep.result.points, name)):
        use_log_y(axes, values)
    theory_name, theory_label, dashes = _THEORY.get(name, ("", "", ""))
    for curve in curves:
        if np.isfinite(theory := column(curve.points, theory_name)).any():
            marker = "_" if len(theory) == 1 else ""
            axes.plot(
                curve.x, theory, f"k{dashes}", marker=marker, markersize=12, label=theory_label
            )
    draw_curves(axes, curves, name)


def _notes(result: Result) -> list[str]:
    kinds = set(result.points.get("width_kind", []))
    notes = [note for kind, note in _WIDTH_NOTES.items() if kind in kinds]
    if "isometry_lower_median" in result.points:
        notes.append("Sampling bounds an isometry constant only from below.")
    if "deviation_lower_median" in result.points:
        notes.append("Sampled pairs bound the deviation only from below.")
    if "covering_lower" in result.points:
        notes.append(
            "A net covers its sample, and misses the uncovered mass of fresh points. A saturated "
            "net gives no dimension."
        )
    return notes
