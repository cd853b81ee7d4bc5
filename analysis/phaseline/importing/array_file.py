"""Writes array files, the HDF5 files from which Phaseline takes users' arrays."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np

from phaseline.checksum import verify_checksum
from phaseline.errors import AnalysisError
from phaseline.importing import ROLES
from phaseline.importing.hdf5_output import replacing_hdf5, writing
from phaseline.importing.roles import as_numbers, check_agreement, fitted
from phaseline.importing.source import Array, is_sparse

_FORMAT = "phaseline arrays"
_FORMAT_VERSION = 1
_BART_DEPTH = "bart_depth"


def save_arrays(
    path: str | os.PathLike[str],
    *,
    A: Array = None,
    x: Array = None,
    y: Array = None,
    weights: Array = None,
    mask: Array = None,
    kspace: Array = None,
    overwrite: bool = False,
) -> None:
    """Writes the arrays to a new array file, or adds them to an existing one.

    A may be a SciPy sparse matrix; x and y have a signal or its measurements in each row, so one
    image is `image[None]`. kspace has the shape of the mask, or is a stack of such arrays.
    Replacing an array, or a file of another kind, needs `overwrite`.
    """
    arrays = {}
    for role, values in zip(ROLES, (A, x, y, weights, mask, kspace), strict=True):
        if values is not None:
            try:
                arrays[role] = fitted(as_numbers(values), role)
            except ValueError as error:
                raise AnalysisError(f"cannot save {role} in {path}: {error}") from error
    if not arrays:
        raise AnalysisError(f"nothing to save in {path}; give one of {', '.join(ROLES)}")
    try:
        store(Path(path), arrays, None if overwrite else "overwrite=True")
    except ValueError as error:
        raise AnalysisError(f"cannot save {', '.join(arrays)} in {path}: {error}") from error


def store(
    path: Path,
    arrays: Mapping[str, Array],
    missing_consent: str | None,
    bart_depth: int | None = None,
) -> None:
    """Puts fitted arrays into the file, whole or not at all. A refusal is a ValueError.

    `missing_consent` names the option that allows replacing, unless it has been given.
    `bart_depth` is the length of the third spatial dimension, if the arrays come from BART.
    """
    with writing(path), ExitStack() as stack:
        old = _existing_array_file(path, stack)
        if missing_consent and old is None and path.exists():
            raise ValueError(
                f"the output exists, and is not an array file of version {_FORMAT_VERSION}; "
                f"pass {missing_consent} to replace it"
            )
        present = {} if old is None else dict(old)
        if missing_consent and (taken := [role for role in arrays if role in present]):
            raise ValueError(
                f"the output has {', '.join(taken)} already; pass {missing_consent} to replace it"
            )
        kept = {name: node for name, node in present.items() if name not in arrays}
        check_agreement(
            {role: _stored_shape(node) for role, node in kept.items() if role in ROLES}
            | {role: values.shape for role, values in arrays.items()}
        )
        depths = {role: node.attrs.get(_BART_DEPTH) for role, node in kept.items()}
        _validate_bart_depths(depths | dict.fromkeys(arrays, bart_depth))
        attributes = {} if old is None else old.attrs
        with replacing_hdf5(path) as file:
            file.attrs.update({**attributes, "format": _FORMAT, "format_version": _FORMAT_VERSION})
            for name, node in kept.items():
                file.copy(node, name)
            for role, values in arrays.items():
                _write(file, role, values)
                if bart_depth is not None and role in ("mask", "kspace"):
                    file[role].attrs[_BART_DEPTH] = bart_depth


def _validate_bart_depths(depths: Mapping[str, int | None]) -> None:
    """Rejects a planar mask for a volume: it would align with the volume's last two axes."""
    if depths.get("mask") == 1 and (depth := depths.get("kspace") or 1) > 1:
        raise ValueError(
            f"kspace has {depth} entries along BART's dimension 2, but the mask has 1; "
            f"expand the mask with 'bart repmat 2 {depth}'"
        )


def _existing_array_file(path: Path, stack: ExitStack) -> h5py.File | None:
    try:
        verify_checksum(path)  # Copying damaged arrays would give them a valid checksum.
        file = stack.enter_context(h5py.File(stack.enter_context(path.open("rb")), "r"))
    except PermissionError:
        raise
    except OSError:
        return None
    label = file.attrs.get("format"), file.attrs.get("format_version")
    return file if label in [(f, _FORMAT_VERSION) for f in (_FORMAT, _FORMAT.encode())] else None


def _stored_shape(node: h5py.HLObject) -> tuple[int, ...]:
    return tuple(node["shape"][()].tolist() if isinstance(node, h5py.Group) else node.shape)


def _write(file: h5py.File, role: str, values: Array) -> None:
    if not is_sparse(values):
        file[role] = values
        return
    group = file.create_group(role)
    group["shape"] = np.array(values.shape, np.int64)
    group["column_starts"] = values.indptr.astype(np.int64)
    group["rows"] = values.indices.astype(np.int64)
    group["values"] = values.data
