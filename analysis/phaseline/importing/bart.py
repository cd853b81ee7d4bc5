"""Reads BART's pair of files: dimensions in .hdr, and column-major complex64 in .cfl."""

import math
import re
from pathlib import Path

import numpy as np

from phaseline.importing.source import Request, Source, check_promise, opened_text

_ENTRY = np.dtype("<c8")
_DIMENSIONS = re.compile(r"^#\s*Dimensions\s*\n\s*(\d[\d \t]*)$", re.MULTILINE | re.IGNORECASE)


def read_cfl(path: Path, request: Request) -> Source:
    """The array of either file's pair, indexed as BART does, without its dimensions of 1.

    A mask keeps the spatial ones, along which it is broadcast. So does a stack of k-spaces, whose
    count would otherwise be mistaken for such a dimension.
    """
    endings = (".HDR", ".CFL") if path.suffix.isupper() else (".hdr", ".cfl")
    header, data = map(path.with_suffix, endings)
    for part in (header, data):
        if not part.exists():
            raise ValueError(f"BART's files come in pairs, and {part} is missing")
    with opened_text(header) as stream:
        match = _DIMENSIONS.search(stream.read())
    if match is None:
        raise ValueError(f"{header} has no line of whole numbers under '# Dimensions'")
    sides = [*map(int, match[1].split()), 1, 1]
    check_promise(data.stat().st_size, math.prod(sides) * _ENTRY.itemsize, owner=data)
    spatial_sides = sides[:2] if sides[2] == 1 else sides[:3]
    stack_sides = [side for side in sides[3:] if side != 1]
    aligned_shape = (*spatial_sides, *stack_sides)
    is_aligned = request.role == "mask" or (request.role == "kspace" and stack_sides)
    shape = aligned_shape if is_aligned else [side for side in sides if side != 1] or [1]
    values = np.fromfile(data, _ENTRY).reshape(shape, order="F")
    if request.transpose:
        return Source(values)
    return Source(values, shape_in_stack=aligned_shape, bart_depth=sides[2])
