"""The shapes and values that each role may have."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import scipy

from phaseline.importing.source import NUMERIC_KINDS, Array, check_memory, is_sparse

_LONGEST_VECTOR = 2**31 - 1
_SHAPES = {
    "A": ((2,), "an m × N matrix"),
    "x": ((1, 2, 3, 4), "a vector, count × N, or a stack of images or volumes"),
    "y": ((1, 2, 3), "a vector, count × m, or a stack of images"),
    "weights": ((1,), "a vector"),
    "mask": ((1, 2, 3), "of 1 to 3 dimensions"),
    "kspace": ((1, 2, 3, 4, 5), "of 1 to 3 dimensions, or a stack of such arrays"),
}


def dimensions(shape: tuple[int, ...]) -> str:
    """A shape as users write it."""
    if len(shape) < 2:
        return f"a vector of {shape[0]}" if shape else "a single number"
    return " × ".join(map(str, shape))


def as_numbers(values: Array) -> Array:
    """The values as finite float64 or complex128: a NumPy array, or a canonical CSC matrix."""
    if np.ma.is_masked(values):
        raise ValueError("it has masked entries")
    if not is_sparse(values):
        values = np.asarray(values)
    elif values.ndim != 2:
        values = dense(values)
    if values.dtype.kind not in NUMERIC_KINDS:
        raise ValueError(f"it holds {values.dtype.name} entries, not numbers")
    if 0 in values.shape:
        raise ValueError("the array is empty")
    dtype = np.complex128 if values.dtype.kind == "c" else np.float64
    if is_sparse(values):
        if max(values.shape) > _LONGEST_VECTOR:
            raise ValueError(f"it is {dimensions(values.shape)}, but no side may exceed 2^31 − 1")
        if hasattr(values, "check_format"):  # Conversions trust the indices.
            values.check_format(full_check=True)
        values = scipy.sparse.csc_array(values, dtype=dtype, copy=True)
        values.sum_duplicates()
    else:
        values = values.astype(dtype, copy=False)
    _refuse_non_finite(values)
    return values


def _refuse_non_finite(values: Array) -> None:
    entries = values.data if is_sparse(values) else values
    finite = np.isfinite(entries)
    if finite.all():
        return
    first = int(np.argmin(finite))
    place = np.unravel_index(first, entries.shape)
    if is_sparse(values):
        place = values.indices[first], np.searchsorted(values.indptr, first, "right") - 1
    raise ValueError(f"{_entry(place)} is {entries.flat[first]}; every entry must be finite")


def _entry(place: Iterable[int | np.integer]) -> str:
    return f"entry ({', '.join(str(i + 1) for i in place)}), counted from 1,"


def dense(values: Array) -> Array:
    """The values as a NumPy array."""
    if not is_sparse(values):
        return values
    check_memory(values.shape, values.dtype.itemsize)
    return values.toarray()


def fitted(values: Array, role: str) -> Array:
    """The numbers in the form that the role stores."""
    if role != "A":
        values = dense(values)
    if role in ("x", "y", "weights") and values.ndim == 2 and 1 in values.shape:
        values = values.reshape(-1)
    ranks, expected = _SHAPES[role]
    if values.ndim not in ranks:
        raise ValueError(f"it is {dimensions(values.shape)}, but {role} must be {expected}")
    if role == "weights":
        invalid = np.flatnonzero((values.real < 0) | (values.imag != 0))
        if invalid.size:
            first = invalid[0]
            raise ValueError(
                f"weight {first + 1} is {values[first]}, not a nonnegative real number"
            )
        return values.real
    return _as_mask(values) if role == "mask" else values


def _as_mask(values: Array) -> Array:
    sampled = values != 0
    if not sampled.any():
        raise ValueError("the mask is empty: every entry is 0, so nothing is sampled")
    grey = sampled & (values != (255 if (values == 255).any() else 1))
    if grey.any():
        place = np.unravel_index(np.argmax(grey), grey.shape)
        value = values[place] if values[place].imag else values[place].real
        raise ValueError(
            f"{_entry(place)} is {value:.10g}, but a mask has no grey values: only 0 and 1, or "
            "only 0 and 255"
        )
    return sampled.astype(np.float64)


def _is_mask_compatible(mask: tuple[int, ...], kspace: tuple[int, ...]) -> bool:
    """Whether the mask broadcasts over the last axes of k-space, or differs by sides of 1 only."""
    if [side for side in mask if side != 1] == [side for side in kspace if side != 1]:
        return True
    last_sides = ((1,) * len(mask) + kspace)[-len(mask) :]
    return all(side in (1, other) for side, other in zip(mask, last_sides, strict=True))


def check_agreement(shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Refuses roles that disagree on m or N, and k-space that does not fit its mask."""
    mask, kspace = shapes.get("mask"), shapes.get("kspace")
    if mask and kspace and not _is_mask_compatible(mask, kspace):
        is_count_last = _is_mask_compatible(mask, (kspace[-1], *kspace[:-1]))
        raise ValueError(
            f"kspace is {dimensions(kspace)}, but the mask is {dimensions(mask)}; each side of the "
            "mask must be that of kspace or 1, and a stack must have the count first"
            + ", as --transpose makes it"
            * is_count_last
        )
    sizes: dict[str, dict[str, int]] = {"m": {}, "N": {}}
    for role, shape in shapes.items():
        if role == "A":
            sizes["m"][role], sizes["N"][role] = shape
        elif role in ("x", "y", "weights"):
            length = math.prod(shape[1:] or shape)
            sizes["m" if role == "y" else "N"][role] = length
    for symbol, by_role in sizes.items():
        if len(set(by_role.values())) > 1:
            claims = (f"{r} ({dimensions(shapes[r])}) has {size}" for r, size in by_role.items())
            raise ValueError(f"the arrays disagree on {symbol}: {', '.join(claims)}")


def description(values: Array) -> str:
    """The shape, field and storage."""
    storage = f"sparse with {values.nnz} entries" if is_sparse(values) else "dense"
    field = "complex" if values.dtype.kind == "c" else "real"
    return f"{dimensions(values.shape)}, {field}, {storage}"
