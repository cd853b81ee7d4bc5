"""Seeded matrices that are unlike a Gaussian one, and the data sets that scikit-learn bundles."""

import numpy as np
from scipy import sparse
from sklearn import datasets

from support.arrays import normal

DATA_SETS = ["diabetes", "digits", "breast_cancer", "wine"]
FAMILIES = [
    "tall",
    "correlated",
    "positive",
    "rows",
    "columns",
    "tall_columns",
    "sparse",
    "deficient",
]


def draw_scales(random, count, decades=12):
    return random.permutation(np.logspace(-decades / 2, decades / 2, count))


def draw_matrix(family, random, field=float):
    """Returns a dense array; `to_stored` gives what the file holds."""
    m, N = (30, 12) if family in {"tall", "tall_columns", "deficient"} else (16, 32)
    A = normal(random, (m, N), field)
    if family in {"tall", "correlated"}:
        for j in range(1, N):
            A[:, j] = 0.999 * A[:, j - 1] + np.sqrt(1 - 0.999**2) * A[:, j]
    elif family == "positive":
        A = 1 + 0.1 * A
    elif family == "rows":
        A *= draw_scales(random, m)[:, None]
    elif family in {"columns", "tall_columns"}:
        A *= draw_scales(random, N)
    elif family == "sparse":
        A *= (random.random((m, N)) < 0.4) * draw_scales(random, N, decades=6)
    else:
        assert family == "deficient"
        A[:, :3], A[:, 3], A[0] = 1e3 * A[:, 4:7], 0, 0
    return A


def to_stored(family, A):
    return sparse.csc_array(A) if family == "sparse" else A


def load_data_set(name, row_count=120):
    """Returns raw features and targets, for evenly spaced samples."""
    A, y = getattr(datasets, f"load_{name}")(
        return_X_y=True, **{"scaled": False} if name == "diabetes" else {}
    )
    rows = np.linspace(0, len(A) - 1, row_count).astype(int)
    return A[rows], y[rows].astype(float)
