"""Solvers for moduli and for single bits."""

import numpy as np
import pytest
from scipy.optimize import linprog
from support.arrays import sparse_rows, unit_columns
from support.priors import GENERATIVE, error_up_to_phase
from support.results import assert_close_trials
from support.studies import RECOVERY

SPARSE = RECOVERY + "[link]\nname = magnitude\n"
EASY = ["--problem.N=64", "--problem.m=512", "--problem.k=3", "--trials=4"]
SPARSE_SOLVERS = "--solver.name=sparta, copram, thresholded_wirtinger_flow"
LATENT_SOLVERS = """
[case.descent]
solver.name = deep_phase_retrieval, gauss_newton
[case.map]
solver.name = latent_adam
solver.method = adam, lbfgs
solver.beta = 0
solver.rate = 0.1
solver.schedule = cosine
solver.steps = 400
"""
FIELDS = {
    "real": [],
    "complex": ["--signal.complex=true"],
    "complex_matrix": ["--operator.complex=true"],
    "diffraction": ["--operator.name=coded_diffraction"],
    "complex_diffraction": ["--operator.name=coded_diffraction", "--signal.complex=true"],
}


@pytest.mark.parametrize("field", FIELDS)
def test_sparse_solvers_recover_up_to_a_phase(study, replay, field):
    result = study(SPARSE, *EASY, SPARSE_SOLVERS, *FIELDS[field])
    assert result.trials["success"].all()
    instance = replay(result, 1)
    np.testing.assert_allclose(instance.y, abs(instance.A @ instance.x), atol=1e-12)
    assert error_up_to_phase(instance.estimate, instance.x) == pytest.approx(
        instance.error, abs=1e-10
    )


@pytest.mark.parametrize("field", ["real", "complex_matrix", "diffraction"])
def test_latent_solvers_recover_from_moduli(study, field):
    words = ["--link.name=magnitude", "--trials=3", *FIELDS[field]]
    assert study(GENERATIVE + LATENT_SOLVERS, *words).trials["success"].all()


@pytest.mark.parametrize("field", ["complex", "diffraction"])
def test_three_ranks_share_a_sparse_trial(study, field):
    words = [*EASY[:-1], "--trials=1", SPARSE_SOLVERS, *FIELDS[field], "--ranks_per_trial=3"]
    assert study(SPARSE, *words, ranks=3).trials["success"].all()


@pytest.mark.parametrize("field", ["real", "diffraction"])
def test_three_ranks_share_a_latent_trial(study, field):
    words = ["--link.name=magnitude", "--trials=1", *FIELDS[field], "--ranks_per_trial=3"]
    assert study(GENERATIVE + LATENT_SOLVERS, *words, ranks=3).trials["success"].all()


def test_ranks_do_not_change_the_steps(study):
    words = ["--link.name=magnitude", "--solver.max_iterations=3", "--trials=2"]
    words += ["--solver.name=latent_descent, gauss_newton"]
    shared = study(GENERATIVE, *words, "--ranks_per_trial=3", ranks=3)
    assert_close_trials(shared, study(GENERATIVE, *words), "error", rtol=1e-3, atol=1e-5)


def least_lifted_value(A, y, weight):
    """The semidefinite program by cutting planes: linear programs whose values rise to its own."""
    N = A.shape[1]
    upper = np.triu_indices(N)
    copies = np.where(upper[0] == upper[1], 1, 2)

    def forms(vectors):
        """v'Xv for each row v, in the positive and negative parts of X's upper triangle."""
        rows = vectors[:, upper[0]] * vectors[:, upper[1]] * copies
        return np.hstack([rows, -rows])

    costs = np.tile(copies, 2) + weight * forms(np.eye(N)).sum(axis=0)
    cuts = np.eye(N)
    for _ in range(300):
        answer = linprog(costs, -forms(cuts), np.zeros(len(cuts)), forms(A), y**2)
        X = np.zeros((N, N))
        X[upper] = np.subtract(*answer.x.reshape(2, -1))
        values, vectors = np.linalg.eigh(X, UPLO="U")
        if values[0] > -1e-6 * values[-1]:
            return answer.fun
        cuts = np.vstack([cuts, vectors.T[values < 0]])
    raise AssertionError("the cutting planes did not converge")


@pytest.mark.parametrize(("m", "recovers"), [(5, False), (16, True)])
def test_phaselift_agrees_with_cutting_planes(study, replay, m, recovers):
    words = ["--problem.N=7", f"--problem.m={m}", "--problem.k=2", "--trials=1"]
    words += ["--solver.name=sparse_phaselift", "--solver.lambda=3", "--solver.max_iterations=1e5"]
    instance = replay(study(SPARSE, *words), 0)
    A, y, X = instance.A, instance.y, instance.lifted.reshape(7, 7)
    assert bool(instance.success) == recovers
    np.testing.assert_allclose(np.einsum("ij,jk,ik->i", A, X, A), y**2, atol=1e-6)
    assert np.linalg.eigvalsh(X)[0] > -1e-5
    value = 3 * np.trace(X) + abs(X).sum()
    assert value == pytest.approx(least_lifted_value(A, y, 3), rel=1e-4)


@pytest.mark.parametrize("field", [float, complex])
def test_a_users_moduli_are_solved(arrays, solve, field):
    random = np.random.default_rng(1)
    A, (x,) = unit_columns(random, 400, 30, field), sparse_rows(random, 1, 30, 2, field)
    arrays(A=A, y=abs(A @ x))
    words = ["--link.name=magnitude", "--solver.name=sparta", "--solver.k=2"]
    solution = solve(*words, *["--signal.complex=true"] * (field is complex))
    assert error_up_to_phase(solution.estimate, x) < 1e-6
    assert solution.solves["misfit"][0] < 1e-6


def test_binary_iht_finds_a_consistent_direction(study, replay):
    words = ["--link.name=sign", "--solver.name=binary_iht", "--problem.k=3"]
    result = study(RECOVERY, *words, "--problem.m=200, 2000")
    few, many = result.points["error_median"]
    assert many < few / 4 < 0.02
    instance = replay(result, 0)
    x, estimate = instance.x, instance.estimate
    np.testing.assert_array_equal(np.sign(instance.A @ estimate), instance.y)
    assert np.count_nonzero(estimate) == 3
    unit = estimate / np.linalg.norm(estimate)
    assert instance.error == pytest.approx(np.linalg.norm(unit - x / np.linalg.norm(x)))
