"""Reads MAT-files, with arrays oriented as MATLAB shows them."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import scipy

from phaseline.checksum import verify_checksum
from phaseline.importing.hdf5_input import read_dataset
from phaseline.importing.source import NUMERIC_KINDS, Array, Request, Source, chosen_variable

_NUMERIC_CLASSES = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read_mat(path: Path, request: Request) -> Source:
    """One numeric variable, or a field of a struct such as `Problem.A`."""
    if h5py.is_hdf5(path):
        verify_checksum(path)
        with h5py.File(path, "r", locking=False) as file:
            nodes = dict(_hdf5_variables(file))
            name = chosen_variable(nodes, request)
            return Source(_hdf5_array(nodes[name]), [f"variable {name}"])
    try:
        with path.open("rb") as stream:
            contents = scipy.io.loadmat(stream, spmatrix=False)
    except (ValueError, scipy.io.matlab.MatReadError) as error:
        raise ValueError(f"it is damaged, or in Octave's text format; use -v7 ({error})") from error
    arrays = dict(_variables({n: v for n, v in contents.items() if not n.startswith("__")}))
    name = chosen_variable(arrays, request)
    return Source(arrays[name], [f"variable {name}"])


def _variables(contents: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    for name, value in contents.items():
        if value.dtype.kind in NUMERIC_KINDS:
            yield name, value
        elif value.dtype.names and value.size == 1 and type(value) is np.ndarray:
            yield from _variables({f"{name}.{f}": value[f].item() for f in value.dtype.names})


def _hdf5_variables(group: h5py.Group) -> Iterator[tuple[str, h5py.HLObject]]:
    for node in group.values():
        matlab_class = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
        if matlab_class in _NUMERIC_CLASSES:
            yield node.name[1:].replace("/", "."), node
        elif matlab_class == "struct" and isinstance(node, h5py.Group):
            yield from _hdf5_variables(node)


def _hdf5_array(node: h5py.HLObject) -> Array:
    if node.attrs.get("MATLAB_empty"):  # The dataset holds the dimensions, not entries.
        return np.empty((0, 0))
    if "MATLAB_sparse" not in node.attrs:
        return read_dataset(node).T  # MATLAB writes columns where HDF5 has rows.
    starts = read_dataset(node["jc"]).astype(np.int64)
    shape = int(node.attrs["MATLAB_sparse"]), len(starts) - 1
    if "data" not in node:
        return scipy.sparse.csc_array(shape)
    return scipy.sparse.csc_array(
        (read_dataset(node["data"]), read_dataset(node["ir"]), starts), shape=shape
    )
