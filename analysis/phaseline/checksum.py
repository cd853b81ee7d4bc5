"""The checksum of a stored file; see docs/result-format.md.

It covers every byte after the HDF5 user block that holds it, and is verified without libhdf5,
which can loop forever on a damaged file. src/io/checksum.cpp implements the same format.
"""

import argparse
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

import h5py
import xxhash

from phaseline.errors import AnalysisError

HEADER_BYTES = 512
ALGORITHM = "xxh3-sum"
# This root attribute tells a file whose header was zeroed from one that never had a header.
ATTRIBUTE = "checksum_algorithm"

_HEADER_PREFIX = b"phaseline checksum "
_BLOCK_BYTES = 1 << 20
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_HEAP_SIGNATURE = b"GCOL\x01\0\0\0"
# A global heap collection and each of its objects start with this. An object has an index.
_HEAP_HEADER = struct.Struct("<H6xQ")


def verify_checksum(path: Path) -> bool:
    """Raises AnalysisError if the file is damaged, and returns whether it has a checksum.

    In a file without one, it checks the structure that libhdf5 does not. A process reads each
    version of a file once.
    """
    with path.open("rb") as stream:  # Opening makes an NFS client refresh the attributes.
        status = os.fstat(stream.fileno())
    version = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _verify_version(path, version)


def write_checksum(path: Path) -> None:
    """Fills the user block of a closed HDF5 file, and flushes the file to disk."""
    with path.open("r+b") as stream:
        header = _compute_header(stream)
        stream.seek(0)
        stream.write(header)
        stream.flush()
        os.fsync(stream.fileno())


def update_checksum(path: str | os.PathLike[str]) -> bool:
    """Accepts the current contents of a file that was edited on purpose.

    Returns False, and changes nothing, if the file never had a checksum.
    """
    path = Path(path)
    with _report_os_error(path), path.open("rb") as stream:
        _validate_heaps(path, stream)
        if not _expects_checksum(stream):
            if h5py.is_hdf5(path):
                return False
            raise AnalysisError(f"{path} is damaged, or not an HDF5 file")
        write_checksum(path)
    return True


def run_checksum(arguments: argparse.Namespace) -> None:
    """The command `phaseline-analyze checksum`."""
    for path in arguments.files:
        with _report_os_error(path):
            has_checksum = update_checksum(path) if arguments.update else verify_checksum(path)
            if not has_checksum and not h5py.is_hdf5(path):
                raise AnalysisError(f"{path} is damaged, or not an HDF5 file")
        outcome = "checksum updated" if arguments.update else "checksum verified"
        print(f"{path}: {outcome if has_checksum else 'it has no checksum'}")


@contextmanager
def _report_os_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AnalysisError(f"cannot use {path}: {error.strerror or error}") from error


@lru_cache
def _verify_version(path: Path, _version: tuple[int, ...]) -> bool:
    with path.open("rb") as stream:
        header = stream.read(HEADER_BYTES)
        if header.startswith(_HEADER_PREFIX):
            if header == _compute_header(stream):
                return True
        else:
            _validate_heaps(path, stream)
            if not _expects_checksum(stream):
                return False
    raise AnalysisError(
        f"{path} does not match its checksum, so it is truncated, damaged or was edited (if you "
        f"edited it, run 'phaseline-analyze checksum --update {path}')"
    )


def _compute_header(stream: BinaryIO) -> bytes:
    stream.seek(HEADER_BYTES)
    blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
    total = sum(xxhash.xxh3_64_intdigest(block, seed=index) for index, block in enumerate(blocks))
    line = f"{ALGORITHM} {total % 2**64:016x}\n"
    return (_HEADER_PREFIX + line.encode()).ljust(HEADER_BYTES, b"\0")


def _expects_checksum(stream: BinaryIO) -> bool:
    """Returns whether the file has the attribute and the user block of a checksum."""
    stream.seek(HEADER_BYTES)
    if stream.read(len(_HDF5_SIGNATURE)) != _HDF5_SIGNATURE:
        return False
    try:
        with h5py.File(stream, "r") as file:
            return bool(file.userblock_size == HEADER_BYTES and ATTRIBUTE in file.attrs)
    except (OSError, RuntimeError, KeyError):
        return False  # The caller's own attempt to open it reports the reason.


def _validate_heaps(path: Path, stream: BinaryIO) -> None:
    """Global heaps hold the variable-length strings, and are found by their signature."""
    file_size = os.fstat(stream.fileno()).st_size
    for offset in range(0, file_size, _BLOCK_BYTES):
        stream.seek(offset)
        block = stream.read(_BLOCK_BYTES + len(_HEAP_SIGNATURE) - 1)
        match = -1
        while (match := block.find(_HEAP_SIGNATURE, match + 1)) >= 0:
            if not _is_valid_heap(stream, offset + match, file_size):
                raise AnalysisError(
                    f"{path} is damaged: its HDF5 global heap at byte {offset + match} is invalid"
                )


def _is_valid_heap(stream: BinaryIO, offset: int, file_size: int) -> bool:
    """Returns False where libhdf5's walk over the objects would stall, or leave the collection."""
    header_size = _HEAP_HEADER.size
    stream.seek(offset)
    _, heap_size = _HEAP_HEADER.unpack(stream.read(header_size).ljust(header_size, b"\0"))
    if heap_size > file_size - offset:
        return True  # libhdf5 reports this.
    stream.seek(offset)
    heap = stream.read(heap_size)
    position = header_size
    while position + header_size <= heap_size:
        index, size = _HEAP_HEADER.unpack_from(heap, position)
        if size > heap_size - position or index == size == 0:
            return False
        position += size if index == 0 else header_size + (size + 7) // 8 * 8
    return bool(heap_size >= header_size)
