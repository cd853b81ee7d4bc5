"""Reads .npy and .npz files, without ever unpickling."""

import math
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import scipy
from numpy.lib import format as npy

from phaseline.importing.source import Request, Source, check_promise, chosen_variable


def read_npy(path: Path, _: Request) -> Source:
    """The array of `numpy.save`."""
    with path.open("rb") as stream:
        _check_size(stream, path.stat().st_size)
        stream.seek(0)
        return Source(npy.read_array(stream, allow_pickle=False))


def read_npz(path: Path, request: Request) -> Source:
    """One array of `numpy.savez`, or the matrix of `scipy.sparse.save_npz`."""
    with ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        by_name = {member.filename.removesuffix(".npy"): member for member in members}
        for member in members:
            with archive.open(member) as stream:
                _check_size(stream, member.file_size)
        if {"format", "shape", "data"} <= set(by_name) and not request.variable:
            return Source(scipy.sparse.load_npz(path))
        name = chosen_variable(by_name, request)
        with archive.open(by_name[name]) as stream:
            return Source(npy.read_array(stream, allow_pickle=False), [f"variable {name}"])


def _check_size(stream: IO[bytes], size: int) -> None:
    try:
        version = npy.read_magic(stream)
    except ValueError as error:
        raise ValueError("it does not start as a .npy file does") from error
    if version == (1, 0):
        shape, _, dtype = npy.read_array_header_1_0(stream)
    else:
        shape, _, dtype = npy.read_array_header_2_0(stream)
    if not dtype.hasobject:  # The size of a pickle is not declared.
        check_promise(size, stream.tell() + math.prod(shape) * dtype.itemsize)
