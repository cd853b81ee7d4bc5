"""Row and column scales change neither what is recovered nor where the transition lies."""

import numpy as np
import pytest
from numpy.linalg import norm
from scipy import sparse
from sklearn.linear_model import orthogonal_mp
from support.arrays import normal, sparse_rows, unit_columns
from support.real_matrices import DATA_SETS, draw_scales, load_data_set
from support.registry import read_registry
from support.studies import OWN_DATA, RECOVERY, listed

M, N, K = 60, 90, 4


@pytest.fixture
def greedy_names(cli):
    """The registered solvers that are told k and fit linear measurements."""
    names = [name for name, keys in read_registry(cli)["solver"].items() if "k" in keys]
    return sorted(set(names) - {"binary_iht", "sparta", "copram", "external"})


@pytest.mark.parametrize("storage", ["real", "complex", "sparse"])
@pytest.mark.parametrize("side", ["columns", "rows", "both"])
def test_greedy_recovery_ignores_scales(study, ini, arrays, greedy_names, storage, side):
    random = np.random.default_rng(1)
    field = complex if storage == "complex" else float
    A = unit_columns(random, M, N, field)
    if storage == "sparse":
        A *= random.random((M, N)) < 0.5
    # At twelve decades, the rounding of y alone would cause errors of 1e-4.
    column_scales = draw_scales(random, N, decades=10) if side != "rows" else 1
    row_scales = draw_scales(random, M)[:, None] if side != "columns" else 1
    A = row_scales * A * column_scales
    arrays(
        A=sparse.csc_array(A) if storage == "sparse" else A, x=sparse_rows(random, 6, N, K, field)
    )
    result = study(
        ini(OWN_DATA), f"--solver.name={listed(greedy_names)}, oracle", f"--problem.k={K}"
    )
    errors = dict(
        zip(result.points["solver.name"], result.by_point("error").max(axis=1), strict=True)
    )
    assert {name: error for name, error in errors.items() if not error < 1e-4} == {}
    assert set(result.trials["status"]) == {"ok"}


@pytest.mark.parametrize(
    "name", ["omp", "iht", "niht", "htp", "cosamp", "subspace_pursuit", "binary_iht"]
)
def test_column_scales_only_rescale_a_greedy_estimate(arrays, solve, name):
    random = np.random.default_rng(2)
    A, scales = unit_columns(random, M, N), 2.0 ** random.integers(-20, 20, N)
    y = sparse_rows(random, 4, N, 12) @ A.T + 0.1 * normal(random, (4, M))
    arguments = [f"--solver.name={name}", "--solver.k=12", "--solver.max_iterations=12"]
    if name == "binary_iht":
        y = np.sign(y)
        arguments.append("--link.name=sign")
    arrays(A=A, y=y)
    expected = solve(*arguments).estimate
    arrays(A=A * scales, y=y)
    actual = solve(*arguments).estimate * scales
    if name == "binary_iht":
        actual /= norm(actual, axis=1, keepdims=True)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("name", DATA_SETS)
def test_omp_on_bundled_data_is_that_of_scikit_learn(arrays, solve, name):
    A, y = load_data_set(name)
    arrays(A=A, y=y)
    norms = np.where(A.any(axis=0), norm(A, axis=0), 1)
    expected = orthogonal_mp(A / norms, y, n_nonzero_coefs=6) / norms
    np.testing.assert_allclose(
        solve("--solver.name=omp", "--solver.k=6").estimate, expected, rtol=1e-8
    )


def test_omp_normalizes_the_columns_of_a_random_ensemble(study, replay):
    arguments = ["--problem.N=60", "--problem.m=20", "--problem.k=10", "--operator.name=student_t"]
    trial = replay(study(RECOVERY, *arguments, "--solver.name=omp", "--trials=1"), 0)
    norms = norm(trial.A, axis=0)
    expected = orthogonal_mp(trial.A / norms, trial.y, n_nonzero_coefs=10) / norms
    np.testing.assert_allclose(trial.estimate, expected, atol=1e-9)


@pytest.mark.parametrize("method", ["walk", "search"])
def test_row_scales_change_no_certified_threshold(study, arrays, method):
    random = np.random.default_rng(3)
    A = normal(random, (20, 40))
    thresholds = []
    for scales in (np.ones(20), np.r_[1e12, np.ones(19)], draw_scales(random, 20)):
        path = arrays(A=scales[:, None] * A)
        arguments = ["--operator.name=file", f"--operator.path={path}", "--trials=10"]
        arguments += [f"--transition.method={method}", "--transition.resolution=1"]
        thresholds.append(list(study("experiment = transition", *arguments).trials["critical_k"]))
    assert thresholds[0] == thresholds[1] == thresholds[2]


def test_row_scales_change_no_outcome_near_the_transition(study, ini, arrays):
    random = np.random.default_rng(4)
    A, signals = normal(random, (20, 40)), sparse_rows(random, 10, 40, 8)
    outcomes = []
    for scales in (np.ones(20), draw_scales(random, 20)):
        arrays(A=scales[:, None] * A, x=signals)
        result = study(ini(OWN_DATA), "--solver.name=basis_pursuit, irls", "--trials=10")
        outcomes.append(result.by_point("success"))
    assert 0 < outcomes[0][0].sum() < 10
    np.testing.assert_array_equal(*outcomes)


@pytest.mark.parametrize(("prefix", "is_affected"), [("", False), ("gram_", True)])
def test_only_prefixed_petsc_options_reach_the_gram_solver(
    cli, study, monkeypatch, prefix, is_affected
):
    arguments = [
        RECOVERY,
        "--solver.method=first_order",
        "--solver.max_iterations=20",
        "--trials=1",
    ]
    default_calls = study(*arguments).trials["operator_calls"][0]
    monkeypatch.setitem(cli._environment, "PETSC_OPTIONS", f"-{prefix}ksp_type cr")
    assert (study(*arguments).trials["operator_calls"][0] != default_calls) == is_affected
