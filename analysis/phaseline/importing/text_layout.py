"""Tells a table's numbers from its titles, header, row labels and margins."""

import re
from itertools import takewhile

from phaseline.importing.source import Request

# A line's number in the file, and its cells with tabs between them.
Row = tuple[int, str]

# How CSV writers keep a missing value in a single column from looking like an empty line.
LONE_EMPTY_CELL = '""'

_REAL = r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+|d[-+]\d+)?"
_COMPLEX = rf"[-+]?{_REAL}(( [-+] |\+?-|\+){_REAL})?(im|i|j)"
_NUMBER = re.compile(rf"[-+]?{_REAL}|{_COMPLEX}|\({_COMPLEX}\)", re.ASCII | re.IGNORECASE)
_QUALIFIED_NUMBER = re.compile(r"\S+ -?\d+[.,]\d+")
_MISSING = re.compile(r"(nan|inf|infinity|na|n/a|null|none|missing|true|false)\b", re.IGNORECASE)
LEAST_ROWS_OF_AN_INDEX = 3


def is_number(cell: str) -> bool:
    """Whether the cell is a finite real or complex number, with either decimal mark."""
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_word(text: str) -> bool:
    """Whether the text starts as a name does, and not as a damaged or missing number."""
    text = text.lstrip(" ([")
    return text[:1].isalpha() and not _MISSING.match(text)


def numeric_part(
    rows: list[Row], request: Request, notes: list[str], *, has_row_names: bool
) -> list[Row]:
    """The rows and columns that hold data. What is left out is added to `notes`."""
    filled = [(number, row) for number, row in rows if row.strip()]
    if not filled:
        raise ValueError("it holds no numbers")
    margin = min(len(row) - len(row.lstrip("\t")) for _, row in filled)
    filled = [(number, row[margin:].rstrip()) for number, row in filled]

    headings = _headings(filled) if request.header_rows is None else []
    body = filled[len(headings) :]
    if not body:
        raise ValueError(
            "no line holds only numbers; if rows have labels, pass --label-columns 1 and "
            "--header-rows with the number of lines above the data"
        )
    header = headings[-1][1].split("\t") if headings else []
    if headings:
        number, start = headings[-1][0], " ".join(header).strip()[:30]
        notes.append(f"skipped the heading, up to line {number} ({start!r})")
    elif request.header_rows is None:
        _refuse_numbered_header(body)

    labels = request.label_columns
    if labels is None:
        # pandas and R leave the corner above the row labels empty.
        has_empty_corner = len(header) == _width(body[0]) and not header[0].strip()
        labels = int(has_empty_corner or has_row_names)
        if not labels:
            _refuse_unnamed_first_column(header, body)
            _refuse_numbered_rows(body)
    if len(header) > _width(body[0]) and _raw_width(rows, body[0]) == len(header):
        raise ValueError(f"line {body[0][0]}: the value under {header[-1]!r} is empty")
    if labels:
        notes.append(f"skipped {labels} column{'s' * (labels > 1)} of row labels")
        body = [(number, _without_labels(number, row, labels)) for number, row in body]
    if gaps := body[-1][0] - body[0][0] + 1 - len(body):
        notes.append(f"skipped {gaps} empty or comment line{'s' * (gaps > 1)} between rows")
    return body


def _width(row: Row) -> int:
    return row[1].count("\t") + 1


def _raw_width(rows: list[Row], trimmed: Row) -> int:
    return _width(next(row for row in rows if row[0] == trimmed[0]))


def _headings(rows: list[Row]) -> list[Row]:
    width = _width(rows[-1])

    def is_heading(row: Row) -> bool:
        cells = [cell.strip() for cell in row[1].split("\t")]
        if len(cells) > 1 and not cells[0] and _counts_from(0, cells[1:]):
            return row is rows[0]  # The header that pandas writes by default.
        if width == 1 and _QUALIFIED_NUMBER.fullmatch(cells[0]):
            return False  # "about 0.5" is a damaged value.
        if not any(map(is_number, cells)):
            return any(map(is_word, cells))
        # A title may hold numbers, but then it must not look like a damaged row.
        return is_word(cells[0]) and len(cells) != width and not all(map(is_number, cells[1:]))

    leading = list(takewhile(lambda row: row[1] == LONE_EMPTY_CELL or is_heading(row), rows))
    while leading and leading[-1][1] == LONE_EMPTY_CELL:
        leading.pop()
    return leading


def _counts_from(start: int, cells: list[str]) -> bool:
    return all(cell.strip() == str(count) for count, cell in enumerate(cells, start))


def _refuse_numbered_header(body: list[Row]) -> None:
    number, first = body[0]
    cells = first.split("\t")
    if len(body) == 1 or not _counts_from(0, cells):
        return
    # A sparse signal may well start with 0, but pandas would write its other zeros as 0.0.
    if len(cells) == 1 and any(row.strip().lstrip("-").isdigit() for _, row in body[1:]):
        return
    raise ValueError(
        f"line {number} numbers the columns from 0, as pandas' header does; pass "
        f"--header-rows {number} to skip it, or --header-rows {number - 1} if it is data"
    )


def _refuse_unnamed_first_column(header: list[str], body: list[Row]) -> None:
    """R's `write.table` gives the row names no header cell, and a title can look the same."""
    first_cells = {row.partition("\t")[0].strip() for _, row in body}
    are_row_numbers = len(first_cells) == len(body) and all(
        cell.isdecimal() and int(cell) > 0 for cell in first_cells
    )
    if header and len(header) == _width(body[0]) - 1 and are_row_numbers:
        raise ValueError(
            f"the header names {len(header)} of {len(header) + 1} columns and the first holds "
            "distinct integers, as R's row names do; pass --label-columns 1 to skip it, or "
            "--label-columns 0 if it is data"
        )


def _refuse_numbered_rows(body: list[Row]) -> None:
    if len(body) < LEAST_ROWS_OF_AN_INDEX or _width(body[0]) == 1:
        return
    firsts = [row.partition("\t")[0] for _, row in body]
    if _counts_from(0, firsts) or _counts_from(1, firsts):
        raise ValueError(
            "the first column numbers the rows, as an index does; pass --label-columns 1 to skip "
            "it, or --label-columns 0 if it is data"
        )


def _without_labels(number: int, row: str, labels: int) -> str:
    parts = row.split("\t", labels)
    if len(parts) <= labels:
        raise ValueError(f"line {number} has no value after its label")
    return parts[-1]
