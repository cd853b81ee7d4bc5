"""How far a result's estimates lie from the theory and the bounds that it stores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.arrays import column, estimate
from phaseline.caveats import counted
from phaseline.error_bounds import has_bound
from phaseline.result import Result
from phaseline.summarising.derived import bound_table
from phaseline.tables import Block, Table, estimate_text, number_text
from phaseline.thresholds import is_bracketed

# An estimate, its prediction, and that prediction's kind unless the column `theory` gives it.
_PREDICTIONS = (
    ("midpoint", "midpoint_theory", None),
    ("width", "width_theory", None),
    ("success_rate", "success_theory", None),
    ("error_median", "error_theory", "state evolution"),
    ("statistical_dimension", "statistical_dimension_theory", "asymptotic"),
    ("spurious_ratio", "spurious_ratio_theory", "asymptotic"),
)
# An estimate, a bound on it, the bound's side, and the count of trials where it is vacuous.
_BOUNDS = (
    ("error_median", "error_bound_median", "upper", ""),
    ("gap_median", "bound_median", "upper", "vacuous"),
    ("gap_median", "bound_net_median", "upper", ""),
    ("gap_median", "bound_published_median", "upper", ""),
    ("lipschitz_sampled_median", "lipschitz_bound_median", "upper", ""),
    ("coherence_median", "coherence_welch", "lower", ""),
)
_MOST_MISSES = 20
_ROUNDING = 1e-9  # A bound can be attained.


def agreement(result: Result) -> list[Block]:
    """Tables that say where theory and measurement agree; none if no theory applies."""
    return [
        block for block in (*_predictions(result), *_bounds(result), bound_table(result)) if block
    ]


def _predictions(result: Result) -> list[Block]:
    points = result.points
    parts = []
    for name, prediction, kind in _PREDICTIONS:
        value, low, high = estimate(points, name)
        theory = column(points, prediction)
        cells = {"value": value, "low": low, "high": high, "theory": theory}
        part = pd.DataFrame({**cells, "quantity": name, "kind": kind or points.get("theory")})
        parts.append(part[np.isfinite(value) & np.isfinite(theory)])
    rows = pd.concat(parts)
    unresolved = _describe_brackets(points)
    if rows.empty:
        return unresolved
    # The exact law is a numerical integral, and can miss 0 or 1 by this much.
    slack = 1e-8 * (rows["quantity"] == "success_rate")
    rows["inside"] = rows["theory"].between(rows["low"] - slack, rows["high"] + slack)
    # An unbounded interval can refute a theory, but it cannot confirm one.
    rows["tested"] = np.isfinite(rows["high"] - rows["low"]) | ~rows["inside"]
    rows["deviation"] = rows["value"] - rows["theory"]
    rows["place"] = grid.point_labels(result).reindex(rows.index).to_numpy()

    overview = []
    for (quantity, source), own in rows.groupby(["quantity", "kind"], sort=False):
        worst = own.iloc[int(own["deviation"].abs().argmax())]
        inside = f"{(own['inside'] & own['tested']).sum():,} of {own['tested'].sum():,}"
        if untested := (~own["tested"]).sum():
            inside += f" ({untested:,} unbounded)"
        overview.append((quantity, source, inside, number_text(worst["deviation"]), worst["place"]))
    headings = ["", "theory", "points that agree", "largest deviation", "at"]
    note = (
        "A point agrees if the theory lies in its 95% interval; a deviation is the estimate minus "
        "the theory. By chance, up to 1 point in 20 misses an exact law, and points that share "
        "instances miss together. Other theories hold only as the sizes grow."
    )
    if not rows["tested"].all():
        note += " An unbounded interval that holds the theory is not counted."
    table = _table(headings, overview, "Predictions")
    return [table, [note], *unresolved, *_misses(rows[~rows["inside"]])]


def _describe_brackets(points: pd.DataFrame) -> list[Block]:
    """Says at how many points brackets stand in for a midpoint that has a prediction."""
    theory = column(points, "midpoint_theory")
    rows = is_bracketed(points).to_numpy() & np.isfinite(theory)
    if not rows.any():
        return []
    _, low, high = estimate(points, "midpoint")
    text = (
        f"At {counted(int(rows.sum()), 'point')} the brackets do not resolve the midpoint, so "
        "agreement with theory is not counted."
    )
    if misses := int((rows & ((theory < low) | (theory > high))).sum()):
        text += f" At {misses:,} of them the theory lies outside the 95% interval."
    return [[text]]


def _misses(rows: pd.DataFrame) -> list[Block]:
    if rows.empty:
        return []
    distance = rows["deviation"].abs() / (rows["high"] - rows["low"])
    shown = rows.iloc[np.argsort(-distance.to_numpy(), kind="stable")[:_MOST_MISSES]]
    cells = [
        (
            row["place"],
            row["quantity"],
            *estimate_text(row["value"], row["low"], row["high"]),
            estimate_text(row["theory"], row["low"], row["high"])[0],
            row["kind"],
        )
        for _, row in shown.iterrows()
    ]
    title = "Points that do not agree"
    if len(shown) < len(rows):
        title += f": the {len(shown)} clearest of {len(rows):,}"
    return [_table(["", "quantity", "estimate", "95% interval", "theory", "from"], cells, title)]


def _bounds(result: Result) -> list[Block]:
    points = result.points[~has_bound(result)]  # Those of a flow are counted trial by trial.
    rows = []
    for name, bound, side, vacuous in _BOUNDS:
        value, limit = column(points, name), column(points, bound)
        known = ~np.isnan(value) & ~np.isnan(limit)
        if not known.any():
            continue
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.where(limit == value, 1, limit / value)[known]
        holds = ratio >= 1 - _ROUNDING if side == "upper" else ratio <= 1 + _ROUNDING
        rows.append(
            (
                name,
                f"{bound} ({side})",
                f"{holds.sum():,} of {known.sum():,}",
                f"{number_text(ratio.min())} to {number_text(ratio.max())}",
                f"{np.nansum(column(points, vacuous)):,.0f}" if vacuous else "-",
            )
        )
    headings = ["", "bound", "points where it holds", "bound over estimate", "vacuous trials"]
    return [_table(headings, rows, "Bounds, against the medians of each point")] if rows else []


def _table(headings: list[str], rows: Sequence[Sequence[object]], title: str) -> Table:
    columns = zip(headings, zip(*rows, strict=True), strict=True)
    return Table([(heading, list(map(str, cells))) for heading, cells in columns], title)
