from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from phaseline.midpoints import half_crossings, midpoints
from phaseline.power_law import fit_width
from phaseline.result import UNCONVERGED, UNDECIDED

RECOVERY = SimpleNamespace(experiment="recovery")


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([1, 0.75, 0.25, 0], (15, 15)),
        ([1, 0.5, 0.5, 0], (10, 20)),
        ([1, 0, 1, 0], (5, 25)),
        ([1, 1, 1, 0.6], (np.inf, np.inf)),
        ([0.4, 0, 0, 0], (-np.inf, -np.inf)),
    ],
)
def test_half_crossings(rates, expected):
    assert half_crossings(np.arange(0, 40, 10.0), np.array(rates)) == expected


def cells(m, k, successes, trials):
    failures = trials - successes
    return pd.DataFrame(
        {
            "m": m,
            "k": k,
            "trials": trials,
            "trials_planned": trials,
            "success_rate": pd.Series(successes) / trials,
            "success_rate_low": np.nan_to_num(stats.beta.ppf(0.025, successes, failures + 1)),
            "success_rate_high": np.nan_to_num(
                stats.beta.ppf(0.975, successes + 1, failures), nan=1
            ),
            **dict.fromkeys([*UNCONVERGED, *UNDECIDED], 0),
        }
    )


def test_the_band_of_a_grid_covers_the_crossing():
    repeats, k = 200, np.arange(0, 41, 2)
    truth = stats.norm.sf(k, 20, 5)
    successes = np.random.default_rng(1).binomial(30, np.tile(truth, repeats))
    points = cells(np.repeat(np.arange(repeats), len(k)), np.tile(k, repeats), successes, 30)
    curve = midpoints(RECOVERY, points)
    assert ((curve["midpoint_low"] <= 20) & (curve["midpoint_high"] >= 20)).mean() >= 0.95
    assert (curve["midpoint_high"] - curve["midpoint_low"]).median() < 6
    assert curve["midpoint"].mean() == pytest.approx(20, abs=0.2)


def test_cells_that_have_not_run_widen_the_band_only_near_the_crossing():
    trials = np.array([0, 50, 0, 0, 50, 0])
    curve = midpoints(RECOVERY, cells(9, np.arange(6), np.array([0, 50, 0, 0, 0, 0]), trials))
    assert 1 < curve["midpoint_low"][0] < 2
    assert 3 < curve["midpoint_high"][0] < 4


def widths(N, rho_width, log_error):
    width, factor = rho_width * N / 2, np.exp(1.96 * log_error)
    ends = {"width_low": width / factor, "width_high": width * factor}
    return pd.DataFrame({"N": N, "m": N / 2, "width": width, **ends})


def test_the_fit_is_weighted_and_its_interval_covers():
    random = np.random.default_rng(2)
    N, error = np.array([50, 100, 200, 400, 800.0]), np.array([0.02, 0.03, 0.05, 0.1, 0.3])
    samples = [N**-0.5 * np.exp(random.normal(0, error)) for _ in range(400)]
    fits = [fit_width(widths(N, sample, error)) for sample in samples]
    slope, level = np.polyfit(np.log(N), np.log(samples[0]), 1, w=1 / error)
    assert (fits[0].exponent, fits[0].scale) == pytest.approx((slope, np.exp(level)))
    assert 0.94 <= np.mean([fit.low < -0.5 < fit.high for fit in fits]) <= 0.99


def test_unbounded_widths_stay_out_of_the_fit():
    N = np.array([100, 400, 1600.0])
    points = widths(N, np.array([0.1, 0.05, 9]), np.array([0.1, 0.1, np.inf]))
    assert fit_width(points).exponent == pytest.approx(-0.5)
    assert fit_width(points[1:]) is None
