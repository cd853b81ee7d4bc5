"""Basis pursuit by SciPy's HiGHS, which shares no code or method with Phaseline."""

import numpy as np
from scipy.optimize import linprog

# A dual height this close to 1 is a tie.
TIE_MARGIN = 1e-9


def least_l1_norm(A, y, nonnegative):
    """min |x|_1 subject to A x = y, and perhaps x >= 0."""
    columns = A if nonnegative else np.hstack([A, -A])
    solution = linprog(np.ones(columns.shape[1]), A_eq=columns, b_eq=y, method="highs")
    assert solution.success, solution.message
    return solution.fun


def least_dual_height(A, support, signs, nonnegative):
    """min t >= 0 subject to A_S'v = s and |a_j'v| <= t off S; infinite if A_S loses rank."""
    on = A[:, support].T
    if len(support) > 0 and np.linalg.matrix_rank(on) < len(support):
        return np.inf
    off = np.delete(A, support, axis=1).T
    if len(support) == 0 or len(off) == 0:
        return 0.0
    if not nonnegative:
        off = np.vstack([off, -off])
    m = A.shape[0]
    solution = linprog(
        np.r_[np.zeros(m), 1],
        A_ub=np.c_[off, -np.ones(len(off))],
        b_ub=np.zeros(len(off)),
        A_eq=np.c_[on, np.zeros(len(on))],
        b_eq=signs[support],
        bounds=[(None, None)] * m + [(0, None)],
        method="highs",
    )
    assert solution.success, solution.message
    return solution.fun


def is_unique_minimiser(A, support, signs, nonnegative):
    """Whether basis pursuit has no other answer than the signal. A tie is a failure."""
    return least_dual_height(A, support, signs, nonnegative) < 1 - TIE_MARGIN
