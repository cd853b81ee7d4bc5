"""Parses the keys that a result stores as text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd

_SETTING = re.compile(r'^(\S+) = ("(?:[^"\\]|\\.)*"|\S+)$', re.MULTILINE)
_NAME = re.compile(r"\b[A-Za-z_][\w.]*")


@lru_cache(maxsize=4096)
def _value(word: str) -> str | int | float:
    if word.startswith('"'):
        return re.sub(r"\\(.)", r"\1", word[1:-1])
    try:
        return int(word)
    except ValueError:
        return float(word)


def parse_settings(texts: Iterable[str]) -> pd.DataFrame:
    """One row for each point and one column for each key; NaN where a point lacks the key."""
    return pd.DataFrame([{key: _value(word) for key, word in _SETTING.findall(t)} for t in texts])


def signal_shape(settings: "pd.Series[Any]", entries: int) -> tuple[int, ...]:
    """The sides of a signal under one row of settings: `problem.shape`, or else one side."""
    sides = settings.get("problem.shape")
    return tuple(map(int, sides.split("x"))) if isinstance(sides, str) else (int(entries),)


def following_keys(input_text: str, keys: Iterable[str]) -> set[str]:
    """The keys that the input defines through other keys, such as `0.1*N^0.5`."""
    known = {*keys, "N", "m", "k", "delta", "rho"}
    followers = set()
    section = ""
    for line in input_text.splitlines():
        if line.startswith("["):
            section = "" if line.startswith("[case.") else line.strip("[] ") + "."
        name, _, value = line.partition("=")
        if known.intersection(_NAME.findall(value)):
            parts = (section + name.strip()).split(".")
            followers.add(f"{parts[0]}.{parts[-1]}")  # solver.fista.step is stored as solver.step
    return followers
