"""Nonnegative signals where the vector of ones is in the row space, so that failures are ties."""

import numpy as np
import pytest
from scipy.optimize import linprog
from support.studies import TRANSITION

NONNEGATIVE = [TRANSITION, "--signal.nonnegative=true", "--problem.N=128", "--problem.m=48"]
EXACT_SEARCH = ["--transition.method=search", "--transition.resolution=1"]


def is_only_nonnegative_solution(A, support):
    """Whether no x >= 0 with the same measurements has mass off `support`, by HiGHS."""
    off_support = np.ones(A.shape[1])
    off_support[support] = 0
    solution = linprog(-off_support, A_eq=A, b_eq=A @ (1 - off_support), method="highs")
    return -solution.fun < 1e-6 and np.linalg.matrix_rank(A[:, support]) == len(support)


@pytest.mark.parametrize("operator", ["sparse", "hadamard", "dct"])
def test_the_search_agrees_with_the_walk_and_a_linear_program(study, replay, operator):
    arguments = [*NONNEGATIVE, f"--operator.name={operator}", "--trials=40"]
    search, walk = study(*arguments, *EXACT_SEARCH), study(*arguments, "--transition.method=walk")
    assert set(search.trials["status"]) == {"ok"}
    np.testing.assert_array_equal(search.trials["critical_k"], walk.trials["critical_k"])

    for row in range(len(search)):
        trial = replay(search, row)
        ones = np.ones(trial.A.shape[1])
        if np.allclose(trial.A.T @ np.linalg.lstsq(trial.A.T, ones)[0], ones):
            break
    else:
        pytest.fail("no matrix has the vector of ones in its row space")
    k = trial.critical_k
    assert is_only_nonnegative_solution(trial.A, trial.support_order[:k])
    assert not is_only_nonnegative_solution(trial.A, trial.support_order[: k + 1])


def test_a_sparse_matrix_is_decided_on_two_ranks(study):
    arguments = [*NONNEGATIVE, "--operator.name=sparse", "--trials=1"]
    arguments += ["--problem.N=512", "--problem.m=154"]
    search = study(*arguments, "--transition.method=search", "--ranks_per_trial=2", ranks=2).trials
    (threshold,) = study(*arguments, "--transition.method=walk").trials["critical_k"]
    assert list(search["status"]) == ["ok"]
    assert search["recovered_k"][0] <= threshold < search["failed_k"][0]
