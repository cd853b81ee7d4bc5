"""Writes a result's tables as CSV."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from phaseline.caveats import is_partial
from phaseline.errors import AnalysisError
from phaseline.loading import Loaded
from phaseline.model import Model
from phaseline.result import Result
from phaseline.solution import Solution

_BLOCK_ROWS = 1 << 15


def csv_chunks(
    result: Loaded, table: str | None = None, columns: Sequence[str] | None = None
) -> Iterator[bytes]:
    """The table as UTF-8, a block of rows at a time. A partial one says so in a last column."""
    blocks = table_blocks(result, table, columns)
    return csv_of(block.assign(partial=1) if is_partial(result) else block for block in blocks)


def csv_of(blocks: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """The heading, and then each block's rows."""
    for number, block in enumerate(blocks):
        if number == 0:
            yield b",".join(map(_text, block.columns)) + b"\n"
        if len(block):
            yield _rows(block)


def table_blocks(
    result: Loaded, table: str | None, columns: Sequence[str] | None
) -> Iterator[pd.DataFrame]:
    """Some or all columns of a table, by default the file's main one, in one block or more."""
    tables = _tables(result)
    if table is None:
        table = next(iter(tables))
    if table not in tables:
        raise AnalysisError(f"{result.path} has no table {table}; choose from {', '.join(tables)}")
    for block in tables[table]():
        if unknown := [name for name in columns or () if name not in block]:
            known = ", ".join(block.columns)
            raise AnalysisError(f"the table {table} has no column {unknown[0]}, only {known}")
        yield block[list(dict.fromkeys(columns))] if columns else block


def _tables(result: Loaded) -> dict[str, Callable[[], Iterator[pd.DataFrame]]]:
    if isinstance(result, Model):
        return {"history": lambda: _blocks(result.history)}
    if isinstance(result, Solution):
        return {
            "solves": lambda: _blocks(result.solves.reset_index()),
            "estimate": lambda: _estimate_blocks(result),
        }
    return {
        "points": lambda: _blocks(result.points.reset_index()),
        "trials": lambda: result.trial_blocks(result.trial_columns, _BLOCK_ROWS),
        "messages": lambda: _blocks(result.messages),
        "traces": lambda: _blocks(result.traces),
        "images": lambda: _image_blocks(result),
        **{f"theory/{name}": partial(_blocks, frame) for name, frame in result.theory.items()},
    }


def _estimate_blocks(solution: Solution) -> Iterator[pd.DataFrame]:
    for row in range(len(solution.solves)):
        x = solution.estimate(row).ravel()
        parts = {"real": x.real, "imaginary": x.imag} if np.iscomplexobj(x) else {"value": x}
        yield from _blocks(pd.DataFrame({"row": row, "entry": np.arange(len(x)), **parts}))


def _image_blocks(result: Result) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame(columns=["row", "name", "entry", "value"])
    for row, name in zip(result.images["row"], result.images["name"], strict=True):
        x = result.image(row, name).ravel()
        cells = {"row": row, "name": name, "entry": np.arange(len(x)), "value": x}
        yield from _blocks(pd.DataFrame(cells))


def _blocks(whole: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for first in range(0, max(len(whole), 1), _BLOCK_ROWS):
        yield whole.iloc[first : first + _BLOCK_ROWS]


def _rows(block: pd.DataFrame) -> bytes:
    """Lays padded cells side by side and drops the padding, to avoid a loop over rows."""
    comma = np.full((len(block), 1), ord(","), np.uint8)
    cells = [_cells(block[name]).view(np.uint8).reshape(len(block), -1) for name in block.columns]
    padded = np.hstack([part for cell in cells for part in (cell, comma)])
    padded[:, -1] = ord("\n")
    return padded.tobytes().translate(None, b"\0")


def _cells(values: "pd.Series[Any]") -> npt.NDArray[np.bytes_]:
    """Formats each distinct value once. A missing value has the code -1, and so is empty."""
    codes, distinct = pd.factorize(values)
    # repr gives the fewest digits that read back as the same number.
    word = repr if values.dtype.kind in "iuf" else _text
    return np.array([*map(word, distinct.tolist()), ""], dtype=np.bytes_)[codes]


def _text(value: object) -> bytes:
    text = str(value)
    if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")):
        text = "'" + text  # A spreadsheet would run it as a formula, even in quotes.
    if any(special in text for special in ',;"\t\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()
