"""The differences, counts and fits that a result does not store."""

import numpy as np

from phaseline import grid
from phaseline.bound_checks import check_bounds
from phaseline.caveats import counted
from phaseline.error_bounds import bound_counts
from phaseline.fits import runs_along_k
from phaseline.loading import Loaded
from phaseline.paired import paired_psnr
from phaseline.power_law import fit_measurements, fit_width, grows_with_k
from phaseline.result import Result
from phaseline.risk import risk_lines
from phaseline.scenes import scenes
from phaseline.summarising.columns import cells_of, estimate_columns
from phaseline.tables import Block, Table


def derived(result: Loaded) -> list[Block]:
    """The differences, counts and fits that the file does not store."""
    if not isinstance(result, Result):
        return []
    fits = [_fits(result), _growth(result), risk_lines(result)]
    return [*_differences(result), bound_table(result), build_violation_table(result), *fits]


def _fits(result: Result) -> list[str]:
    if result.experiment != "transition" or not runs_along_k(result):
        return []
    all_series = grid.split_by_delta(result)
    # Two sizes beside a whole phase diagram are a comparison, not a study of scaling.
    scans_delta = any(len(series.points) > 3 for series in grid.split_by_N(result))
    lines = []
    for series in all_series:
        fit = fit_width(series.points) if len(series.points) >= 2 + scans_delta else None
        if fit is not None:
            sizes = f"from {len(fit.sizes)} of {len(series.points)} sizes"
            law = "" if np.isnan(fit.exponent_theory) else f"exact law {fit.exponent_theory:.3f}"
            lines.append("  " + grid.join(series.label, f"a = {fit}", sizes, law))
    return ["Fit of width/m ~ N^a, with its 95% interval:", *lines] if lines else []


def _growth(result: Result) -> list[str]:
    if not grows_with_k(result):
        return []
    lines = []
    for series in grid.split(result, [k for k in grid.swept_keys(result) if k != "problem.k"]):
        if (fit := fit_measurements(series.points)) is not None:
            sizes = f"from {len(fit.sizes)} of {len(series.points)} values of k"
            lines.append("  " + grid.join(series.label, f"a = {fit}", sizes))
    return ["Fit of the 50% point m ~ k^a, with its 95% interval:", *lines] if lines else []


def _differences(result: Result) -> list[Block]:
    found: list[Block] = []
    for scene in scenes(result) if "psnr_mean" in result.points else []:
        if len(pairs := paired_psnr(scene.result)):
            names = [("", list(pairs["place"]))] * any(pairs["place"])
            names.append(("", list(pairs["first"] + " - " + pairs["second"])))
            numbers = [("trials", cells_of(pairs, "trials")), *estimate_columns(pairs, "dB", "")]
            title = grid.join("Paired differences of PSNR", scene.title)
            found.append(Table(names + numbers, f"{title}:"))
    return found


def build_violation_table(result: Result) -> Block:
    """Returns how often each of the other upper bounds is violated, and how often it is vacuous."""
    checks = check_bounds(result)
    if not checks:
        return []
    vacuous_counts = (check.vacuous_count for check in checks)
    columns = [
        ("", [check.bound for check in checks]),
        ("on", [check.quantity for check in checks]),
        ("checked", [counted(check.checked_count, check.unit) for check in checks]),
        ("violated", [f"{check.violation_count:,}" for check in checks]),
        ("vacuous", ["-" if count is None else f"{count:,}" for count in vacuous_counts]),
    ]
    return Table(columns, "Upper bounds against the measurements:")


def bound_table(result: Result) -> Block:
    """How many trials break the error bounds of a flow."""
    counts = bound_counts(result)
    if counts.empty:
        return []
    columns = [(name, cells_of(counts, name)) for name in counts.columns]
    return Table([("", list(counts.index)), *columns], "Trials against their error bounds:")
