"""Reads IDX, the format of MNIST."""

import math
from pathlib import Path

import numpy as np

from phaseline.importing.source import Request, Source, check_promise, open_decompressed

_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(path: Path, _: Request) -> Source:
    """The array. A stack of 8-bit images is scaled to [0, 1], as image files are."""
    with open_decompressed(path, "rb") as stream:
        content = stream.read()
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in _DTYPES:
        raise ValueError("it does not start as an IDX file does; a gzipped one must end in .gz")
    dtype, rank = np.dtype(_DTYPES[content[2]]), content[3]
    start = 4 + 4 * rank
    if len(content) < start:
        raise ValueError("it ends within its header")
    shape = np.frombuffer(content, ">u4", rank, offset=4).tolist()
    check_promise(len(content), start + math.prod(shape) * dtype.itemsize)
    values = np.frombuffer(content, dtype, offset=start).reshape(shape)
    if dtype == np.uint8 and rank == 3:
        return Source(values / 255, ["8-bit images, scaled to [0, 1]"])
    return Source(values)
