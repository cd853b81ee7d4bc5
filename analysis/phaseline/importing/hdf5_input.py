"""Reads the numeric datasets of an HDF5 file."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import scipy

from phaseline.checksum import verify_checksum
from phaseline.importing.source import (
    NUMERIC_KINDS,
    Array,
    Request,
    Source,
    check_memory,
    chosen_variable,
)

_COMPLEX_MEMBER_NAMES = (("r", "i"), ("re", "im"), ("real", "imag"), ("real", "imaginary"))
# The datasets of a sparse matrix in an array file, in the order of SciPy's constructor.
_SPARSE_MEMBER_NAMES = ("values", "rows", "column_starts")


def read_hdf5(path: Path, request: Request) -> Source:
    """Returns one dataset with its axes as stored, or the sparse matrix of an array file."""
    if not h5py.is_hdf5(path):
        raise ValueError("it has no HDF5 signature; convert an HDF4 file with h4toh5")
    verify_checksum(path)
    with h5py.File(path, "r", locking=False) as file:
        nodes = dict(_iterate_arrays(file, "", [file]))
        name = chosen_variable(nodes, request)
        node = nodes[name]
        if isinstance(node, h5py.Group):
            members = tuple(read_dataset(node[member]) for member in _SPARSE_MEMBER_NAMES)
            values = scipy.sparse.csc_array(members, shape=tuple(node["shape"]))
        elif "MATLAB_class" in node.attrs or "OCTAVE_NEW_FORMAT" in node.parent.attrs:
            values = read_dataset(node).T
        else:
            values = read_dataset(node)
    return Source(values, [f"dataset {name}"])


def read_dataset(dataset: h5py.Dataset) -> Array:
    """Returns the entries, with a compound of real and imaginary members as complex numbers."""
    check_memory(dataset.shape, dataset.dtype.itemsize)
    _validate_filters(dataset)
    if not dataset.dtype.names:
        return dataset[()]
    names = {name.lower(): name for name in dataset.dtype.names}
    for real, imaginary in _COMPLEX_MEMBER_NAMES:
        if names.keys() == {real, imaginary}:
            values = np.asarray(dataset[()])
            return values[names[real]] + 1j * values[names[imaginary]]
    raise ValueError(
        f"dataset {dataset.name} is a compound of ({', '.join(dataset.dtype.names)}), but a "
        "complex number must be (r, i), (re, im) or (real, imag)"
    )


def _validate_filters(dataset: h5py.Dataset) -> None:
    """HDF5 reports a missing filter as a missing plugin directory."""
    properties = dataset.id.get_create_plist()
    for index in range(properties.get_nfilters()):
        identifier, _, _, name = properties.get_filter(index)
        if not h5py.h5z.filter_avail(identifier):
            raise ValueError(
                f"dataset {dataset.name} needs the HDF5 filter {identifier} "
                f"({name.decode(errors='replace') or 'unnamed'}), which is not installed; set "
                "HDF5_PLUGIN_PATH, or save it with gzip compression"
            )


def _iterate_arrays(
    group: h5py.Group, prefix: str, ancestors: list[h5py.Group]
) -> Iterator[tuple[str, h5py.HLObject]]:
    """Yields the path and node of each numeric or compound array. Links are followed."""
    for name, node in group.items():
        if isinstance(node, h5py.Dataset):
            if node.shape and (node.dtype.kind in NUMERIC_KINDS or node.dtype.names):
                yield prefix + name, node
        elif isinstance(node, h5py.Group) and node not in ancestors:
            if node.keys() >= {"shape", *_SPARSE_MEMBER_NAMES}:
                yield prefix + name, node
            else:
                yield from _iterate_arrays(node, f"{prefix}{name}/", [*ancestors, node])
