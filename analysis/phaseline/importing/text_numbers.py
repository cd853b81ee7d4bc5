"""Turns rows of cells into an array, or names the first cell that is no number."""

import re

import numpy as np

from phaseline.importing.source import Array, Request
from phaseline.importing.text_layout import LONE_EMPTY_CELL, Row, is_number, is_word

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_BOOLEAN = re.compile(r"\b(?:(true)|false)\b", re.IGNORECASE)
# Those of MATLAB, Julia and Fortran, in lower case, and Python's.
_SPELLINGS = {" + ": "+", " - ": "-", "+-": "-", "im": "j", "i": "j", "d+": "e+", "d-": "e-"}


def parsed(rows: list[Row], request: Request, notes: list[str]) -> Array:
    """The rows as finite real or complex numbers. Decimal commas are added to `notes`."""
    if request.decimal == "comma" or (request.decimal is None and _has_decimal_commas(rows)):
        rows = _with_decimal_points(rows)
        notes.append("decimal commas")
    if request.role == "mask":
        rows = [(n, _BOOLEAN.sub(lambda word: "1" if word[1] else "0", row)) for n, row in rows]
    try:
        values = _table([row for _, row in rows])
    except ValueError:
        _refuse_first_fault(rows)
        raise
    _refuse_first_fault([rows[i] for i in np.flatnonzero(~np.isfinite(values).all(axis=1))[:1]])
    return values


def _table(texts: list[str]) -> Array:
    try:
        return np.loadtxt(texts, float, comments=None, delimiter="\t", ndmin=2)
    except ValueError:
        texts = list(map(_respelled, texts))
    dtype = complex if any("j" in text for text in texts) else float
    return np.loadtxt(texts, dtype, comments=None, delimiter="\t", ndmin=2)


def _respelled(text: str) -> str:
    text = text.lower()
    for theirs, ours in _SPELLINGS.items():
        text = text.replace(theirs, ours)
    return text


def _has_decimal_commas(rows: list[Row]) -> bool:
    cells = ((n, cell) for n, row in rows if "," in row for cell in row.split("\t") if "," in cell)
    first = next(cells, None)
    if first is None:
        return False
    number, cell = first
    if _THOUSANDS.fullmatch(cell.strip()) and all(_THOUSANDS.fullmatch(c) for _, c in cells):
        raise ValueError(
            f"line {number}: the comma in {cell} may mark decimals or thousands; pass "
            "--decimal comma, or save without thousands separators"
        )
    return True


def _with_decimal_points(rows: list[Row]) -> list[Row]:
    for number, row in rows:
        if "." in row:
            cell = next(cell for cell in row.split("\t") if "." in cell)
            raise ValueError(
                f"line {number}: {cell!r} has a point, in a table with commas in its numbers; "
                "save with one decimal mark and no thousands separators"
            )
    return [(number, row.replace(",", ".")) for number, row in rows]


def _refuse_first_fault(rows: list[Row]) -> None:
    for number, row in rows:
        cells = [cell.strip() for cell in row.split("\t")]
        for column, cell in enumerate(cells, 1):
            if is_number(cell) and "," not in cell and np.isfinite(complex(_respelled(cell))):
                continue
            message = f"line {number}: {cell[:40]!r} is not a finite number"
            if cell in ("", LONE_EMPTY_CELL):
                message = f"line {number}: value {column} is empty"
            if column == 1 and number == rows[0][0]:
                message += f"; if the line is a heading, pass --header-rows {number}"
            if column == 1 and len(cells) > 1 and is_word(cell):
                message += "; if rows have labels, pass --label-columns 1"
            raise ValueError(message)
        width = rows[0][1].count("\t") + 1
        if len(cells) != width:
            raise ValueError(
                f"line {number} has {len(cells)} values, but line {rows[0][0]} has {width}"
            )
