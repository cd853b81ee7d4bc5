"""`phaseline-analyze import`: reads files, stacks them, and stores them as one role."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phaseline.errors import AnalysisError
from phaseline.importing.array_file import store
from phaseline.importing.hdf5_output import refuse_source_as_output
from phaseline.importing.images import IMAGE_SUFFIXES
from phaseline.importing.readers import read
from phaseline.importing.roles import as_numbers, dense, description, dimensions, fitted
from phaseline.importing.source import Array, Request, Source, blaming, natural_order

_LISTED_FILES = 8


def import_files(names: Sequence[Path], request: Request, output: Path, *, overwrite: bool) -> str:
    """Imports the files, and returns an account of what was read and written."""
    _refuse_idle_options(request)
    paths = [path for name in names for path in (_images_in(name) if name.is_dir() else [name])]
    if len(paths) > 1 and request.role not in ("x", "y", "kspace"):
        raise AnalysisError(f"{request.role} comes from one file, but {paths[1]} is a second")
    sources = [_fitted_source(path, request) for path in paths]
    refuse_source_as_output(output, paths)
    values = sources[0].values if len(sources) == 1 else _stacked(paths, sources, request.role)
    if request.rows:
        values = _chosen_rows(values, request.rows, names[0])
    try:
        consent = None if overwrite else "--overwrite"
        store(output, {request.role: values}, consent, bart_depth=sources[0].bart_depth)
    except ValueError as error:
        raise AnalysisError(f"cannot import {names[0]} into {output}: {error}") from error

    lines = [f"read {path}: {'; '.join(s.notes)}" for path, s in zip(paths, sources, strict=True)]
    if len(lines) > _LISTED_FILES:
        lines[_LISTED_FILES - 2 : -1] = [f"read {len(lines) - _LISTED_FILES + 1} more files"]
    meaning = _meaning(request.role, values)
    return "\n".join([*lines, f"wrote {request.role} to {output}: {description(values)}{meaning}"])


def _refuse_idle_options(request: Request) -> None:
    if request.single and request.role not in ("x", "y"):
        raise AnalysisError("--single applies only to x and y")
    if request.shape and request.role != "x":
        raise AnalysisError("--shape applies only to x and to a generator")
    if request.rows and request.role not in ("x", "y"):
        raise AnalysisError("--rows applies only to x and y")


def _images_in(folder: Path) -> list[Path]:
    visible = sorted(folder.glob("[!.]*"))
    images = [path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise AnalysisError(f"cannot import {folder}: the folder holds no images")
    return sorted(images, key=lambda path: natural_order(path.name))


def _fitted_source(path: Path, request: Request) -> Source:
    with blaming(path):
        source = read(path, request)
        values = as_numbers(source.values)
        notes = [description(values), *source.notes]
        if request.transpose:
            values = np.moveaxis(values, -1, 0) if values.ndim > 2 else as_numbers(values.T)
            notes.append(f"transposed to {dimensions(values.shape)}")
        if request.single:
            values = np.squeeze(dense(values))[None]
        stored = fitted(values, request.role)
        if stored.ndim < values.ndim:
            line = "column" if values.shape[1] == 1 else "row"
            notes.append(f"a single {line}, taken as a vector")
        if request.shape:
            stored = _reshaped(np.atleast_2d(stored), request.shape)
    return Source(stored, notes, source.shape_in_stack, source.bart_depth)


def _reshaped(signals: Array, shape: tuple[int, ...]) -> Array:
    if signals[0].size != math.prod(shape):
        raise ValueError(
            f"each signal has {signals[0].size} entries, but --shape has {math.prod(shape)}"
        )
    return signals.reshape(-1, *shape)


def _chosen_rows(values: Array, rows: slice, name: Path) -> Array:
    values = np.atleast_2d(values)  # A vector is one signal.
    if (last := rows.stop or rows.start + 1) > len(values):
        raise AnalysisError(
            f"cannot import {name}: --rows asks for row {last}, but the last is {len(values)}"
        )
    return values[rows]


def _stacked(paths: Sequence[Path], sources: Sequence[Source], role: str) -> Array:
    if role == "kspace":
        blocks = [s.values.reshape(1, *(s.shape_in_stack or s.values.shape)) for s in sources]
    else:
        blocks = [np.atleast_2d(s.values) for s in sources]
    for path, block in zip(paths, blocks, strict=True):
        if block.shape[1:] != blocks[0].shape[1:]:
            raise AnalysisError(
                f"cannot stack {path}: it gives {dimensions(block.shape[1:])}, but {paths[0]} "
                f"gives {dimensions(blocks[0].shape[1:])}"
            )
    return np.concatenate(blocks)


def _meaning(role: str, values: Array) -> str:
    """How Phaseline will take the axes, so that a wrong orientation shows at once."""
    shape = values.shape
    if role == "mask":
        return f" ({np.count_nonzero(values)} of {values.size} sampled)"
    if role == "kspace" or len(shape) == 1:
        return ""
    sides = ["N"] if len(shape) == 2 else ["depth", "height", "width"][1 - len(shape) :]
    axes = {"A": ["m", "N"], "y": ["count", "m"], "x": ["count", *sides]}[
        "x" if len(shape) > 2 else role
    ]
    meaning = ", ".join(f"{axis} = {side}" for axis, side in zip(axes, shape, strict=True))
    looks_like_an_image = role == "x" and shape == (shape[0], shape[0])
    return f" ({meaning})" + "; if it is one image, pass --single" * looks_like_an_image
