"""One step of each greedy method, as its paper states it."""

import numpy as np
from numpy.linalg import norm

IHT_STEP = 0.65


def _largest(v, k):
    return np.sort(np.argsort(-np.abs(v), kind="stable")[:k])


def _keep(v, support):
    kept = np.zeros_like(v)
    kept[support] = v[support]
    return kept


def _prune(v, k):
    return _keep(v, _largest(v, k))


def _gradient(A, y, x):
    return A.conj().T @ (y - A @ x)


def least_squares(A, y, support):
    x = np.zeros(A.shape[1], A.dtype)
    x[support] = np.linalg.lstsq(A[:, support], y, rcond=None)[0]
    return x


def _widen(A, y, x, count):
    return least_squares(A, y, np.union1d(np.flatnonzero(x), _largest(_gradient(A, y, x), count)))


def omp(A, y, x, _k):
    return _widen(A, y, x, 1)


def iht(A, y, x, k):
    return _prune(x + IHT_STEP * _gradient(A, y, x), k)


def niht(A, y, x, k):
    g = _gradient(A, y, x)
    support = np.flatnonzero(x) if x.any() else _largest(g, k)
    step = (norm(g[support]) / norm(A[:, support] @ g[support])) ** 2
    while True:
        new = _prune(x + step * g, k)
        if np.array_equal(np.flatnonzero(new), support):
            return new
        if step <= 0.99 * (norm(new - x) / norm(A @ (new - x))) ** 2:
            return new
        step /= 2 * 0.99


def htp(A, y, x, k):
    return least_squares(A, y, _largest(x + _gradient(A, y, x), k))


def cosamp(A, y, x, k):
    return _prune(_widen(A, y, x, 2 * k), k)


def subspace_pursuit(A, y, x, k):
    new = least_squares(A, y, _largest(_widen(A, y, x, k), k))
    return new if norm(y - A @ new) < norm(y - A @ x) else x


def iterate(step, A, y, k, iterations):
    x = np.zeros(A.shape[1], A.dtype)
    for _ in range(iterations):
        x = step(A, y, x, k)
    return x
