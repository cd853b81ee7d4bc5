"""Reads Matrix Market files."""

import re
import tarfile
from io import BytesIO
from itertools import chain
from pathlib import Path

import numpy as np
import scipy

from phaseline.importing.source import (
    Array,
    Request,
    Source,
    check_promise,
    chosen_variable,
    opened_text,
)

_VALUES_PER_ENTRY = {"pattern": 0, "complex": 2}
_HEADER = re.compile(
    r"\s*%%?MatrixMarket[ \t]+(?P<object>\S+)(?P<qualifiers>.*)\n"
    r"(?:[ \t]*(?:%.*)?\n)*[ \t]*(?P<rows>\d*)(?P<other_sizes>.*)\n?",
    re.IGNORECASE,
)
_COMMENT_LINE = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_FORTRAN_EXPONENT = re.compile(r"[dD](?<=[\d.].)(?=[-+]?\d)")
_LEADING_PLUS = re.compile(r"\+(?<!\S.)(?=[\d.])")
_VECTOR_INDEX = re.compile(r"^[ \t]*\S+", re.MULTILINE)


def read_matrix_market(path: Path, _: Request) -> Source:
    """The matrix, with both triangles if the file stores one."""
    with opened_text(path) as stream:
        return Source(_parse_matrix(stream.read()))


def read_matrix_market_archive(path: Path, request: Request) -> Source:
    """Returns one .mtx member of a tar archive, as the SuiteSparse collection distributes them."""
    with tarfile.open(path) as archive:
        members = {Path(m.name).stem: m for m in archive if m.name.lower().endswith(".mtx")}
        if not members:
            raise ValueError("the archive holds no .mtx file; extract it, and import its files")
        name = chosen_variable(members, request)
        stream = archive.extractfile(members[name])
        text = stream.read().decode("utf-8-sig", "replace") if stream else ""
    return Source(_parse_matrix(text.replace("\r", "\n")), [f"member {name}"])


def _parse_matrix(text: str) -> Array:
    content = _normalize_text(text).encode()
    _check_entries(content)
    return scipy.io.mmread(BytesIO(content), spmatrix=False)


def _normalize_text(text: str) -> str:
    """Rewrites what the format allows and SciPy rejects: vectors, +1.5, 1.5D+02 and comments."""
    header = _HEADER.match(text)
    if header is None:
        raise ValueError(
            "it does not start with the line '%%MatrixMarket matrix ...'; a compressed file must "
            "end in .gz, .bz2 or .xz"
        )
    if not header["rows"]:
        raise ValueError(f"expected the line of sizes, got {header['other_sizes'][:40]!r}")
    entries = text[header.end() :]
    if "%" in entries:
        entries = _COMMENT_LINE.sub("", entries)
    entries = _LEADING_PLUS.sub("", _FORTRAN_EXPONENT.sub("e", entries))
    kind, column_count = header["object"], ""
    if kind.lower() == "vector":
        kind, column_count = "matrix", " 1"
        if "coordinate" in header["qualifiers"].lower():
            entries = _VECTOR_INDEX.sub(r"\g<0> 1", entries)
    # SciPy may crash on a last line that has no newline.
    return (
        f"%%MatrixMarket {kind}{header['qualifiers']}\n"
        f"{header['rows']}{column_count}{header['other_sizes']}\n{entries}\n"
    )


def _check_entries(content: bytes) -> None:
    """SciPy trusts the header: it crashes on no rows, and pads a short triangle with zeros."""
    rows, columns, count, layout, field, symmetry = scipy.io.mminfo(BytesIO(content))
    if rows == 0 or columns == 0:
        raise ValueError("the array is empty")
    if symmetry != "general" and rows != columns:
        raise ValueError(f"it is {rows} × {columns}, and so cannot be {symmetry}")
    if layout == "array":
        diagonal = 0 if symmetry == "skew-symmetric" else rows
        count = rows * columns if symmetry == "general" else rows * (rows - 1) // 2 + diagonal
    if count == 0:
        return
    entries = _entries(content, np.int64 if field == "integer" else np.float64)
    width = 2 * (layout == "coordinate") + _VALUES_PER_ENTRY.get(field, 1)
    if entries.shape[1] != width:
        raise ValueError(
            f"its entries have {entries.shape[1]} numbers, but a {field} {layout} file has {width}"
        )
    check_promise(len(entries), count, "entries")
    if symmetry != "general" and layout == "coordinate":
        i, j = entries[:, 0], entries[:, 1]
        if (i < j).any() and (i > j).any():
            raise ValueError(
                f"it is {symmetry}, but has entries on both sides of the diagonal, which would be "
                "added; keep one triangle, or call it general"
            )


def _entries(content: bytes, dtype: type) -> Array:
    """SciPy ignores the rest of a line after a number, and would read 1,5 as 1."""
    stream = BytesIO(content)
    lines = (line for line in stream if line.strip()[:1] not in (b"", b"%"))
    next(lines)  # The sizes.
    if (first := next(lines, None)) is None:
        raise ValueError("it ends before its entries")
    try:
        return np.loadtxt(chain([first], stream), dtype, comments=None, ndmin=2)
    except ValueError as error:
        raise ValueError(f"among its entries, {str(error).partition(';')[0]}") from error
