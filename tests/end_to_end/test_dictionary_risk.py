"""The convolutional model, its noises, and the bounds on its risk."""

import numpy as np
import pytest
from scipy import stats
from support.cli import REPOSITORY
from support.dictionaries import CONVOLUTIONAL, matrix_of, unit_atoms

BOUNDS = ["bound_dependent", "bound_independent", "bound_independent_published", "bound_minimax"]
INPUTS = REPOSITORY / "inputs"


@pytest.mark.parametrize(
    ("shape", "sides", "amplitude"), [("90", (1, 40), "one"), ("12x15", (2, 7, 9), "gaussian")]
)
def test_the_signal_has_k_activations_of_l1_norm_k(study, replay, arrays, shape, sides, amplitude):
    atoms = unit_atoms(1, *sides)
    words = [f"--signal.dictionary={arrays(x=atoms)}", f"--signal.amplitude={amplitude}"]
    result = study(CONVOLUTIONAL, *words, f"--problem.shape={shape}", "--solver.name=zero")
    x = replay(result, 0).x
    matrix = matrix_of(atoms, tuple(map(int, shape.split("x"))))
    activations = np.linalg.lstsq(matrix, x, rcond=None)[0]
    np.testing.assert_allclose(matrix @ activations, x, atol=1e-10)
    assert (abs(activations) > 1e-8).sum() == 12
    assert abs(activations).sum() == pytest.approx(12)
    assert (activations.min() > -1e-8) == (amplitude == "one")
    np.testing.assert_allclose(replay(result, 0, ranks=3).x, x, atol=1e-14)


def test_identical_noise_is_one_normal_value(study, replay):
    result = study(
        CONVOLUTIONAL, "--noise.name=identical", "--solver.name=unchanged", "--trials=400"
    )
    assert stats.kstest(result.trials["risk"] / 0.01, stats.chi2(1).cdf).pvalue > 0.01
    trial = replay(result, 0, ranks=2)
    assert np.ptp(trial.y - trial.x) < 1e-14


@pytest.mark.parametrize(("tail", "scale"), [(0.5, 0.1), (0.2, None)])
def test_pareto_noise_has_its_law(study, replay, tail, scale):
    words = ["--noise.name=pareto", f"--noise.tail={tail}", "--problem.N=2e4", "--problem.k=0"]
    noise = replay(study(CONVOLUTIONAL, *words, "--solver.name=zero"), 0).y
    law = stats.genpareto(tail, scale=scale or 0.1 / np.sqrt(stats.genpareto(tail).moment(2)))
    assert stats.kstest(noise, lambda e: (1 + np.sign(e) * law.cdf(abs(e))) / 2).pvalue > 0.01


def test_the_baselines_have_their_known_risks(study):
    words = ["--solver.name=zero,unchanged", "--problem.k=1", "--trials=50"]
    unchanged, zero = study(CONVOLUTIONAL, *words).by_point("risk")
    np.testing.assert_allclose(zero, 1 / 600)
    assert unchanged.mean() == pytest.approx(0.01, rel=0.03)


def test_bounds_have_their_values(study, theory):
    N, n, radius, sigma = 600, 10, 20, 0.1
    expected = [
        4 * radius * sigma * np.sqrt(2 * n * np.log(2 * N)) / N,
        4 * radius * sigma * (np.sqrt(n) + np.sqrt(2 * np.log(N - n + 1))) / N,
        4 * radius * sigma * np.sqrt(2 * np.log(2 * N)) / N,
        radius * sigma * np.sqrt(np.log(N - n + 1)) / (8 * N),
    ]
    points = study(CONVOLUTIONAL, "--solver.radius=20").points
    (row,) = theory("dictionary_risk", "--N=600", "--radius=20", "--sigma=0.1")
    np.testing.assert_allclose([points[name][0] for name in BOUNDS], expected)
    np.testing.assert_allclose([row[name] for name in BOUNDS], expected)
    (faint,) = theory("dictionary_risk", "--N=600", "--radius=0.1", "--sigma=0.1")
    assert faint["bound_minimax"] == pytest.approx(0.1**2 / (8 * N))


@pytest.mark.parametrize(
    ("words", "applying"),
    [
        ("--noise.name=identical", [1, 0, 0, 0]),
        ("--noise.name=correlated", [1, 0, 0, 0]),
        ("--noise.name=correlated --noise.correlation=0", [1, 1, 1, 1]),
        ("--noise.name=pareto", [0, 0, 0, 0]),
        ("--noise.sigma= --noise.snr=10", [0, 0, 0, 0]),
        ("--solver.radius=11", [0, 0, 0, 0]),
        ("--solver.radius=200", [1, 1, 1, 0]),
        ("--solver.background=50", [0, 0, 0, 0]),
        ("--solver.length=9", [0, 0, 0, 0]),
        ("--signal.atoms=2 --solver.atoms=1", [0, 0, 0, 0]),
        ("--signal.amplitude=sign --solver.nonnegative=true", [0, 0, 0, 0]),
        ("--solver.program=penalised --solver.lambda=0.2", [0, 0, 0, 0]),
        ("--solver.name=patch_sdl", [0, 0, 0, 0]),
        ("--solver.dictionary=ATOMS", [0, 0, 0, 0]),
        ("--solver.dictionary=ATOMS --signal.dictionary=ATOMS", [1, 1, 1, 0]),
    ],
)
def test_each_bound_stands_only_where_it_applies(study, arrays, words, applying):
    words = words.replace("ATOMS", str(arrays(x=unit_atoms(1, 1, 10))))
    points = study(CONVOLUTIONAL, *words.split(), "--solver.max_iterations=1").points
    assert [int(np.isfinite(points[name][0])) for name in BOUNDS] == applying


def test_the_rates_study_fits_and_stays_under_its_bounds(study):
    result = study(INPUTS / "csdl_rates.ini", "--trials=30", "--problem.N=100,316,1000")
    assert result.trials["fits_as_well"].mean() >= 0.98
    assert set(result.trials["status"]) == {"ok"}
    assert (result.points["risk_mean_high"] < result.points["bound_independent"]).all()
    assert (result.points["risk_mean_high"] < 0.6 * 0.1**2).all()  # y itself has sigma^2


def test_dependent_noise_stays_under_its_bound(study):
    words = ["--trials=8", "--problem.N=1000", "--signal.length=3,30"]
    points = study(INPUTS / "csdl_dependence.ini", *words).points
    assert (points["risk_mean_high"] < points["bound_dependent"]).all()


def test_the_published_bound_fails_for_long_atoms(study, replay):
    result = study(INPUTS / "csdl_counterexample.ini", "--trials=6", "--problem.N=5000")
    points = result.points
    assert 5000 * points["bound_independent_published"] == pytest.approx(12.1, abs=0.05)
    assert points["risk_mean_low"] > 4 * points["bound_independent_published"]
    assert points["risk_mean_high"] < points["bound_independent"]
    # With one position, the exact estimator is the projection of y on a ball.
    trial = replay(result, 0)
    share = min(1, 0.1 * np.sqrt(5000) / np.linalg.norm(trial.y))
    np.testing.assert_allclose(trial.estimate, share * trial.y, atol=1e-9)
