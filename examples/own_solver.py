"""Hard thresholding pursuit (Foucart, 2011) with a normalised step, in NumPy alone.

It needs solver.k, and A as an array.
"""

import numpy as np

import phaseline

MAX_ITERATIONS = 200


@phaseline.solver
def hard_thresholding_pursuit(
    A: np.ndarray, y: np.ndarray, k: int, complex_x: bool = False
) -> phaseline.Answer:
    """Alternates a thresholded gradient step with least squares on the support it gives."""
    if np.iscomplexobj(y) and not complex_x:  # Each measurement of a real x is two equations.
        A, y = np.vstack([A.real, A.imag]), np.concatenate([y.real, y.imag])
    x = np.zeros(A.shape[1], A.dtype)
    support = np.array([], int)
    for iteration in range(MAX_ITERATIONS):
        gradient = A.conj().T @ (y - A @ x)
        steepest = largest(gradient, k)
        image = np.linalg.norm(A[:, steepest] @ gradient[steepest])
        step = (np.linalg.norm(gradient[steepest]) / image) ** 2 if image else 0.0
        previous, support = support, largest(x + step * gradient, k)
        if np.array_equal(support, previous):
            return phaseline.Answer(x, iterations=iteration)
        x = np.zeros_like(x)
        x[support] = np.linalg.lstsq(A[:, support], y, rcond=None)[0]
    return phaseline.Answer(x, iterations=MAX_ITERATIONS, converged=False)


def largest(v: np.ndarray, k: int) -> np.ndarray:
    """The places of the k entries of largest magnitude, in order."""
    return np.sort(np.argsort(-np.abs(v))[:k])
