"""Splits a study on images into scenes: one source of signals, with one kind of noise and link."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import pandas as pd

from phaseline import grid
from phaseline.result import Result, narrowed

_SOURCES = ("path", "model", "name")
_WORDS = {"signal": "{}", "link": "{} link", "noise": "{} noise"}


@dataclass(frozen=True)
class Scene:
    """The points in which methods can be compared. A study's only scene has no title."""

    title: str
    result: Result

    @property
    def method(self) -> str:
        """The name of its first solver, where other scenes may have other solvers."""
        names = grid.shown_settings(self.result.settings)["solver.name"]
        return str(names.iloc[0]) if self.title else ""


def scenes(result: Result) -> list[Scene]:
    """In the order of the file."""
    keys = [f"{section}.{source}" for section in _WORDS for source in _SOURCES]
    settings = result.settings.reindex(columns=keys)
    varied = [s for s in _WORDS if len(settings.filter(like=f"{s}.").drop_duplicates()) > 1]
    return [
        Scene(
            grid.join(*(_words(section, group.iloc[0]) for section in varied)),
            narrowed(result, group),
        )
        for _, group in settings.groupby(keys, dropna=False, sort=False)
    ]


def is_foreign(result: Result) -> "pd.Series[bool]":
    """Which points have a prior that was trained on another file than the signals'."""
    files = result.settings.reindex(columns=["solver.model_data", "signal.path_checksum"])
    return files.notna().all(axis="columns") & (files.iloc[:, 0] != files.iloc[:, 1])


def _words(section: str, settings: "pd.Series[Any]") -> str:
    source = str(settings[[f"{section}.{source}" for source in _SOURCES]].dropna().iloc[0])
    return _WORDS[section].format("no" if source == "none" else PurePath(source).stem)
