"""The generalization gap beside its three bounds."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from phaseline.arrays import Floats, column
from phaseline.bound_checks import GAP_BOUNDS, check_bounds
from phaseline.figures import marks
from phaseline.figures.gap import GAP_LABEL, GAP_NOTE, draw_gaps
from phaseline.figures.page import Page, finish, new_panels, share_y
from phaseline.figures.style import series_style, use_log_y
from phaseline.figures.sweep import Curve, Sweep, draw_curves
from phaseline.gaps import gap_limits, has_data_set
from phaseline.result import Result

_BOUNDS = {
    "bound_published_median": "Bound as published",
    "bound_median": "Corrected bound",
    "bound_net_median": "Bound from a net",
}


def draw(result: Result) -> Page:
    """Against the sample count if it is swept, with a panel for each choice of the other keys."""
    sweep = Sweep(result, ["train.samples"])
    cases = sweep.panels(lambda _: True)
    page, panels = new_panels([title for title, _ in cases])
    limits = gap_limits(result)
    sweep.label_axis(*panels)
    for axes, (_, (curve,)) in zip(panels, cases, strict=True):
        use_log_y(axes, column(curve.points, "gap_median"))
        axes.set_ylabel(GAP_LABEL)
        axes.update_datalim([(1, y) for y in _largest_losses(curve)[1]], updatex=False)
        bounds = {
            name: replace(curve, label=label, style={**series_style(number), "linewidth": 0.8})
            for number, (name, label) in enumerate(_BOUNDS.items(), start=1)
            if np.isfinite(column(curve.points, name)).any()
        }
        for name, bound in bounds.items():
            draw_curves(axes, [bound], name, flags=False)
        draw_gaps(axes, [replace(curve, label="Measured gap")], limits)
        _state_samples_needed(axes, curve)
    share_y(panels)
    for axes, (_, (curve,)) in zip(panels, cases, strict=True):
        _shade_vacuous(axes, curve)
    notes = [marks.BARS_NOTE, GAP_NOTE, *_describe_checks(result)]
    if not np.isfinite(column(result.points, "floor_published")).any():
        notes.append("The bounds need bounded signals and bounded noise.")
    return finish(page, result, notes)


def _describe_checks(result: Result) -> list[str]:
    """Returns notes on the violations of each bound, and on the sample size of a data set."""
    counts = [
        f"{check.violation_count:,} of {check.checked_count:,} "
        f"({_BOUNDS[f'{check.bound}_median'].lower()})"
        for check in check_bounds(result)
        if check.bound in GAP_BOUNDS
    ]
    notes = [f"Trials with a gap above the bound: {', '.join(counts)}."] if counts else []
    sizes = column(result.points, "training_pairs_median")
    if has_data_set(result) and np.isfinite(sizes).any():
        notes.append(
            "A data set's bounds count only its distinct training rows, at most "
            f"{np.nanmax(sizes):,.0f} here, and its gap is measured on held-out rows."
        )
    return notes


def _largest_losses(curve: Curve) -> tuple[Floats, Floats]:
    largest = column(curve.points, "largest_loss_median")
    return curve.x[np.isfinite(largest)], largest[np.isfinite(largest)]


def _shade_vacuous(axes: Axes, curve: Curve) -> None:
    x, y = _largest_losses(curve)
    if x.size:
        left, right = axes.set_xlim(axes.get_xlim())
        x, y = np.r_[left, x, right], np.pad(y, 1, mode="edge")
        marks.draw_exact(axes, x, y, "Largest possible loss")
        axes.fill_between(x, y, axes.get_ylim()[1], label="Vacuous", **marks.VACUOUS)


def _state_samples_needed(axes: Axes, curve: Curve) -> None:
    """For the points whose corrected bound is vacuous."""
    powers = column(curve.points, "log10_samples_needed_median")
    powers = powers[(column(curve.points, "vacuous") > 0) & ~np.isnan(powers)]
    if not powers.size:
        return
    finite = powers[np.isfinite(powers)]
    text = "Corrected bound: always vacuous"
    if finite.size:
        ends = [finite.min(), finite.max()] if np.ptp(finite) > 0.15 else [finite.max()]
        count = " to ".join(f"$10^{{{power:.1f}}}$" for power in ends)
        text = f"Corrected bound: vacuous\nbelow {count} samples"
    axes.set_title(f"{axes.get_title()}\n{text}".strip())
