"""The laws of the noise models and of the signals beyond `sparse`, from replays."""

import numpy as np
import pytest
from numpy.linalg import norm
from scipy import stats
from support.results import assert_close_trials
from support.studies import RECOVERY, SHARED

SIGNIFICANCE = 1e-4
# Many measurements of few unknowns, so that one replay holds a large sample.
TALL = ["--problem.N=4", "--problem.k=2", "--problem.m=20000", "--solver.name=omp", "--trials=1"]
# The error of this estimate is the noise's norm over the signal's.
DIRECT = [
    "--operator.name=identity",
    "--solver.name=omp",
    "--solver.k=N",
    "--solver.tolerance=1e-14",
]
DIRECT += ["--problem.N=6", "--problem.m=6", "--problem.k=4", "--trials=2000"]
EXACT_NORM = ["--noise.name=bounded", "--noise.eta=1", "--noise.surface=true"]


@pytest.fixture
def noise(study, replay):
    def draw(name, *words):
        trial = replay(study(RECOVERY, *TALL, f"--noise.name={name}", *words), 0)
        return trial.y - trial.A @ trial.x

    return draw


def assert_law(sample, law):
    assert stats.kstest(sample, law.cdf).pvalue > SIGNIFICANCE


def test_complex_gaussian_noise_splits_its_variance(noise):
    e = noise("gaussian", "--noise.sigma=0.3", "--signal.complex=true")
    assert_law(e.view(float), stats.norm(scale=0.3 / np.sqrt(2)))
    assert abs(np.corrcoef(e.real, e.imag)[0, 1]) < 0.03


@pytest.mark.parametrize(("dof", "scale"), [(5, np.sqrt(3 / 5)), (1, 1)])
def test_student_noise(noise, dof, scale):
    e = noise("student_t", "--noise.sigma=2", f"--noise.dof={dof}")
    assert_law(e, stats.t(dof, scale=2 * scale))


def test_correlated_noise_is_autoregressive(noise):
    e = noise("correlated", "--noise.sigma=2", "--noise.correlation=-0.7")
    fresh = e[1:] + 0.7 * e[:-1]
    assert_law(fresh, stats.norm(scale=2 * np.sqrt(1 - 0.7**2)))
    assert abs(np.corrcoef(fresh, e[:-1])[0, 1]) < 0.03


def test_outliers_are_few_and_normal(noise):
    e = noise("outliers", "--noise.sigma=5", "--noise.fraction=0.1")
    large = e[np.abs(e) > 1e-12]
    assert stats.binomtest(len(large), len(e), 0.1).pvalue > SIGNIFICANCE
    assert_law(large, stats.norm(scale=5))


def test_snr_sets_the_expected_energy_of_every_model(study):
    names = "--noise.name=gaussian, correlated, student_t, outliers"
    shapes = ["--noise.dof=9", "--noise.fraction=0.5", "--noise.background=0.5"]
    result = study(RECOVERY, *DIRECT, names, *shapes, "--noise.snr=20", "--signal.complex=no, yes")
    np.testing.assert_allclose((result.by_point("error") ** 2).mean(axis=1), 0.01, rtol=0.1)


def test_bounded_noise_fills_its_ball_or_its_sphere(study):
    words = ["--noise.name=bounded", "--noise.eta=0.2", "--noise.surface=false, true"]
    inside, surface = study(RECOVERY, *DIRECT, *words).by_point("error") * 2 / 0.2
    assert_law(inside**6, stats.uniform())
    np.testing.assert_allclose(surface, 1)


def test_sparse_ball_fills_its_ball_or_its_sphere(study):
    words = ["--signal.name=sparse_ball", "--signal.surface=no, yes", "--signal.complex=no, yes"]
    result = study(RECOVERY, *DIRECT, *EXACT_NORM, *words)
    kinds = zip(result.setting("signal.surface"), result.setting("signal.complex"), strict=True)
    for (surface, is_complex), norms in zip(kinds, 1 / result.by_point("error"), strict=True):
        if surface == "true":
            np.testing.assert_allclose(norms, 1)
        else:
            assert_law(norms ** (8 if is_complex == "true" else 4), stats.uniform())


def test_up_to_k_makes_the_sparsity_uniform(study):
    result = study(RECOVERY, *DIRECT, "--signal.name=sparse_ball", "--signal.up_to_k=true")
    counts = np.bincount(result.trials["iterations"])
    assert len(counts) == 5
    assert stats.chisquare(counts[1:]).pvalue > SIGNIFICANCE


def test_blocks_are_aligned_and_filled_in_turn(study, replay):
    result = study(RECOVERY, "--signal.name=block_sparse", "--problem.k=10", "--solver.name=omp")
    filled = np.count_nonzero(replay(result, 0).x.reshape(-1, 4), axis=1)
    assert sorted(filled[filled > 0]) == [2, 4, 4]


def test_compressible_moduli_follow_their_power(study, replay):
    words = ["--signal.name=compressible", "--signal.complex=true", "--signal.scale=3"]
    moduli = np.abs(replay(study(RECOVERY, *words, "--solver.name=omp"), 0).x)
    np.testing.assert_allclose(np.sort(moduli)[::-1], 3 * np.arange(1, 41) ** -1.5)
    assert norm(np.argsort(-moduli) - np.arange(40)) > 0


def test_shared_trials_draw_the_same_instances(study):
    words = ["--signal.name=sparse_ball, block_sparse, compressible", "--signal.complex=no, yes"]
    words += ["--noise.name=gaussian, bounded, correlated, student_t, outliers", "--noise.snr=10"]
    words += ["--noise.eta=0.3", "--noise.fraction=0.3", "--problem.N=36", "--problem.m=21"]
    words += ["--signal.block=4", "--solver.name=omp", "--trials=2"]
    shared = study(RECOVERY, *words, SHARED, ranks=2)
    assert_close_trials(shared, study(RECOVERY, *words), "error")
