"""Reads a table of numbers from CSV, TSV or plain text."""

from itertools import count, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from phaseline.importing.source import Request, Source, opened_text
from phaseline.importing.text_cells import (
    data_lines,
    find_delimiter,
    has_quoted_row_names,
    with_tabs,
)
from phaseline.importing.text_layout import LEAST_ROWS_OF_AN_INDEX, Row, numeric_part
from phaseline.importing.text_numbers import parsed

_FIRST_LINES = 16


def read_text(path: Path, request: Request) -> Source:
    """The numbers, with a row for each line."""
    return _plain_table(path, request) or _any_table(path, request)


def _any_table(path: Path, request: Request) -> Source:
    notes: list[str] = []
    rows, _ = _rows(path, request, notes)
    return Source(parsed(rows, request, notes), notes)


def _plain_table(path: Path, request: Request) -> Source | None:
    """Streams a long table through NumPy, if that reads its first lines as `_any_table` does."""
    notes: list[str] = []
    try:
        rows, delimiter = _rows(path, request, notes, _FIRST_LINES)
        if len(rows) < LEAST_ROWS_OF_AN_INDEX or rows[-1][0] < _FIRST_LINES:
            return None
        start = parsed(rows, request, notes)
        with opened_text(path) as stream:
            lines_read = count()
            body = zip(islice(stream, rows[0][0] - 1, None), lines_read, strict=False)
            values = np.loadtxt(
                map(itemgetter(0), body),
                start.dtype,
                comments=None,
                delimiter=None if delimiter == " " else delimiter,
                ndmin=2,
            )
    except ValueError:
        return None
    is_whole = len(values) == next(lines_read) and np.isfinite(values).all()
    return (
        Source(values, notes) if is_whole and np.array_equal(values[: len(start)], start) else None
    )


def _rows(
    path: Path, request: Request, notes: list[str], most_lines: int | None = None
) -> tuple[list[Row], str]:
    """The rows of data, and the delimiter that they had."""
    with opened_text(path) as stream:
        rows = data_lines(islice(stream, most_lines), skipped=request.header_rows or 0)
    delimiter = find_delimiter(rows, request)
    has_row_names = has_quoted_row_names(rows, delimiter)
    rows = [(number, with_tabs(line, delimiter)) for number, line in rows]
    return numeric_part(rows, request, notes, has_row_names=has_row_names), delimiter
