"""Certifies an estimate of a convex program by weak duality, from the estimate alone."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm


@dataclass
class Penalty:
    """A weighted sum of the l2 norms of blocks, perhaps only over x >= 0."""

    weights: np.ndarray | float = 1.0
    block: int = 1
    nonnegative: bool = False

    def __call__(self, x):
        assert not self.nonnegative or x.min() >= 0
        return np.sum(self.weights * norm(x.reshape(-1, self.block), axis=1))

    def dual(self, g):
        g = np.maximum(g, 0) if self.nonnegative else g
        return np.max(norm(g.reshape(-1, self.block), axis=1) / self.weights)


L1 = Penalty()


def adjoint(A, r, like):
    g = A.conj().T @ r
    return g if np.iscomplexobj(like) else g.real


def relative_gap(program, A, y, x, parameter, penalty=L1):
    """Bounds how far x is from optimal or feasible. `parameter` is lambda, radius or epsilon."""
    r = y - A @ x
    reach, gain, misfit = penalty.dual(adjoint(A, r, x)), np.vdot(r, y).real, norm(r)
    excess = 0
    if program == "lasso":
        fit = parameter / max(reach, parameter)
        primal, dual = misfit**2 / 2 + parameter * penalty(x), fit * gain - (fit * misfit) ** 2 / 2
    elif program == "constrained_lasso":
        primal, dual = misfit**2 / 2, gain - misfit**2 / 2 - parameter * reach
        excess = penalty(x) / parameter - 1
    elif program == "square_root_lasso":
        primal, dual = misfit + parameter * penalty(x), gain / max(misfit, reach / parameter)
    else:
        assert program == "bpdn"
        primal, dual = penalty(x), (gain - parameter * misfit) / reach
        excess = (misfit - parameter) / norm(y)
    return max(1 - dual / primal, excess)
