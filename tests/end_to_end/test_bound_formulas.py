"""`phaseline theory` for covering numbers and what follows from them, up to N = 1e12."""

import math

import numpy as np
import pytest
from scipy import optimize, stats
from support.bounds import Regressor, covering_upper

SIZES = "--N=1000, 1e6, 1e12"


def test_covering_bracket(theory):
    rows = theory("covering", SIZES, "--k=1, 7, 1000", "--radius=1e-9, 0.01, 0.3, 2")
    assert len(rows) == 36
    for row in rows:
        N, k, radius = int(row["N"]), int(row["k"]), row["radius"]
        assert row["log_upper"] == pytest.approx(
            float(covering_upper(N, k, 2 * radius).ln()), 1e-13
        )
        # A net on each support is a cover, and one support's volume asks for radius^-k balls.
        by_supports = math.log(math.comb(N, k)) + k * math.log1p(2 / radius)
        assert -k * math.log(radius) * (1 - 1e-13) <= row["log_lower"] <= by_supports
        assert radius < 1 or row["log_lower"] == 0
        if k == 1 and radius < 1:
            # One ball at zero, and a row of balls along each half axis, cover these.
            assert row["log_lower"] <= math.log(1 + 2 * N * math.ceil((1 - radius) / (2 * radius)))


def test_generalization_bound(theory):
    facts = {"lipschitz": 1.5, "operator_norm": 2, "eta": 0.01, "offset": 0.2, "zeta": 0.01}
    words = [f"--{key}={value}" for key, value in facts.items()]
    rows = theory("generalization", SIZES, "--k=1, 1000", "--samples=1e6, 1e30", *words)
    assert {row["vacuous"] for row in rows} == {0, 1}
    for row in rows:
        regressor = Regressor(row["N"], row["k"], **facts)
        log_bound = regressor.log_bound(row["samples"])
        assert row["log_bound"] == pytest.approx(log_bound, 1e-12)
        assert row["vacuous"] == (log_bound >= math.log(regressor.largest_loss))
        assert row["log10_samples_needed"] == pytest.approx(regressor.log10_samples_needed(), 1e-12)


def test_published_bound_is_minimised_over_the_diameter(theory):
    (row,) = theory("generalization", "--N=8", "--k=1", "--eta=0.01", "--lipschitz=3")
    delta = np.geomspace(1e-4, 2, 100000)
    cells = np.e * 8 * (1 + 4 / delta)
    chance = np.sqrt((2 * cells * np.log(2) + 2 * np.log(20)) / 1e6)
    assert row["bound_published"] == pytest.approx(min(4 * (delta + 0.02) + 4.03 * chance))


def test_predicted_measurements(theory):
    for row in theory("measurements", SIZES, "--k=2, 100"):
        N, k = row["N"], row["k"]

        def dimension(a, N=N, k=k):
            tail = (1 + a * a) * stats.norm.sf(a) - a * stats.norm.pdf(a)
            return k * (1 + a * a) + 2 * (N - k) * tail

        least = optimize.minimize_scalar(dimension, bounds=(0, 10)).fun
        assert row["m_width"] == pytest.approx(least)

        # At that m, half a pair of columns is expected to be too coherent.
        tail = stats.beta(0.5, (row["m_coherence"] - 1) / 2).sf((2 * k - 1) ** -2)
        assert tail * N * (N - 1) / 2 == pytest.approx(0.5, rel=1e-2)

        radii = np.linspace(0.001, 0.2, 400)
        log_nets = np.array([float(covering_upper(N, 2 * k, 2 * r).ln()) for r in radii])
        distortion = (1 - 2 * radii) / np.sqrt(2)
        chernoff = 2 * (log_nets + np.log(4)) / (distortion - np.log1p(distortion))
        assert row["m_covering"] == pytest.approx(chernoff.min(), rel=1e-4)
