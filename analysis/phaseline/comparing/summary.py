"""A comparison as tables for a reader."""

import pandas as pd

from phaseline import grid
from phaseline.arrays import estimate
from phaseline.caveats import caveats, counted, describe
from phaseline.comparing.matching import differing_keys
from phaseline.comparing.table import SIDES
from phaseline.result import Result
from phaseline.tables import Block, Columns, Table, as_text, estimate_text

_MOST_VALUES = 6
_METHODS = {
    "paired rate": "the difference of the rates, over the trials that both ran",
    "paired median": "the median of each shared trial's difference, not the difference of medians",
    "paired mean": "the mean of each shared trial's difference",
    "independent": "the seeds differ, so the two intervals' margins add in squares",
    "unpaired": "the two intervals' margins add, which errs on the wide side",
}


def comparison_text(first: Result, second: Result, table: pd.DataFrame) -> str:
    """What differs, the differences, and the warnings."""
    warnings = [f"warning: {text}" for text in comparison_caveats(first, second, table)]
    blocks = [key_table(first, second), *difference_blocks(table)]
    return as_text([introduction(first, second), *blocks, warnings])


def introduction(first: Result, second: Result) -> list[str]:
    """A line on each result."""
    return [
        f"{side}: {result.path}{'' if result.complete else ' (partial)'}: {describe(result)}"
        for side, result in zip(SIDES, (first, second), strict=True)
    ]


def comparison_caveats(first: Result, second: Result, table: pd.DataFrame) -> list[str]:
    """Each result's own, and the points that are left out."""
    found = []
    for side, result in zip(SIDES, (first, second), strict=True):
        own = caveats(result)
        if alone := len(result.points) - table[f"{side}_point"].nunique():
            own.append(f"No counterpart, or no estimate, for {counted(alone, 'point')}.")
        found += [f"{side.capitalize()}: {text}" for text in own]
    return found


def key_table(first: Result, second: Result) -> Block:
    """The keys whose values differ."""

    def cell(values: list[str]) -> str:
        rest = [f"{len(values) - _MOST_VALUES} more"] if len(values) > _MOST_VALUES else []
        return grid.join(*values[:_MOST_VALUES], *rest) or "-"

    keys = differing_keys(first, second)
    if not keys:
        return ["All keys have the same values in both."]
    sides = [(side, [cell(both[n]) for both in keys.values()]) for n, side in enumerate(SIDES)]
    return Table([("", list(keys)), *sides], "Keys that differ")


def difference_blocks(table: pd.DataFrame) -> list[Block]:
    """A table for each quantity, and how to read them."""
    if table.empty:
        return [["Neither result has an estimate yet at the points that they share."]]
    notes = [
        "Differences are second minus first.",
        "A * marks an interval that excludes 0, as up to 1 in 20 do by chance.",
        *(f"{name.capitalize()}: {_METHODS[name]}." for name in table["method"].unique()),
    ]
    groups = table.groupby("quantity", sort=False)
    return [*(Table(_columns(rows), str(name)) for name, rows in groups), notes]


def _columns(rows: pd.DataFrame) -> Columns:
    labels = list(map(_label, rows["first_label"], rows["second_label"]))
    columns = [("", labels)] * any(labels)
    for name in (*SIDES, "difference"):
        values, intervals = zip(*map(estimate_text, *estimate(rows, name)), strict=True)
        columns += [(name, list(values)), ("95% interval", list(intervals))]
    is_clear = (rows["difference_low"] > 0) | (rows["difference_high"] < 0)
    return [
        *columns,
        ("", ["*" if clear else "" for clear in is_clear]),
        ("pairs", [f"{pairs:,}" if pairs else "-" for pairs in rows["pairs"]]),
        ("method", list(rows["method"])),
    ]


def _label(first: str, second: str) -> str:
    """What both labels say, and then what each says alone."""
    ours, theirs = first.split(", "), second.split(", ")
    alone = [grid.join(*(w for w in a if w not in b)) for a, b in ((ours, theirs), (theirs, ours))]
    sides = [f"{side}: {words}" for side, words in zip(SIDES, alone, strict=True) if words]
    return "; ".join(filter(None, [grid.join(*(w for w in ours if w in theirs)), *sides]))
