"""Arranges the stored measurements in tables."""

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.barrier import digits_table, is_barrier
from phaseline.gaps import gap_limits
from phaseline.loading import Loaded
from phaseline.midpoints import midpoints, spans_plane
from phaseline.model import Model
from phaseline.result import Result
from phaseline.risk import is_denoising
from phaseline.scenes import scenes
from phaseline.sparsity_laws import by_sparsity_law
from phaseline.summarising.columns import cells_of, point_columns
from phaseline.tables import Block, Table

_MOST_ROWS = 12
_NOTES = {
    "generalization": "Values are medians over trials. Where gap_below is given, validation does "
    "not resolve the gap, and only bounds it.",
    "stability": "Values are medians over trials. A search gives only a lower bound on the worst "
    "amplification, and a gradient-free one a weaker bound.",
}


def tables(result: Loaded, *, every_point: bool = False) -> list[Block]:
    """The measurements beside their theory, with notes on how to read them."""
    if isinstance(result, Result):
        return _tables(result, every_point=every_point)
    table = result.history if isinstance(result, Model) else result.solves.reset_index()
    note = []
    if len(table) > _MOST_ROWS and not every_point:
        note = [f"These are {_MOST_ROWS} of {len(table):,} rows; summary --all lists every one."]
        table = table.iloc[np.linspace(0, len(table) - 1, _MOST_ROWS).round().astype(int)]
    return [Table([(name, cells_of(table, name)) for name in table.columns]), note]


def _tables(result: Result, *, every_point: bool) -> list[Block]:
    if is_barrier(result) and not every_point:
        note = "Absolute errors, the worst of each point's trials; summary --all lists every point."
        return [Table(digits_table(result)), [note]]
    if is_denoising(result):
        return [table for _, part in by_sparsity_law(result) for table in _series_tables(part)]
    if result.experiment == "recovery" and not every_point:
        planes = grid.split_by_N(result)
        if all(spans_plane(plane.points) for plane in planes):
            note = "Midpoints are in k, interpolated on the grid; summary --all lists every point."
            curves = [(plane.label, midpoints(result, plane.points)) for plane in planes]
            return [
                *(Table(point_columns(result, curve), label) for label, curve in curves),
                [note],
            ]
    parts = grid.parts(
        result, "geometry.name" if result.experiment == "geometry" else "transition.along"
    )
    found = [table for part in parts for table in _series_tables(part)]
    if "psnr_mean" in result.points and len(all_scenes := scenes(result)) > 1:
        found = [
            table
            for scene in all_scenes
            for table in ([f"{scene.title}:"], *_series_tables(scene.result))
        ]
    return [*found, [_NOTES[result.experiment]] if result.experiment in _NOTES else []]


def _series_tables(result: Result) -> list[Block]:
    """A table for each choice of components, with the longest axis running down it."""
    extra = {"gap_below": gap_limits(result)} if result.experiment == "generalization" else {}
    points = result.points.assign(**extra)
    along, keys = grid.longest_axis(result), grid.component_keys(result)
    groups = grid.split(result, [key for key in keys if key != along])
    if len(groups) == len(points) > 1 and along not in keys:
        names = ("", [group.label for group in groups])
        return [
            Table(
                [
                    names,
                    *point_columns(result, pd.concat(points.loc[g.points.index] for g in groups)),
                ]
            )
        ]
    found: list[Block] = []
    for group in groups:
        rows, axis = points.loc[group.points.index], []
        if along is not None and along in keys:
            rows = rows.sort_values(["N", "m", "k"], kind="stable")
            axis = [(along, cells_of(result.settings.loc[rows.index], along))]
        found.append(Table(axis + point_columns(result, rows), group.label))
    return found
