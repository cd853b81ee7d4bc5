"""What results, models and solutions share: one HDF5 file with a format and a version."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import h5py

from phaseline import hdf5
from phaseline.errors import AnalysisError, ChangedError

FORMAT_VERSION = 1

_OTHER_FORMATS = {
    "phaseline replay": "is a replay of one trial, not a result; read it with h5py",
    "phaseline checkpoint": "is a checkpoint, not a result; give the result beside its folder",
}


class Stored:
    """A file whose small parts are read at once, and its large ones when they are asked for."""

    FORMAT: ClassVar[str]

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._location = self.path.absolute()
        with hdf5.opened(self.path) as file:
            self._identity = _identity(file)
            self.attributes = hdf5.read_attributes(file)
            _check_format(self.path, self.attributes, self.FORMAT)
            hdf5.check_sizes(file)
            self._read(file)

    def _read(self, file: h5py.File) -> None:
        raise NotImplementedError

    @contextmanager
    def _reopened(self) -> Iterator[h5py.File]:
        with hdf5.opened(self._location) as file:
            # A running study renumbers rows, so new trials would not match the old points.
            if _identity(file) != self._identity:
                raise ChangedError(f"{self.path} has changed since it was loaded; load it again")
            yield file


def _identity(file: h5py.File) -> tuple[int, int, int]:
    status = os.fstat(file.id.get_vfd_handle())
    return status.st_ino, status.st_size, status.st_mtime_ns


def _check_format(path: Path, attributes: dict[str, Any], wanted: str) -> None:
    kind = str(attributes.get("format"))
    if kind != wanted:
        reason = _OTHER_FORMATS.get(kind, f"is not a {wanted.capitalize()}")
        raise AnalysisError(f"{path} {reason}")
    if (version := attributes["format_version"]) > FORMAT_VERSION:
        raise AnalysisError(
            f"{path} has format version {version}, and this package reads up to "
            f"{FORMAT_VERSION}; update the package"
        )
