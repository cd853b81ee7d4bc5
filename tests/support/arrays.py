"""Makes a user's arrays, and writes them with h5py alone, as docs/array-files.md describes."""

import h5py
import numpy as np
from scipy import sparse


def write_arrays(path, **roles):
    with h5py.File(path, "w") as file:
        file.attrs.update({"format": "phaseline arrays", "format_version": 1})
        for role, array in roles.items():
            if not sparse.issparse(array):
                file[role] = array
                continue
            columns = sparse.csc_array(array)
            file[f"{role}/shape"] = np.int64(columns.shape)
            file[f"{role}/column_starts"] = np.int64(columns.indptr)
            file[f"{role}/rows"] = np.int64(columns.indices)
            file[f"{role}/values"] = columns.data
    return path


def normal(random, shape, field=float):
    values = random.standard_normal(shape)
    return values + 1j * random.standard_normal(shape) if field is complex else values


def unit_columns(random, m, N, field=float):
    A = normal(random, (m, N), field)
    return A / np.linalg.norm(A, axis=0)


def sparse_rows(random, count, N, k, field=float):
    """`count` signals, each with k normal entries."""
    return normal(random, (count, N), field) * (random.random((count, N)).argsort() < k)


def relative_errors(estimates, signals):
    return np.linalg.norm(estimates - signals, axis=-1) / np.linalg.norm(signals, axis=-1)
