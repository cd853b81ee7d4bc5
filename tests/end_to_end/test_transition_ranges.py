"""Fitted transitions with a window, a short default range, or whole units."""

import numpy as np
import pytest
from scipy import optimize, stats
from support.studies import TRANSITION

import phaseline

FITTED = TRANSITION.replace("trials = 10", "trials = 200")
DENOISING = [
    FITTED,
    *("--operator.name=identity", "--problem.m=40", "--problem.k=4"),
    *("--solver.name=lasso", "--noise.name=gaussian"),
]


def get_point(result):
    return {name: values[0] for name, values in result.points.items()}


def assert_estimates(point, name, expected, tolerance):
    """The estimate is within its own interval's length of `expected`, and that is short."""
    length = point[f"{name}_high"] - point[f"{name}_low"]
    assert abs(point[name] - expected) < length < tolerance * expected


def compute_median_error(weight, sigma):
    """That of soft thresholding by `weight`, for 4 unit spikes among 40 entries."""
    x = np.arange(40) < 4
    y = x + sigma * np.random.default_rng(1).standard_normal((4000, 40))
    estimate = np.sign(y) * np.maximum(np.abs(y) - weight, 0)
    return np.median(np.linalg.norm(estimate - x, axis=1)) / 2


def test_both_edges_of_a_window_are_reported(cli, study, output):
    arguments = ["--noise.sigma=0.02", "--transition.along=solver.lambda"]
    arguments += ["--transition.threshold=0.048", "--trials=400"]
    printed = cli.run(*DENOISING, *arguments, output=output).stdout
    result = study(*DENOISING, *arguments, output=output)
    point = get_point(result)
    assert (point["trend"], point["second_trend"]) == ("rises", "falls")
    for name, ends in [("midpoint", (1e-4, 0.025)), ("second_midpoint", (0.025, 1))]:
        expected = optimize.brentq(lambda w: compute_median_error(w, 0.02) - 0.048, *ends)
        assert_estimates(point, name, expected, 0.8)
    assert "second_midpoint_high" in printed

    loaded = phaseline.load(result.path)
    lines = phaseline.plot(loaded, kind="curve").axes[0].lines
    bars = [line.get_xdata() for line in lines if line.get_marker() == "|"]
    expected = [[point[f"{edge}midpoint_{e}"] for e in ("low", "high")] for edge in ("", "second_")]
    np.testing.assert_allclose(bars, expected)
    lines = phaseline.plot(loaded, kind="midpoint").axes[0].lines
    (edge,) = [line for line in lines if line.get_gid() == "Upper edge of a window"]
    assert edge.get_ydata()[0] == point["second_midpoint"]


def test_a_default_range_along_m_widens(study):
    # Inpainting recovers exactly when all k entries are among the m that it keeps.
    expected = np.interp(0.5, stats.hypergeom.pmf(4, 256, 4, np.arange(257)), np.arange(257))
    arguments = ["--problem.N=256", "--problem.m=", "--problem.k=4", "--operator.name=inpainting"]
    point = get_point(study(FITTED, *arguments, "--transition.along=m"))
    assert_estimates(point, "midpoint", expected, 0.25)
    assert point["range_high"] == 256

    limited = study(FITTED, *arguments, "--transition.along=m", "--transition.high=100")
    assert limited.trials["position"].max() == 100
    assert np.isnan(get_point(limited)["midpoint"])


def test_success_on_a_whole_given_range_is_marked(study):
    result = study(FITTED, "--solver.name=oracle", "--transition.high=20")
    assert get_point(result)["crossing"] == "none"
    lines = phaseline.plot(phaseline.load(result.path), kind="phase").axes[0].lines
    assert "No crossing: succeeds in the range searched" in [line.get_gid() for line in lines]


def test_a_default_range_of_a_real_key_widens(study):
    # The oracle's error is the noise on the 4 entries of the support.
    expected = 1e-11 * 2 / stats.chi(4).median()
    arguments = ["--transition.along=noise.sigma", "--transition.threshold=1e-11"]
    result = study(*DENOISING, *arguments, "--solver.name=oracle")
    assert_estimates(get_point(result), "midpoint", expected, 0.5)


@pytest.mark.parametrize(("along", "unit"), [("k", 1), ("rho", 24)])
def test_positions_are_whole_blocks(study, along, unit):
    arguments = ["--problem.N=96", "--problem.m=24", "--signal.name=block_sparse"]
    arguments += ["--solver.name=bpdn"]
    result = study(FITTED, *arguments, f"--transition.along={along}")
    blocks = result.trials["position"] * unit / 4
    np.testing.assert_allclose(blocks, blocks.round(), atol=1e-9)

    grid = study(FITTED, *arguments, "--experiment=recovery", "--problem.k=4, 8, 12", "--trials=60")
    expected = np.interp(-0.5, -grid.points["success_rate"], grid.points["k"])
    assert get_point(result)["midpoint"] * unit == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize(
    ("argument", "is_valid"),
    [
        ("--signal.name=block_sparse", lambda N: N % 4 == 0),
        ("--operator.name=hadamard", lambda N: np.log2(N) % 1 == 0),
    ],
)
def test_positions_along_N_are_valid_sizes(study, argument, is_valid):
    arguments = ["--problem.N=", "--problem.m=21", "--problem.k=4", "--solver.name=omp"]
    result = study(FITTED, argument, *arguments, "--transition.along=N", "--trials=100")
    assert is_valid(result.trials["position"]).all()
    assert result.points["crashed"][0] == 0
    assert np.isfinite(result.points["midpoint"][0])
