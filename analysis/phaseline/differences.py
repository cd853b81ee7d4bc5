"""The difference of two methods, with its 95% interval.

Trials come as two arrays, of their least and greatest possible values: a bracket is a range, and
a trial with no outcome spans everything. Each end of an interval takes the least favourable.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # It loads a submodule on first use, and a summary seldom needs one.

from phaseline.arrays import Floats

_TAIL = 0.025

Ranges = tuple[Floats, Floats]


class Estimate(NamedTuple):
    """A value, and the ends of its interval."""

    value: float
    low: float
    high: float


def student(differences: Floats) -> Estimate:
    """The mean, with Student's interval."""
    count = len(differences)
    if count < 2:
        return Estimate(float(differences[0]) if count else np.nan, -np.inf, np.inf)
    mean = float(differences.mean())
    quantile = scipy.special.stdtrit(count - 1, 1 - _TAIL)
    margin = float(quantile * differences.std(ddof=1) / np.sqrt(count))
    return Estimate(mean, mean - margin, mean + margin)


def paired_mean(first: Ranges, second: Ranges) -> Estimate:
    """The mean of second minus first. One pair that could be anything leaves it unbounded."""
    least, greatest = _differences(first, second)
    is_known = np.isfinite(least) & np.isfinite(greatest)
    found = student(least[is_known])
    return found if is_known.all() else Estimate(found.value, -np.inf, np.inf)


def paired_median(first: Ranges, second: Ranges) -> Estimate:
    """The median of second minus first, between the order statistics of a sign test."""
    least, greatest = _differences(first, second)
    is_known = (least > -np.inf) | (greatest < np.inf)
    with np.errstate(invalid="ignore"):
        centres = (least[is_known] + greatest[is_known]) / 2
        value = float(np.median(centres)) if len(centres) else np.nan
    rank = _sign_test_rank(len(least))
    if rank < 0:
        return Estimate(value, -np.inf, np.inf)
    low, high = np.partition(least, rank)[rank], -np.partition(-greatest, rank)[rank]
    return Estimate(value, float(low), float(high))


def paired_rate(first: Ranges, second: Ranges) -> Estimate:
    """The second's success rate minus the first's.

    The interval is Wald's, after adding one pair that each method wins alone.
    """
    least, greatest = _differences(np.clip(first, 0, 1), np.clip(second, 0, 1))

    def end(outcomes: Floats, side: int) -> float:
        count = len(outcomes) + 2
        mean, discordant = outcomes.sum() / count, (np.abs(outcomes).sum() + 2) / count
        margin = scipy.special.ndtri(1 - _TAIL) * np.sqrt((discordant - mean**2) / count)
        return float(np.clip(mean + side * margin, -1, 1))

    known = least[least == greatest]
    return Estimate(float(known.mean()) if len(known) else np.nan, end(least, -1), end(greatest, 1))


def unpaired(first: Estimate, second: Estimate, *, independent: bool) -> Estimate:
    """Second minus first, from their own intervals.

    Independent errors add in squares. Otherwise the margins add, which holds for any correlation.
    """
    value = second.value - first.value
    if not (independent and np.isfinite(value)):
        return Estimate(value, second.low - first.high, second.high - first.low)
    below = np.hypot(second.value - second.low, first.high - first.value)
    above = np.hypot(second.high - second.value, first.value - first.low)
    return Estimate(value, value - float(below), value + float(above))


def _differences(first: Ranges | Floats, second: Ranges | Floats) -> Ranges:
    with np.errstate(invalid="ignore"):
        least, greatest = second[0] - first[1], second[1] - first[0]
    return np.where(np.isnan(least), -np.inf, least), np.where(np.isnan(greatest), np.inf, greatest)


@lru_cache(maxsize=1024)
def _sign_test_rank(count: int) -> int:
    """The largest r with P(Binomial(count, ½) ≤ r) ≤ 2.5%, or -1."""
    start = max(int(count / 2 - np.sqrt(count)) - 2, 0)  # Two deviations below the mean.
    ranks = np.arange(start, count // 2 + 1)
    return start - 1 + int((scipy.special.bdtr(ranks, count, 0.5) <= _TAIL).sum())
