"""What every reader takes and gives."""

import bz2
import gzip
import lzma
import math
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias

from phaseline.errors import AnalysisError

# A NumPy array or a SciPy sparse one, which share no type.
Array: TypeAlias = Any

NUMERIC_KINDS = "biufc"

_DECOMPRESSORS: dict[str, Callable[..., IO[Any]]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
COMPRESSION_PATTERN = f"({'|'.join(map(re.escape, _DECOMPRESSORS))})?"


@dataclass(frozen=True)
class Request:
    """The user's choices. None leaves one to the reader, which refuses to guess."""

    role: str
    variable: str | None = None
    transpose: bool = False
    single: bool = False
    shape: tuple[int, ...] | None = None
    rows: slice | None = None
    decimal: str | None = None
    header_rows: int | None = None
    label_columns: int | None = None


@dataclass
class Source:
    """An array as its file shows it, and what the user should know of how it was read."""

    values: Array
    notes: list[str] = field(default_factory=list)
    # Its shape as an entry of a stack, if that keeps sides of 1 that `values` lacks.
    shape_in_stack: tuple[int, ...] | None = None
    # The length of BART's third spatial dimension, which the shape of `values` does not show.
    bart_depth: int | None = None


def is_sparse(values: Array) -> bool:
    """Whether it is one of SciPy's sparse arrays, which are slow to import."""
    return hasattr(values, "tocsc")


def open_decompressed(path: Path, mode: str, **options: str) -> IO[Any]:
    """Opens the file with the decompressor that its suffix names, if it names one."""
    open_file: Callable[..., IO[Any]] = _DECOMPRESSORS.get(path.suffix.lower(), open)
    return open_file(path, mode, **options)


def opened_text(path: Path) -> IO[str]:
    """The decompressed text of the file."""
    # Numbers are ASCII, so a heading in another code page does no harm.
    return open_decompressed(path, "rt", encoding="utf-8-sig", errors="replace")


def check_promise(found: int, promised: int, unit: str = "bytes", owner: object = "it") -> None:
    """Refuses a file that differs from its header, before anything of that size is allocated."""
    if found != promised:
        raise ValueError(f"{owner} has {found} {unit}, but its header promises {promised}")


def check_memory(shape: tuple[int, ...], entry_bytes: int) -> None:
    """Refuses an array that a small file can declare, if it is sparse or compressed."""
    needed = math.prod(shape) * entry_bytes
    if needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise ValueError(
            f"its {' × '.join(map(str, shape))} entries would take {needed / 2**30:,.0f} GiB, more "
            "than this machine's memory"
        )


def chosen_variable(names: Collection[str], request: Request) -> str:
    """The variable that was asked for, or is named as the role, or is the only one."""
    requested = (request.variable or request.role).removeprefix("/")
    if requested in names:
        return requested
    if not names:
        raise ValueError("it holds no numeric array" + f" {requested}" * bool(request.variable))
    if request.variable:
        raise ValueError(f"it has no numeric array {requested}, only {', '.join(names)}")
    if len(names) > 1:
        raise ValueError(f"it holds {', '.join(names)}; choose one with --variable")
    return next(iter(names))


def natural_order(name: str) -> list[str | int]:
    """A key that sorts 2 before 10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if part.isdecimal() else part for part in parts]


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns any failure into one line about this file."""
    try:
        path.open("rb").close()  # A missing file is reported alike for every format.
        yield
    except AnalysisError:  # It names the file already.
        raise
    except Exception as error:  # The parsers raise errors of many kinds on a damaged file.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, MemoryError):
            reason = "it is damaged, or too large for the memory"
        elif isinstance(error, EOFError):
            reason = f"it is truncated: {reason}"
        elif isinstance(error, NotImplementedError | ImportError):
            reason = f"it uses an unsupported feature: {reason}"
        elif not isinstance(error, ValueError) and not getattr(error, "errno", None):
            reason = f"it is damaged, or not what its name says: {reason}"
        raise AnalysisError(f"cannot import {path}: {' '.join(reason.split())}") from error
