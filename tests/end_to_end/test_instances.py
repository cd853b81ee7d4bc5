"""Replayed signals and matrices have their documented laws, and depend only on what they should."""

import numpy as np
import pytest
from scipy import stats
from support.studies import RECOVERY, TRANSITION

SIGNIFICANCE = 1e-4
LONG_SIGNAL = ["--problem.N=6000", "--problem.m=2", "--problem.k=3000", "--trials=1"]
M, N = 50, 400


@pytest.fixture
def draw(study, replay):
    return lambda *overrides: replay(study(RECOVERY, *overrides), 0)


@pytest.fixture
def matrix(draw):
    sizes = [f"--problem.N={N}", f"--problem.m={M}", "--trials=1"]
    return lambda name, *overrides: draw(*sizes, f"--operator.name={name}", *overrides).A


def assert_fair(outcomes):
    assert stats.binomtest(np.count_nonzero(outcomes), outcomes.size).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("amplitude", "law"), [("gaussian", stats.halfnorm), ("uniform", stats.uniform)]
)
def test_random_amplitudes(draw, amplitude, law):
    x = draw(*LONG_SIGNAL, f"--signal.amplitude={amplitude}", "--signal.scale=4").x
    assert np.count_nonzero(x) == 3000
    assert stats.kstest(np.abs(x[x != 0]) / 4, law.cdf).pvalue > SIGNIFICANCE


def test_signs_and_places_are_uniform(draw):
    x = draw(*LONG_SIGNAL).x
    assert set(x) == {-1, 0, 1}
    assert_fair(x[x != 0] > 0)
    assert stats.kstest(np.flatnonzero(x) / len(x), stats.uniform.cdf).pvalue > SIGNIFICANCE


def test_decaying_nonnegative_amplitudes(draw):
    x = draw("--signal.amplitude=decaying", "--signal.decay=1.5", "--signal.nonnegative=true").x
    assert np.sort(x[x != 0])[::-1] == pytest.approx(np.arange(1, 9) ** -1.5)


@pytest.mark.parametrize(
    ("operator", "law"),
    [
        ("gaussian", stats.norm()),
        ("uniform", stats.uniform(-(3**0.5), 12**0.5)),
        ("student_t --operator.dof=5", stats.t(5, scale=0.6**0.5)),
        ("student_t --operator.dof=1", stats.cauchy()),
    ],
)
def test_independent_entries(matrix, operator, law):
    entries = matrix(*operator.split()).ravel() * M**0.5
    assert stats.kstest(entries, law.cdf).pvalue > SIGNIFICANCE


def test_rademacher_entries(matrix):
    A = matrix("rademacher")
    assert np.abs(A) == pytest.approx(M**-0.5)
    assert_fair(A > 0)


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_normalised_ensembles(matrix, correlation):
    spherical = matrix("spherical", f"--operator.correlation={correlation}")
    haar = matrix("haar", f"--operator.correlation={correlation}")
    assert np.linalg.norm(spherical, axis=0) == pytest.approx(1)
    assert haar @ haar.T == pytest.approx(np.eye(M), abs=1e-12)


def test_correlation_decays_with_distance(matrix):
    A = matrix("gaussian", "--operator.correlation=-0.6")
    for lag in range(4):
        assert np.diag(A.T @ A, lag).mean() == pytest.approx((-0.6) ** lag, abs=0.06)


def test_both_experiments_share_one_matrix_and_nested_supports(study, replay):
    walk = replay(study(TRANSITION), 3)
    result = study(RECOVERY, "--problem.k=2, 15", "--signal.amplitude=sign, gaussian")
    for row in np.flatnonzero(result.trials["trial"] == 3):
        trial = replay(result, row)
        support = walk.support_order[: int(result.by_trial("k")[row])]
        assert np.array_equal(trial.A, walk.A)
        assert set(np.flatnonzero(trial.x)) == set(support)
        assert np.array_equal(np.sign(trial.x[support]), walk.signs[support])


def test_seed_and_trial_number_select_other_instances(study, replay):
    first, second = study(RECOVERY), study(RECOVERY, "--seed=2")
    trials = [replay(first, 0), replay(first, 1), replay(second, 0)]
    entries = np.array([trial.A for trial in trials])
    assert np.unique(entries).size == entries.size
    assert len({tuple(trial.x) for trial in trials}) == 3
