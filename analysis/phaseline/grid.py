"""Finds a study's axes, and splits its points into labelled series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phaseline.arrays import Floats, column
from phaseline.result import Result, narrowed
from phaseline.settings import following_keys

_SECTIONS = ("geometry", "operator", "signal", "link", "noise", "solver")
# In the order in which they are preferred as the horizontal axis.
SIZE_KEYS = ("problem.k", "problem.rho", "problem.m", "problem.delta", "problem.N")
# These say where a solver or a size comes from, which a label or N usually says better.
_SOURCE_KEYS = ("solver.command", "solver.model", "problem.shape")
_SEARCH_KEYS = ("transition.low", "transition.high")


@dataclass(frozen=True)
class Series:
    """Points that share the values of some keys, and a label that gives those values."""

    label: str
    points: pd.DataFrame


def shown_settings(settings: pd.DataFrame) -> pd.DataFrame:
    """The settings, with a solver's label in place of its name and of the keys that it fixes."""
    if "solver.label" not in settings:
        return settings
    labels = settings["solver.label"].mask(settings["solver.label"] == "")
    shown = settings.drop(columns="solver.label")
    if labels.isna().all():
        return shown
    own = [key for key in shown.columns if key.startswith("solver.")]
    counts = shown[own].groupby(labels.fillna("")).transform("nunique")
    is_fixed = counts.le(1).mul(labels.notna(), axis="index").astype(bool)
    names = shown["solver.name"]
    shown[own] = shown[own].mask(is_fixed)
    # A label that several solvers share cannot tell them apart.
    labels = labels.where(is_fixed["solver.name"], labels + " (" + names + ")")
    return shown.assign(**{"solver.name": labels.fillna(names)})


def is_labelled(result: Result) -> "pd.Series[bool]":
    """Which points have a `solver.label`."""
    labels = result.settings.reindex(columns=["solver.label"])["solver.label"]
    return labels.notna() & (labels != "")


def swept_keys(result: Result) -> list[str]:
    """The keys that the study varies in their own right, components first and sizes last."""
    settings = shown_settings(result.settings)
    # A budget that only some points set has one value, and yet is a column of /points.
    keys = [
        key
        for key in settings.columns
        if settings[key].nunique(dropna=key not in result.points) > 1
    ]
    for count, ratio in (("problem.m", "problem.delta"), ("problem.k", "problem.rho")):
        typed_as_ratio = ratio in settings and settings[ratio].notna().all()
        keys = [key for key in keys if key != (count if typed_as_ratio else ratio)]

    followers = following_keys(str(result.attributes.get("input", "")), settings.columns)
    # A key that varies without being a column of /points follows its default, or a file.
    defaults = [key for key in keys if key not in result.points and key not in SIZE_KEYS]
    followers -= {key for key in keys if key.endswith(".name")}
    if "solver.name" in keys:
        own = [key for key in keys if key.startswith("solver.") and key != "solver.name"]
        by_solver = settings.groupby("solver.name")
        followers |= {key for key in own if by_solver[key].nunique().max() <= 1}
    # A labelled method may be tuned for each point.
    if is_labelled(result).all():
        followers |= {key for key in keys if key.startswith("solver.") and key != "solver.name"}
    # Each is dropped only if the others still tell all points apart, as N does for most shapes.
    for follower in [*defaults, *sorted({*followers, *_SOURCE_KEYS, *_SEARCH_KEYS} & {*keys})]:
        others = [key for key in keys if key != follower]
        if others and not settings.duplicated(others).any():
            keys = others
    return sorted(keys, key=_reading_order)


def component_keys(result: Result) -> list[str]:
    """The swept keys other than the sizes."""
    return [key for key in swept_keys(result) if key not in SIZE_KEYS]


def solver_keys(result: Result) -> list[str]:
    """The swept keys of the solver."""
    return [key for key in swept_keys(result) if key.startswith("solver.")]


def longest_axis(result: Result, preferred: Sequence[str] = ()) -> str | None:
    """The first preferred key that is an axis, or else the numeric key with the most values."""
    keys = swept_keys(result)
    settings = shown_settings(result.settings)

    def length(key: str) -> int:
        """Of the longest series: a key that only differs between cases is no axis."""
        others = [other for other in keys if other != key]
        return int(settings.groupby(others, dropna=False).size().max()) if others else len(settings)

    ranked = [key for key in SIZE_KEYS if key in keys] + keys
    axes = [key for key in ranked if settings[key].dtype.kind in "if" and length(key) > 1]
    return next((key for key in preferred if key in axes), max(axes, key=length, default=None))


def places(result: Result, points: pd.DataFrame, key: str) -> Floats:
    """The points' values of a key. Ratios are as they came out after rounding, not as typed."""
    if key in SIZE_KEYS:
        return column(points, key.removeprefix("problem."))
    return column(result.settings.loc[points.index], key)


