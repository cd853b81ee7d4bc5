"""The greedy solvers, IRLS and the oracle, against NumPy, scikit-learn and published numbers."""

import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp
from support import greedy
from support.arrays import normal, relative_errors, sparse_rows, unit_columns
from support.linear_programs import least_l1_norm
from support.results import assert_close_trials
from support.studies import OWN_DATA, RECOVERY, SHARED, TRANSITION, listed

NAMES = ["omp", "iht", "niht", "htp", "cosamp", "subspace_pursuit"]
K = 6
IHT_STEP = f"--solver.iht.step={greedy.IHT_STEP}"


@pytest.mark.parametrize("field", [float, complex])
def test_each_iteration_is_that_of_the_paper(study, ini, arrays, field):
    random = np.random.default_rng(1)
    A = unit_columns(random, 40, 80, field)
    signals = sparse_rows(random, 6, 80, K, field) + 0.02 * normal(random, (6, 80), field)
    arrays(A=A, x=signals)
    words = [f"--solver.name={listed(NAMES)}", f"--solver.k={K}", IHT_STEP]
    result = study(ini(OWN_DATA), *words, "--solver.max_iterations=1, 2, 5")
    limits = result.points["solver.max_iterations"].astype(int)
    for name, limit, errors in zip(
        result.points["solver.name"], limits, result.by_point("error"), strict=True
    ):
        estimates = [greedy.iterate(getattr(greedy, name), A, A @ x, K, limit) for x in signals]
        # Each of Phaseline's least-squares fits gains four digits, and later ones refine it.
        atol = 1e-3 if name in {"htp", "cosamp", "subspace_pursuit"} else 1e-10
        expected = relative_errors(estimates, signals)
        np.testing.assert_allclose(errors, expected, 0, atol, err_msg=f"{name} after {limit}")


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_converged_estimate_is_a_fixed_point(arrays, solve, name):
    random = np.random.default_rng(2)
    A = unit_columns(random, 40, 80)
    measurements = sparse_rows(random, 20, 80, K) @ A.T + 0.01 * normal(random, (20, 40))
    arrays(A=A, y=measurements)
    solution = solve(f"--solver.name={name}", f"--solver.k={K}", *[IHT_STEP] * (name == "iht"))
    converged = solution.solves["status"] == "ok"
    assert converged.mean() >= 0.5
    for y, x in zip(measurements[converged], solution.estimate[converged], strict=True):
        assert np.count_nonzero(x) == K
        np.testing.assert_allclose(getattr(greedy, name)(A, y, x, K), x, atol=1e-6)


@pytest.mark.parametrize(("operator", "ranks"), [("dct", 1), ("fourier", 1), ("hadamard", 2)])
def test_omp_by_products_alone_is_the_same_method(study, replay, operator, ranks):
    words = [
        "--problem.N=1024",
        "--problem.m=700",
        "--problem.k=400",
        "--signal.amplitude=gaussian",
    ]
    words += [f"--operator.name={operator}", f"--signal.complex={operator == 'fourier'}"]
    words += ["--solver.name=omp", "--solver.k=300", "--trials=1", f"--ranks_per_trial={ranks}"]
    result = study(RECOVERY, *words, ranks=ranks)
    assert result.trials["operator_calls"][0] > 1000  # with Q stored, it takes at most 900
    trial = replay(result, 0, ranks=ranks)
    expected = greedy.iterate(greedy.omp, trial.A, trial.y, 300, 300)
    np.testing.assert_allclose(trial.estimate, expected, atol=1e-9)


@pytest.mark.parametrize("lengths", [1, np.geomspace(0.1, 10, 80)], ids=["unit", "uneven"])
def test_omp_is_that_of_scikit_learn(arrays, solve, lengths):
    random = np.random.default_rng(3)
    A, y = unit_columns(random, 40, 80) * lengths, normal(random, (10, 40))
    arrays(A=A, y=y)
    estimates = solve("--solver.name=omp", "--solver.k=20").estimate
    expected = [greedy.iterate(greedy.omp, A / lengths, row, 20, 20) for row in y]
    np.testing.assert_allclose(estimates * lengths, expected, atol=1e-9)
    peer = orthogonal_mp(A / lengths, y.T, n_nonzero_coefs=20).T
    np.testing.assert_allclose(estimates * lengths, peer)


@pytest.mark.parametrize(
    "words", ["--operator.correlation=0.9", "--signal.complex=true", "--operator.name=dct"]
)
def test_oracle_is_least_squares_on_the_support(study, replay, words):
    noise = ["--noise.name=gaussian", "--noise.sigma=0.1"]
    result = study(RECOVERY, "--solver.name=oracle", *noise, words)
    assert set(result.trials["status"]) == {"ok"}
    trial = replay(result, 0)
    expected = greedy.least_squares(trial.A, trial.y, np.flatnonzero(trial.x))
    np.testing.assert_allclose(trial.estimate, expected, atol=1e-7)


def test_irls_reaches_the_least_l1_norm_and_beats_it_below_p_1(arrays, solve):
    random = np.random.default_rng(4)
    A, signals = unit_columns(random, 24, 48), sparse_rows(random, 20, 48, 10)
    arrays(A=A, y=signals @ A.T)
    convex, concave = (solve("--solver.name=irls", f"--solver.p={p}") for p in (1, 0.5))
    optima = [least_l1_norm(A, A @ x, nonnegative=False) for x in signals]
    np.testing.assert_allclose(np.abs(convex.estimate).sum(axis=1), optima, rtol=1e-3)
    assert concave.solves["misfit"][concave.solves["status"] == "ok"].max() <= 1e-6
    found = [(relative_errors(s.estimate, signals) < 1e-4).sum() for s in (convex, concave)]
    assert found[0] < found[1]


def test_shared_trials_give_the_same_estimates(study):
    cases = "[case.real]\nsignal.complex = false\n[case.fast]\noperator.name = fourier\n"
    cases += "signal.complex = true\n"
    words = [RECOVERY + cases, f"--solver.name={listed(NAMES)}, oracle", "--problem.k=3"]
    words += ["--trials=2", "--noise.name=gaussian", "--noise.sigma=0.01"]
    assert_close_trials(study(*words, SHARED, ranks=2), study(*words), "error", atol=1e-6)


def test_midpoints_are_near_those_of_cr_sparse(study):
    published = {"htp": 53, "iht": 51, "niht": 55, "subspace_pursuit": 62}
    words = ["--problem.N=1000", "--problem.m=200", "--signal.amplitude=gaussian", "--trials=64"]
    words += ["--transition.low=30", "--transition.high=80", "--transition.threshold=0.01"]
    result = study(TRANSITION, f"--solver.name={listed(published)}", *words)
    found = dict(zip(result.points["solver.name"], result.points["midpoint"], strict=True))
    assert found == pytest.approx(published, rel=0.2)
