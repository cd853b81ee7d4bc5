"""Finds which points of two results belong side by side, and which share their instances."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.fits import searched_keys
from phaseline.result import Result

_INSTANCE_SECTIONS = ("problem.", "signal.", "operator.", "link.", "noise.")
_RATIOS = {"problem.delta": "problem.m", "problem.rho": "problem.k"}
# A method may bring its own basis, which leaves these signals as they are.
_BASIS_KEYS = ("problem.wavelet", "problem.levels")
_BASIS_FREE_SIGNALS = ("dataset", "ellipses", "file", "flow", "generator", "shepp_logan")
# Points that differ in these measure different things.
_MEANING_KEYS = ("transition.along", "geometry.name")
_ABSENT = "\0"


@dataclass(frozen=True)
class Match:
    """A point of each result."""

    first: int
    second: int
    same_seed: bool
    same_instances: bool


def match_points(first: Result, second: Result) -> list[Match]:
    """Each point, with those of the other result at its place that differ in the fewest keys."""
    tables = _comparable_settings(first, second)
    keys = list(tables[0].columns)
    is_place = np.isin(keys, _place_keys(first, second, tables))
    is_instance = np.array([_fixes_instances(key) and key not in _RATIOS for key in keys])
    values = [table.to_numpy() for table in tables]

    places: dict[tuple[object, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate(values):
        for point, row in enumerate(rows):
            places[tuple(row[is_place])][side].append(point)

    matches = []
    for ours, theirs in places.values():
        if not (ours and theirs):
            continue
        differs = values[0][ours][:, None] != values[1][theirs][None]
        distance = differs.sum(axis=2)
        least = [distance.min(axis=axis, keepdims=True) for axis in (0, 1)]
        is_nearest = (distance == least[0]) | (distance == least[1])
        for i, j in np.argwhere(is_nearest):
            same_seed = not differs[i, j, keys.index("seed")]
            same_instances = not differs[i, j, is_instance].any()
            matches.append(Match(ours[i], theirs[j], same_seed, same_instances))
    return sorted(matches, key=lambda match: (match.first, match.second))


def differing_keys(first: Result, second: Result) -> dict[str, tuple[list[str], list[str]]]:
    """The values in each result of the keys where they are not the same."""

    def values(result: Result, key: str) -> list[str]:
        return list(result.settings[key].dropna().unique()) if key in result.settings else []

    found = {}
    for key in sorted({*first.settings.columns, *second.settings.columns}):
        ours, theirs = values(first, key), values(second, key)
        if set(ours) != set(theirs):
            found[key] = list(map(grid.value_text, ours)), list(map(grid.value_text, theirs))
    return found


def _comparable_settings(first: Result, second: Result) -> list[pd.DataFrame]:
    """Both results' settings, with the same columns.

    A file goes by its checksum alone, and the basis is the signal's where it shapes the draw.
    """
    needed = (*_MEANING_KEYS, "signal.name", "operator.pattern", *_BASIS_KEYS)
    names = {*first.settings.columns, *second.settings.columns, *needed}
    keys = sorted(key for key in names if f"{key}_checksum" not in names)
    tables = []
    for result in (first, second):
        table = result.settings.reindex(columns=keys).astype(object)
        table["transition.along"] = searched_keys(result).astype(object)
        is_drawn_in_basis = ~table["signal.name"].isin(_BASIS_FREE_SIGNALS)
        has_levels = is_drawn_in_basis | (table["operator.pattern"] == "multilevel")
        table["signal.wavelet"] = table["problem.wavelet"].where(is_drawn_in_basis)
        table["signal.levels"] = table["problem.levels"].where(has_levels)
        tables.append(table.where(table.notna(), _ABSENT))
    return tables


def _fixes_instances(key: str) -> bool:
    return key == "seed" or (key.startswith(_INSTANCE_SECTIONS) and key not in _BASIS_KEYS)


def _place_keys(first: Result, second: Result, tables: list[pd.DataFrame]) -> list[str]:
    """The keys that must agree: those of the instances, and the axes other than a solver's.

    A key that one result holds at a value that the other never takes is what is being compared.
    """

    def is_compared(key: str) -> bool:
        ours, theirs = (set(table[key]) - {_ABSENT} for table in tables)
        return not ours & theirs and min(len(ours), len(theirs)) <= 1

    axes = {*first.points.columns, *second.points.columns} - {*_BASIS_KEYS}
    keys = {
        key
        for key in tables[0].columns
        if _fixes_instances(key) or (key in axes and not key.startswith("solver."))
        if not is_compared(key)
    }
    # Between different N, it is the ratios that agree.
    for ratio, count in _RATIOS.items():
        is_typed = all(ratio in table and (table[ratio] != _ABSENT).all() for table in tables)
        keys.discard(count if is_typed and "problem.N" not in keys else ratio)
    return [*keys, *_MEANING_KEYS]
