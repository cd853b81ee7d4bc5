"""Drops the comments of a text, and rewrites each line with tabs between its cells."""

import csv
import re
from collections.abc import Iterable

from phaseline.importing.source import Request
from phaseline.importing.text_layout import LONE_EMPTY_CELL, Row, is_word

_SAMPLE_LINES = 200
_QUOTED = re.compile(r'"[^"]*"')
_ONE_DECIMAL_COMMA = re.compile(r"[-+−]?\d+(,\d+)?([eE][-+]?\d+)?")
# A spreadsheet's failed cell, in any language: #DIV/0!, #¡VALOR!, #N/A, #NV, or ### if too narrow.
_FAILED_CELL = r"#([^\s,;a-z#]+[!?]|\w/\w|NV)\s*([\s,;]|$)|##+[,;\t]\s*[-+−]?\d"
_COMMENT = re.compile(rf"\s*(?!{_FAILED_CELL})[#%]")
_TRAILING_COMMENT = re.compile(r" +# .*")
_SEMICOLON_COMMENT = re.compile(r"\s*;+(?P<space> *)(?P<text>.*)")


def data_lines(stream: Iterable[str], skipped: int) -> list[Row]:
    """The lines after the first `skipped`, without comments."""
    lines = [(number, line.rstrip("\n")) for number, line in enumerate(stream, 1)]
    if any("\0" in line for _, line in lines[:_SAMPLE_LINES]):
        raise ValueError("it is UTF-16 or binary; save it as UTF-8 text")
    if lines and lines[0][1].lower().startswith("%%matrixmarket"):
        raise ValueError("it is a Matrix Market file; give it the ending .mtx")
    kept = [
        (number, _TRAILING_COMMENT.sub("", line) if "#" in line else line)
        for number, line in lines[skipped:]
        if not _COMMENT.match(line)
    ]
    return _without_semicolon_comments(kept)


def _without_semicolon_comments(lines: list[Row]) -> list[Row]:
    """A semicolon at the start of a line may also end an empty cell, as in pandas' header."""
    marked = {n: found for n, s in lines if ";" in s and (found := _SEMICOLON_COMMENT.match(s))}
    if not marked:
        return lines
    numeric = [s for n, s in lines if n not in marked and s.strip() and not is_word(s.lstrip('"'))]
    may_delimit = not numeric or any(";" in line for line in numeric)

    def is_comment(found: re.Match[str]) -> bool:
        if may_delimit:
            return bool(found["space"]) and is_word(found["text"])
        return is_word(found["text"]) or ";" not in found["text"]

    return [(n, line) for n, line in lines if n not in marked or not is_comment(marked[n])]


def find_delimiter(lines: list[Row], request: Request) -> str:
    """The delimiter of the lines of numbers, whatever punctuation the titles have."""
    filled = [(n, line.strip(" \t;,")) for n, line in lines[:_SAMPLE_LINES]]
    filled = [(n, line) for n, line in filled if line]
    sample = [(n, line) for n, line in filled if not is_word(line.lstrip('"'))] or filled[-1:]
    unquoted = "\n".join(_QUOTED.sub("0", line) for _, line in sample)
    if ";" in unquoted:
        return ";"
    if re.search(r"(?<!,)\t", unquoted):
        return "\t"
    if "," in unquoted and (request.decimal != "comma" or any('"' in line for _, line in sample)):
        if request.decimal is None:
            _refuse_possible_decimal_commas(sample)
        return ","
    if " " in unquoted and not re.search(r" [-+] ", unquoted):  # 1 + 2i is one cell.
        return " "
    return next((mark for mark in ";,\t" if any(mark in _ends(s) for _, s in lines[-2:])), ";")


def _refuse_possible_decimal_commas(sample: list[Row]) -> None:
    if all(_ONE_DECIMAL_COMMA.fullmatch(word) for _, line in sample for word in line.split()):
        number, word = next((n, word) for n, line in sample for word in line.split() if "," in word)
        raise ValueError(
            f"line {number}: {word} may be one number or two; pass --decimal comma for one, "
            "or --decimal point for two"
        )


def _ends(line: str) -> str:
    """Where the delimiters of a single column are, if it has any."""
    return line[:1] + line.rstrip(" ")[-1:]


def has_quoted_row_names(lines: list[Row], delimiter: str) -> bool:
    """Whether each row quotes its first cell and no other, as R's `write.table` does."""
    row_name = re.compile(rf'\s*"(\d+|[^\W\d][^"]*)"{re.escape(delimiter)}[^"]*\d[^"]*')
    filled = [line for _, line in lines[:_SAMPLE_LINES] if line.strip()]
    first_row = next((i for i, line in enumerate(filled) if row_name.fullmatch(line)), len(filled))
    # Lines above the first row must be headings, and not rows whose first cell needs no quotes.
    return (
        first_row < len(filled)
        and all(map(row_name.fullmatch, filled[first_row:]))
        and all(is_word(line.lstrip('" ')) for line in filled[:first_row])
    )


def with_tabs(line: str, delimiter: str) -> str:
    """The line with tabs between its cells, and no quotes."""
    line = line.replace("−", "-")
    if line == LONE_EMPTY_CELL:
        return line
    if delimiter != "\t":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        return "\t".join(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
    return "\t".join(line.split()) if delimiter == " " else line.replace(delimiter, "\t")
