"""`lasso` and `bpdn` on matrices and parameters that break working-set methods."""

import numpy as np
import pytest
from numpy.linalg import norm
from support.arrays import sparse_rows, unit_columns
from support.duality import relative_gap
from support.linear_programs import least_l1_norm
from support.studies import RECOVERY

M, N = 30, 60


def measure(arrays, kind):
    """Stores a matrix, and noisy measurements of signals from sparse to full."""
    random = np.random.default_rng(3)
    A = unit_columns(random, 2 * N if kind == "tall" else M, N)
    if kind == "correlated":
        for j in range(1, N):
            A[:, j] = 0.99 * A[:, j - 1] + np.sqrt(1 - 0.99**2) * A[:, j]
    elif kind == "degenerate":
        A[:, :5], A[:, 5:10], A[:, 10:13] = A[:, 20:25], -A[:, 20:25], 0
        A[:, 13] = (A[:, 30] + A[:, 31]) / 2
    elif kind == "uneven":
        A *= np.geomspace(1e-3, 1e3, N)
    elif kind == "signs":
        A = np.sign(A[:8])
    signals = np.vstack([sparse_rows(random, 4, N, k) for k in (1, 5, 15, M, N)])
    clean = signals @ A.T
    y = clean / norm(clean, axis=1, keepdims=True)
    y += 1e-6 * random.standard_normal(y.shape)
    arrays(A=A, y=y)
    return A, y


@pytest.mark.parametrize("kind", ["plain", "correlated", "degenerate", "uneven", "signs", "tall"])
@pytest.mark.parametrize("program", ["lasso", "bpdn"])
def test_converges_with_a_nearly_full_support(arrays, solve, kind, program):
    A, measurements = measure(arrays, kind)
    key = {"lasso": "lambda", "bpdn": "epsilon"}[program]
    solution = solve(f"--solver.name={program}", f"--solver.{key}=1e-4")
    assert set(solution.solves["status"]) == {"ok"}
    for y, x in zip(measurements, solution.estimate, strict=True):
        assert relative_gap(program, A, y, x, 1e-4) < 1e-5


@pytest.mark.parametrize("words", ["lasso --solver.lambda=1e-12", "bpdn --solver.epsilon=0"])
@pytest.mark.parametrize("kind", ["plain", "degenerate"])
def test_the_limit_is_basis_pursuit(arrays, solve, kind, words):
    A, measurements = measure(arrays, kind)
    solution = solve(*f"--solver.name={words}".split())
    assert set(solution.solves["status"]) == {"ok"}
    assert solution.solves["misfit"].max() < 1e-7
    optima = [least_l1_norm(A, y, nonnegative=False) for y in measurements]
    np.testing.assert_allclose(norm(solution.estimate, 1, axis=1), optima, rtol=1e-5)


def test_a_tiny_lambda_recovers_on_every_path(study):
    words = ["--problem.N=128", "--problem.m=64", "--problem.k=8", "--operator.name=gaussian, dct"]
    words += ["--signal.complex=false, true", "--solver.name=lasso", "--solver.lambda_ratio=1e-8"]
    assert study(RECOVERY, *words, "--trials=2").trials["success"].all()


@pytest.mark.parametrize(
    "words",
    ["lasso --solver.lambda_ratio=1", "bpdn --solver.epsilon=1.1", "admm --solver.lambda=2"],
)
def test_a_loose_program_gives_zero(arrays, solve, words):
    A, y = measure(arrays, "plain")
    arrays(A=A, y=np.vstack([y, np.zeros(M)]))
    solution = solve(*f"--solver.name={words}".split())
    assert set(solution.solves["status"]) == {"ok"}
    assert np.abs(solution.estimate).max() < 1e-12


def test_a_tall_gaussian_matrix_with_noise_is_infeasible(study):
    arguments = ["--problem.N=8", "--problem.m=20", "--problem.k=2", "--trials=2"]
    arguments += ["--noise.name=gaussian", "--noise.sigma=0.1", "--solver.epsilon=0.01"]
    arguments += ["--solver.name=basis_pursuit, irls, bpdn, chambolle_pock, admm"]
    result = study(RECOVERY, *arguments, "--solver.program=bpdn")
    assert set(result.trials["status"]) == {"infeasible"}
    assert np.isfinite(result.trials["error"]).all()
