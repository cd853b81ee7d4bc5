"""Writes an HDF5 file whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from phaseline import checksum
from phaseline.errors import AnalysisError
from phaseline.output import written_aside


def refuse_source_as_output(output: Path, sources: Iterable[Path]) -> None:
    """Not even --overwrite may cost the user a source."""
    if output.exists() and any(output.samefile(path) for path in sources):
        raise AnalysisError(f"will not overwrite the source {output}; give another --output")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure of the file system or of HDF5 into one line about this output."""
    try:
        if path.exists() and not path.is_file():
            raise AnalysisError(f"cannot write {path}: it is not a regular file")
        yield
    except (OSError, RuntimeError, KeyError) as error:
        reason = os.strerror(number) if (number := getattr(error, "errno", None)) else error
        raise AnalysisError(f"cannot write {path}: {' '.join(str(reason).split())}") from error


@contextmanager
def replacing_hdf5(path: Path) -> Iterator[h5py.File]:
    """A new file that becomes `path` once it is whole and has its checksum."""
    with written_aside(path) as partial:
        with h5py.File(partial, "w", locking=False, userblock_size=checksum.HEADER_BYTES) as file:
            yield file
            file.attrs[checksum.ATTRIBUTE] = checksum.ALGORITHM
        checksum.write_checksum(partial)
