"""Counts the success rate against k from the thresholds that a transition's trials found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phaseline.arrays import Floats
from phaseline.result import UNDECIDED, Result


@dataclass(frozen=True)
class Thresholds:
    """The distinct brackets `recovered` <= k* < `failed` at one point, and the count of each."""

    recovered: Floats
    failed: Floats
    counts: Floats

    def success(self, k: Floats) -> Floats:
        """The share of thresholds that reach each k, with each uniform in its bracket."""
        return self._average((self.failed - k[:, None]) / (self.failed - self.recovered))

    def bound_success(self, k: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest success rate at each k that the brackets allow."""
        return (
            self._average(self.recovered + 1 - k[:, None]),
            self._average(self.failed - k[:, None]),
        )

    def _average(self, rates: Floats) -> Floats:
        return np.asarray(np.clip(rates, 0, 1) @ self.counts / self.counts.sum())


def is_bracketed(points: pd.DataFrame) -> "pd.Series[bool]":
    """Which points have brackets that are too wide to resolve a midpoint."""
    return points.reindex(columns=["bracket_low"])["bracket_low"].notna()


def count_thresholds(result: Result) -> dict[int, Thresholds]:
    """The brackets of each point's decided trials, and of its undecided ones if it is bracketed.

    Memory goes with the number of distinct brackets, not with m or the number of trials.
    """
    if "failed_k" not in result.trial_columns:
        return {}
    keys = ["point", "recovered_k", "failed_k"]
    bracketed = result.points.index[is_bracketed(result.points)]
    tallies = []
    for block in result.trial_blocks(["status", *keys]):
        is_bound = block["point"].isin(bracketed) & (block["status"] != "crashed")
        tallies.append(block[~block["status"].isin(UNDECIDED) | is_bound].groupby(keys).size())
    tally = pd.concat(tallies).groupby(keys).sum().reset_index(name="count")
    return {
        int(rows["point"].iloc[0]): Thresholds(
            *(rows[name].to_numpy(float) for name in ("recovered_k", "failed_k", "count"))
        )
        for _, rows in tally.groupby("point")
    }


def certified_ranges(result: Result) -> pd.DataFrame:
    """For each point, the least `recovered_k` and the greatest `failed_k` of its decided trials."""
    ends = {"recovered_k": "min", "failed_k": "max"}
    if "failed_k" not in result.trial_columns:
        return result.points.reindex(columns=list(ends))
    ranges = [
        block[~block["status"].isin(UNDECIDED)].groupby("point").agg(ends)
        for block in result.trial_blocks(["point", "status", *ends])
    ]
    return pd.concat(ranges).groupby("point").agg(ends).astype(float).reindex(result.points.index)
