"""Other people's basis pursuit, each set up to be as fast as it can while exact."""

import logging
import warnings

import numpy as np
import spgl1
from scipy.optimize import linprog
from sklearn.linear_model import lars_path

logging.getLogger("spgl1").setLevel(logging.ERROR)


def relative_error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


def lars(matrix, y, gram=None):
    # LARS stops on an absolute threshold, so small data end it early.
    gain = 1e3
    with warnings.catch_warnings(action="ignore"):
        _, _, x = lars_path(
            matrix, gain * y, Gram=gram, method="lasso", max_iter=100_000, return_path=False
        )
    return x / gain


def lars_with_gram(matrix, y):
    return lars(matrix, y, matrix.T @ matrix)


def highs(matrix, y):
    columns = matrix.shape[1]
    split = linprog(
        np.ones(2 * columns),
        A_eq=np.hstack([matrix, -matrix]),
        b_eq=y,
        method="highs",
        options={"presolve": False},
    ).x
    return split[:columns] - split[columns:]


def spgl1_to(tolerance, matrix, y, iterations=100_000):
    return spgl1.spg_bp(
        matrix, y, opt_tol=tolerance, bp_tol=tolerance, ls_tol=tolerance, iter_lim=iterations
    )[0]
