"""Chooses and formats the columns of a table of points."""

import numpy as np
import pandas as pd

from phaseline.arrays import Floats, column, estimate
from phaseline.fits import is_fitted, runs_along_k, searched_keys
from phaseline.gaps import has_data_set
from phaseline.result import UNCONVERGED, UNDECIDED, Result
from phaseline.risk import is_denoising
from phaseline.tables import Columns, number_text
from phaseline.theory import asymptotic_rho

# The columns of /points that are printed wherever they have a value; True adds the interval.
_MEASURED = {
    "recovery": {
        "error_median": False,
        "error_theory": False,
        "error_bound_median": False,
        "error_bound_published_median": False,
        "psnr_mean": True,
        "ssim_mean": False,
        "risk_mean": False,
        "representation_error_median": False,
        "restarts_median": False,
        "sigma_s_median": False,
        "iterations_median": False,
        "solver_seconds_median": False,
    },
    "denoising": {
        "risk_mean": True,
        "bound_minimax": False,
        "bound_independent": False,
        "bound_independent_published": False,
        "bound_dependent": False,
        "fits_as_well_rate": False,
        "psnr_mean": False,
        "solver_seconds_median": False,
    },
    "stability": {
        "error_median": False,
        "perturbation_norm_median": False,
        "amplification_median": True,
        "random_amplification_median": False,
        "perturbed_error_median": False,
        "search": False,
    },
    "geometry": {
        "covering_lower": False,
        "centres_median": True,
        "saturated": False,
        "dimension_median": False,
        "uncovered_mass": False,
        "m_net": False,
        "m_covering": False,
        "expansivity": False,
        "deviation_lower_median": True,
        "spurious_ratio": True,
        "spurious_ratio_theory": False,
        "spurious_slope_median": False,
        "level": False,
        "mean_width": True,
        "gaussian_width": True,
        "statistical_dimension": True,
        "statistical_dimension_theory": False,
        "width_kind": False,
        "log_lower": False,
        "log_upper": False,
        "log_sudakov": False,
        "coherence_median": True,
        "coherence_welch": False,
        "guaranteed_k_median": False,
        "isometry_lower_median": True,
        "least_gain_median": False,
        "largest_gain_median": False,
    },
    "generalization": {
        "training_pairs_median": False,
        "empirical_loss_median": False,
        "gap_median": True,
        "gap_below": False,
        "lipschitz_bound_median": False,
        "bound_published_median": False,
        "bound_median": False,
        "bound_net_median": False,
        "largest_loss_median": False,
        "vacuous": False,
        "log10_samples_needed_median": False,
    },
}


def point_columns(result: Result, points: pd.DataFrame) -> Columns:
    """The sizes, the estimates beside their theory, and the counts of irregular trials."""
    sizes = [name for name in ("N", "m", "k", "delta") if np.isfinite(column(points, name)).any()]
    columns = [(name, cells_of(points, name)) for name in sizes]
    counts = zip(points["trials"], points["trials_planned"], strict=True)
    columns.append(("trials", [f"{n}" if n == all_ else f"{n}/{all_}" for n, all_ in counts]))

    if result.experiment == "transition" and not runs_along_k(result):
        keys = searched_keys(result)[points.index]
        columns.append(("along", [key.removeprefix("problem.") for key in keys]))
    if "midpoint" in points:
        columns += _midpoint_columns(result, points)
    elif "success_rate" in points and not is_denoising(result):
        columns += estimate_columns(points, "success_rate", "success_theory")
    measured = "denoising" if is_denoising(result) else result.experiment
    for name, has_interval in _MEASURED.get(measured, {}).items():
        if name not in points or set(cells := cells_of(points, name)) == {"-"}:
            continue
        if name == "risk_mean" and measured == "recovery" and "psnr_mean" not in points:
            continue  # A risk per pixel is only of use for images.
        if name == "training_pairs_median" and not has_data_set(result):
            continue  # It equals train.samples.
        if has_interval and not name.endswith("_median"):
            columns += estimate_columns(points, name, "")
        else:
            columns.append((_title(result, name), cells))
            if has_interval:
                ends = zip(
                    cells_of(points, f"{name}_low"), cells_of(points, f"{name}_high"), strict=True
                )
                columns.append(("95% interval", [f"[{low}, {high}]" for low, high in ends]))
    statuses = [name for name in (*UNCONVERGED, *UNDECIDED) if points[name].any()]
    return columns + [(name, [str(count) for count in points[name]]) for name in statuses]


def _title(result: Result, name: str) -> str:
    bare = name.removesuffix("_median")
    if bare == name or result.experiment in ("generalization", "stability"):
        return bare
    return f"median {bare.removeprefix('solver_')}"


def cells_of(table: pd.DataFrame, name: str) -> list[str]:
    """One column as text."""
    if table[name].dtype.kind not in "if":
        return [str(text) or "-" for text in table[name]]
    return [number_text(value) for value in column(table, name)]


def _midpoint_columns(result: Result, points: pd.DataFrame) -> Columns:
    theory = column(points, "midpoint_theory")
    curve = asymptotic_rho(result, points) * column(points, "m")
    kinds = points["theory"] if "theory" in points else ["none"] * len(points)
    is_exact = np.array([kind == "exact" for kind in kinds])
    shown = np.where(np.isnan(theory) & ~is_exact, curve, theory)
    sources = [
        "-" if np.isnan(value) else "Gaussian reference" if kind == "none" else kind
        for value, kind in zip(shown, kinds, strict=True)
    ]
    columns = estimate_columns(points.assign(shown=shown), "midpoint", "shown")
    if np.isfinite(shown).any():
        columns.append(("from", sources))
    if "width" in points:
        columns += estimate_columns(points, "width", "width_theory")
    brackets = list(zip(column(points, "bracket_low"), column(points, "bracket_high"), strict=True))
    if has_brackets := np.isfinite(brackets).any():
        cells = ["-" if np.isnan(low) else f"[{low:.0f}, {high:.0f}]" for low, high in brackets]
        columns.insert(1, ("bracket", cells))
    if is_fitted(points).any() or has_brackets:
        columns.append(("crossing", cells_of(points, "crossing")))
    if "second_midpoint" in points and points["second_midpoint_low"].notna().any():
        columns.append(("trend", cells_of(points, "trend")))
        columns += estimate_columns(points, "second_midpoint", "")
        columns += estimate_columns(points, "second_width", "")
    predictions = [name for name in ("m_width", "m_covering", "m_coherence") if name in points]
    columns += [(name, cells_of(points, name)) for name in predictions]
    return columns


def estimate_columns(points: pd.DataFrame, name: str, theory_name: str) -> Columns:
    """An estimate, its interval and any theory, with the same decimals."""
    value, low, high = estimate(points, name)
    theory = column(points, theory_name)
    decimals = _decimals(low, high)

    def cells(values: Floats) -> list[str]:
        return ["-" if np.isnan(v) else f"{v:.{decimals}f}" for v in values]

    intervals = [f"[{a}, {b}]" for a, b in zip(cells(low), cells(high), strict=True)]
    columns = [(name, cells(value)), ("95% interval", intervals)]
    return [*columns, ("theory", cells(theory))] if np.isfinite(theory).any() else columns


def _decimals(low: Floats, high: Floats) -> int:
    """Enough for two digits of the narrowest interval."""
    bounded = np.isfinite(low) & np.isfinite(high) & (high > low)
    if not bounded.any():
        return 2
    return max(1 - int(np.floor(np.log10((high[bounded] - low[bounded]).min()))), 0)
