"""Opens result files, and reads their tables into data frames."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from phaseline.checksum import verify_checksum
from phaseline.errors import AnalysisError, ChangedError


def _open(path: Path) -> h5py.File:
    try:
        # Results are replaced by rename, never edited, and cluster file systems often lack locks.
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        if "locking" not in str(error):
            raise
    # This process has the file open already, and HDF5 wants the same flags again.
    return h5py.File(path, "r")


def _raise_if_stale(path: Path, error: Exception) -> None:
    """NFS reports ESTALE for a file that a job on another node has replaced."""
    if isinstance(error, OSError) and error.errno == errno.ESTALE:
        raise ChangedError(f"{path} was replaced while it was read; load it again") from error


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """The verified, open file. Any failure to read it becomes an AnalysisError."""
    try:
        verify_checksum(path)
    except OSError as error:
        _raise_if_stale(path, error)
        raise AnalysisError(f"cannot read {path}: {error.strerror}") from error
    try:
        with _open(path) as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        _raise_if_stale(path, error)
        if not h5py.is_hdf5(path):
            raise AnalysisError(f"{path} is not a Phaseline result: it is not HDF5") from error
        reason = " ".join(str(error).split())
        raise AnalysisError(f"{path} is truncated or damaged: {reason}") from error


def check_sizes(file: h5py.File) -> None:
    """Refuses a dataset that declares more than the file holds, before anything is allocated."""
    stored = file.id.get_filesize()

    def check(name: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset) and node.nbytes > stored and not node.compression:
            raise ValueError(f"/{name} declares {node.nbytes} bytes, in a file of {stored}")

    file.visititems(check)


def read_attributes(file: h5py.File) -> dict[str, Any]:
    """The root attributes, as plain Python values."""
    values = {n: v.item() if isinstance(v, np.generic) else v for n, v in file.attrs.items()}
    return {n: v.decode(errors="replace") if isinstance(v, bytes) else v for n, v in values.items()}


def row_count(table: h5py.Group) -> int:
    """The length that all of a table's columns share."""
    lengths = {len(column) for column in table.values()}
    if len(lengths) > 1:
        raise ValueError(f"the columns of {table.name} differ in length")
    return max(lengths, default=0)


def _read_column(column: h5py.Dataset, rows: slice, *, nullable: bool) -> object:
    if h5py.check_string_dtype(column.dtype):
        return column.asstr("utf-8", "replace")[rows]
    values = column[rows]
    if codes := h5py.check_enum_dtype(column.dtype):
        names = sorted(codes, key=codes.get)
        if [codes[name] for name in names] != list(range(len(names))):
            values = pd.Index([codes[name] for name in names]).get_indexer(values)
        return pd.Categorical.from_codes(values, pd.Index(names))
    if nullable and values.dtype.kind == "i":
        return pd.arrays.IntegerArray(values, values == -1)
    return values


def read_table(
    table: h5py.Group, columns: Sequence[str] | None = None, rows: slice = slice(None)
) -> pd.DataFrame:
    """Some rows of some columns, indexed by row number."""
    index = pd.RangeIndex(*rows.indices(row_count(table)))
    measured = set(table) - {"point", "trial"} if table.name == "/trials" else set()
    cells = {
        name: _read_column(table[name], rows, nullable=name in measured)
        for name in (table if columns is None else columns)
    }
    return pd.DataFrame(cells, index=index, copy=False)
