"""The LASSO of scikit-learn if solver.lambda is set, and otherwise its OMP with solver.k.

It needs real data, and A as an array.
"""

import numpy as np
from sklearn.linear_model import Lasso, OrthogonalMatchingPursuit

import phaseline

MAX_ITERATIONS = 100_000


@phaseline.solver
def scikit_learn(
    A: np.ndarray,
    y: np.ndarray,
    k: int | None = None,
    lam: float | None = None,
    nonnegative: bool = False,
) -> phaseline.Answer:
    """Minimises |Ax - y|^2 / 2 + lam |x|_1, or picks k columns greedily."""
    if lam is not None:
        # scikit-learn divides the squared error by m.
        lasso = Lasso(
            alpha=lam / len(y),
            fit_intercept=False,
            positive=nonnegative,
            tol=1e-10,
            max_iter=MAX_ITERATIONS,
        ).fit(A, y)
        return phaseline.Answer(lasso.coef_, lasso.n_iter_, lasso.n_iter_ < MAX_ITERATIONS)
    if k is None:
        raise ValueError("set solver.lambda for the LASSO, or solver.k for OMP")
    if k == 0:
        return phaseline.Answer(np.zeros(A.shape[1]))
    norms = np.linalg.norm(A, axis=0)  # Its OMP assumes unit columns.
    norms[norms == 0] = 1
    omp = OrthogonalMatchingPursuit(n_nonzero_coefs=k, fit_intercept=False).fit(A / norms, y)
    return phaseline.Answer(omp.coef_ / norms, omp.n_iter_)