def parts(result: Result, key: str) -> list[Result]:
    """The result, narrowed to each value of a key in turn."""
    return [narrowed(result, series.points) for series in split(result, [key])]


def split(result: Result, keys: Sequence[str]) -> list[Series]:
    """One series for each combination of values, in the order of the file."""
    if not keys:
        return [Series("", result.points)]
    numbers, labels = _numbered_series(result, keys)
    groups = result.points.groupby(numbers)
    return [Series(label, points) for label, (_, points) in zip(labels, groups, strict=True)]


def point_labels(result: Result) -> "pd.Series[str]":
    """What tells each point from the others."""
    keys = swept_keys(result)
    if not keys:
        return pd.Series("", result.points.index)
    numbers, labels = _numbered_series(result, keys)
    return pd.Series([labels[number] for number in numbers], result.points.index)


def _numbered_series(result: Result, keys: Sequence[str]) -> tuple["pd.Series[int]", list[str]]:
    """The number of each point's series, and the label of each series."""
    settings = shown_settings(result.settings).reindex(columns=list(keys))
    numbers = settings.groupby(list(keys), dropna=False, sort=False).ngroup()
    named = [key for key in keys if settings[key].nunique(dropna=key not in result.points) > 1]
    # Beside a component's name, a key that is mostly zero or off is mentioned only where it is not.
    if any(key.endswith(".name") for key in named):
        is_off = settings.isin([0, "false"]) & [not key.endswith(".name") for key in keys]
        settings = settings.mask(is_off & (2 * is_off.sum() >= settings.count()))
    firsts = settings.loc[numbers.drop_duplicates().sort_values().index, named]
    return numbers, [_label(values, named) for values in firsts.to_numpy(object)]


def split_by_N(result: Result, without: Sequence[str] = ()) -> list[Series]:
    """One series for each choice of components and N, leaving some keys out."""
    keys = [key for key in component_keys(result) if key not in without]
    return split(result, [*keys, "problem.N"])


def split_by_delta(result: Result) -> list[Series]:
    """One series for each choice of components and δ, with N rising along it."""
    found = []
    for series in split(result, component_keys(result)):
        deltas = _nominal_deltas(result, series.points)
        for delta, points in series.points.groupby(deltas):
            found.append(Series(join(series.label, f"δ = {delta:.4g}"), points.sort_values("N")))
    return found


def join(*words: str) -> str:
    """The parts of a label that are not empty."""
    return ", ".join(word for word in words if word)


def _short_name(key: str, among: Sequence[str]) -> str:
    """The key without its section, unless that would be ambiguous."""
    last = key.rpartition(".")[2]
    if sum(other.rpartition(".")[2] == last for other in among) > 1:
        return key
    return {"problem.delta": "δ", "problem.rho": "ρ"}.get(key, last)


def setting_text(key: str, value: float) -> str:
    """A numeric key and its value, as a label gives them."""
    return f"{_short_name(key, [key])} = {value_text(value)}"


def value_text(value: object) -> str:
    """A key's value as a user would type it."""
    if not isinstance(value, float | int | np.integer):
        return str(value)
    value = float(value)
    if value >= 1e7 and float(short := f"{value:.3g}") == value:
        return short.replace("e+0", "e").replace("e+", "e")
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e16 else f"{value:g}"


def _label(values: Sequence[float], keys: Sequence[str]) -> str:
    words = []
    for key, value in zip(keys, values, strict=True):
        if pd.isna(value):
            continue
        text = value_text(value)
        if key in ("operator.name", "solver.name", "geometry.name"):
            words.append(text)
        elif key.endswith(".name"):
            section = key.removesuffix(".name")
            words.append(f"no {section}" if text == "none" else f"{text} {section}")
        elif text == "true":
            words.append(_short_name(key, keys))
        else:
            words.append(f"{_short_name(key, keys)} = {text.removeprefix('=')}")
    return join(*words)


def _reading_order(key: str) -> tuple[bool, int, bool, str]:
    section = key.partition(".")[0]
    rank = _SECTIONS.index(section) if section in _SECTIONS else len(_SECTIONS)
    return section == "problem", rank, not key.endswith(".name"), key.replace(".k", ".n")  # N, m, k


def _nominal_deltas(result: Result, points: pd.DataFrame) -> "pd.Series[float]":
    """The δ that each point stands for: rounding m makes m/N differ a little with N."""
    typed = result.settings.loc[points.index].get("problem.delta")
    if typed is not None and typed.notna().all():
        return typed
    deltas = points["delta"].copy()
    for N in sorted(points["N"].unique(), reverse=True)[1:]:
        finer = deltas[points["N"] > N].unique()
        for point, m in points.loc[points["N"] == N, "m"].to_dict().items():
            nearest = finer[abs(finer * N - m).argmin()]
            if abs(nearest * N - m) <= min(0.75, 0.1 * m):
                deltas[deltas.index == point] = nearest
    return deltas
