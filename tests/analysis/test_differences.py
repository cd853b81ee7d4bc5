import itertools

import numpy as np
import pytest
from scipy import stats

from phaseline.differences import Estimate, paired_mean, paired_median, paired_rate, unpaired

REPEATS = 2000  # A coverage of 95% is then measured to within 0.5%.


def exactly(values):
    return (np.asarray(values, float),) * 2


def coverage(estimates, truth):
    return np.mean([found.low <= truth <= found.high for found in estimates])


@pytest.mark.parametrize("count", [5, 20, 60])
def test_rates_cover_by_enumeration(count):
    cells = [(w, v) for w in range(count + 1) for v in range(count + 1 - w)]
    tallies = np.array([(wins, losses, count - wins - losses) for wins, losses in cells])
    found = [
        paired_rate(exactly(np.repeat([0, 1, 1], tally)), exactly(np.repeat([1, 0, 1], tally)))
        for tally in tallies
    ]
    _, low, high = np.transpose(found)
    covered = []
    for win, loss in itertools.product([0.001, 0.02, 0.1, 0.25, 0.45], repeat=2):
        chance = stats.multinomial.pmf(tallies, count, [win, loss, 1 - win - loss])
        covered.append(chance[(low <= win - loss) & (win - loss <= high)].sum())
    assert 0.92 < min(covered) < 0.96
    assert np.median(covered) > 0.95


@pytest.mark.parametrize("count", [6, 17, 200])
def test_medians_cover_skewed_differences(count):
    random = np.random.default_rng(1)
    first = 100 * random.lognormal(size=(REPEATS, count))
    second = first + random.lognormal(size=first.shape)
    found = map(paired_median, map(exactly, first), map(exactly, second))
    assert 0.94 < coverage(found, 1) < 0.98


@pytest.mark.parametrize("count", [3, 30])
def test_means_cover(count):
    random = np.random.default_rng(2)
    first = 10 * random.normal(size=(REPEATS, count))
    second = first + random.normal(2, size=first.shape)
    assert 0.935 < coverage(map(paired_mean, map(exactly, first), map(exactly, second)), 2) < 0.965


def test_losing_the_worst_trials_keeps_the_coverage():
    values = np.random.default_rng(3).normal(size=(300, 100))
    zero = exactly(np.zeros(100))
    for statistic, outcomes, truth in (
        (paired_median, values, 0),
        (paired_mean, values, 0),
        (paired_rate, values > 0, 0.5),
    ):
        lost = values > 0.7
        ranges = zip(
            np.where(lost, -np.inf, outcomes), np.where(lost, np.inf, outcomes), strict=True
        )
        assert coverage((statistic(zero, own) for own in ranges), truth) > 0.95


def test_five_pairs_bound_no_median():
    assert paired_median(exactly([0] * 5), exactly([1, 2, 3, 4, 9])) == (3, -np.inf, np.inf)


@pytest.mark.parametrize(
    ("correlation", "independent", "most"), [(0, True, 0.985), (0, False, 1), (-1, False, 0.985)]
)
def test_unpaired_medians_cover(correlation, independent, most):
    one, other = np.random.default_rng(4).normal(size=(2, REPEATS, 40))
    samples = np.exp([one, 0.5 + correlation * one + np.sqrt(1 - correlation**2) * other])
    first, second = (
        [Estimate(np.median(row), row[13], row[26]) for row in np.sort(side)] for side in samples
    )
    found = (unpaired(a, b, independent=independent) for a, b in zip(first, second, strict=True))
    assert 0.94 < coverage(found, np.exp(0.5) - 1) < most
