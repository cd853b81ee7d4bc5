"""Writes files without endangering results."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import h5py

from phaseline.errors import AnalysisError


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """A name to write to, whose file replaces `path` unless the block fails."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # Processes on different nodes can have the same pid.
    partial = target.with_name(f".phaseline-{secrets.token_hex(8)}.partial")
    try:
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream that becomes `path` once it is whole. HDF5 files are never replaced."""
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:  # A pipe or a device must not be renamed over.
                yield stream
            return
        if path.exists() and h5py.is_hdf5(path):
            raise AnalysisError(f"will not overwrite the HDF5 file {path}; give another --output")
        with written_aside(path) as partial, partial.open("wb") as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise AnalysisError(f"cannot write {path}: {error.strerror or error}") from error
