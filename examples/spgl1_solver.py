"""Minimises |x|_1 subject to |Ax - y|_2 <= solver.epsilon, with spgl1 (`pip install spgl1`).

A may be an array or matrix-free.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from spgl1 import spgl1

import phaseline

TOLERANCE = 1e-8  # The defaults stop too early for a recovery to count as exact.
MAX_ITERATIONS = 10_000


@phaseline.solver
def basis_pursuit(
    A: np.ndarray | LinearOperator, y: np.ndarray, epsilon: float = 0.0, complex_x: bool = False
) -> phaseline.Answer:
    """Basis pursuit if epsilon is 0, and otherwise its denoising form."""
    if np.iscomplexobj(y) and not complex_x:
        A, y = as_real_equations(aslinearoperator(A)), np.concatenate([y.real, y.imag])
    x, _, _, info = spgl1(
        A,
        y,
        sigma=epsilon,
        iscomplex=complex_x,
        iter_lim=MAX_ITERATIONS,
        bp_tol=TOLERANCE,
        opt_tol=TOLERANCE,
    )
    return phaseline.Answer(x, iterations=info["niters"], converged=info["stat"] <= 4)


def as_real_equations(A: LinearOperator) -> LinearOperator:
    """The real and imaginary parts of A, one above the other."""
    m, N = A.shape

    def apply(x: np.ndarray) -> np.ndarray:
        product = A.matvec(x)
        return np.concatenate([product.real, product.imag])

    return LinearOperator(
        (2 * m, N), apply, lambda v: A.rmatvec(v[:m] + 1j * v[m:]).real, dtype=float
    )
