"""Sets tables in LaTeX, for the package booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from phaseline.caveats import caveats, describe
from phaseline.export import table_blocks
from phaseline.loading import Loaded
from phaseline.summarising.derived import derived
from phaseline.summarising.measurements import tables
from phaseline.tables import Block, Table

_HEAD = b"% Needs \\usepackage{booktabs}.\n"
_SMALL_GREEK = "αβγδεζηθικλμνξπρστυφχψω"
_CAPITAL_GREEK = "ΓΔΘΛΞΠΣΥΦΨΩ"
_SYMBOLS = {
    "\\": r"\backslash", "<": "<", ">": ">", "|": "|", "ℓ": r"\ell", "×": r"\times", "−": "-",
    "±": r"\pm", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "‖": r"\|", "∞": r"\infty",
}  # fmt: skip
_NUMBER = re.compile(r"(-?(?:\d+(?:\.\d+)?|inf))(?:e([+-]\d+))?")
_INTERVAL = re.compile(r"\[(\S+), (\S+)\]")


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return "\\" + (name.capitalize() if letter.isupper() else name.lower())


_ESCAPES = str.maketrans(
    {
        **dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " "),
        **{special: "\\" + special for special in "&%$#_{}"},
        # The end of the row before would take the first two as its arguments; the rest join up.
        **{special: "{" + special + "}" for special in "[*`"},
        **{symbol: f"${command}$" for symbol, command in _SYMBOLS.items()},
        **{letter: f"${_greek(letter)}$" for letter in _SMALL_GREEK + _CAPITAL_GREEK},
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
    }
)


def escaped(text: str) -> str:
    """LaTeX that prints this text on one line, and runs none of it."""
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))


def latex_chunks(
    result: Loaded, table: str | None, columns: Sequence[str] | None
) -> Iterator[bytes]:
    """The tables of the summary, or else one stored table, with the warnings in each caption."""
    description = describe(result)
    notes = [description[0].upper() + description[1:], *caveats(result)]
    if table is not None or columns:
        return _stored_table(table_blocks(result, table, columns), notes)
    extra = [block for block in derived(result) if isinstance(block, Table)]
    return chain(latex_tables(tables(result), notes), _floats(extra, notes))


def latex_tables(blocks: Sequence[Block], notes: Sequence[str]) -> Iterator[bytes]:
    """A float for each table. As any may be copied alone, each caption has all the paragraphs."""
    return chain([_HEAD], _floats(blocks, notes))


def _floats(blocks: Sequence[Block], notes: Sequence[str]) -> Iterator[bytes]:
    paragraphs = [" ".join(block) for block in blocks if not isinstance(block, Table)]
    # A paragraph that ends in a colon heads the tables that follow it.
    remarks = [text for text in paragraphs if not text.endswith(":")]
    heading = ""
    for block in blocks:
        if isinstance(block, Table):
            alignment = "".join("r" if name else "l" for name in block.headings)
            caption = [heading, block.title, *notes, *remarks]
            yield from _float(caption, alignment, block.headings, [block.rows])
        elif block and block[-1].endswith(":"):
            heading = " ".join(block)


def _stored_table(frames: Iterator[pd.DataFrame], notes: Sequence[str]) -> Iterator[bytes]:
    """One float for a stored table, which comes in blocks of rows. Numbers keep six digits."""
    first = next(frames)
    alignment = "".join("r" if kind.kind in "iuf" else "l" for kind in first.dtypes)
    rows = map(_frame_rows, chain([first], frames))
    yield _HEAD
    yield from _float(notes, alignment, list(first.columns), rows)


def _frame_rows(frame: pd.DataFrame) -> Iterable[Sequence[str]]:
    def cells(values: "pd.Series[Any]") -> list[str]:
        form = "{:.6g}" if values.dtype.kind == "f" else "{}"
        return ["-" if pd.isna(value) else form.format(value) for value in values]

    return zip(*(cells(frame[name]) for name in frame.columns), strict=True)


def _float(
    caption: Sequence[str],
    alignment: str,
    headings: Sequence[str],
    parts: Iterable[Iterable[Sequence[str]]],
) -> Iterator[bytes]:
    sentences = " ".join(text.rstrip(".:") + "." for text in caption if text)
    yield _encoded(
        f"\n\\begin{{table}}\n\\centering\\small\n\\caption{{{escaped(sentences)}}}\n"
        f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{_row(map(escaped, headings))}\\midrule\n"
    )
    for rows in parts:
        yield _encoded(
            "".join(
                _row(
                    _number(cell) if side == "r" else escaped(cell)
                    for cell, side in zip(row, alignment, strict=True)
                )
                for row in rows
            )
        )
    yield b"\\bottomrule\n\\end{tabular}\n\\end{table}\n"


def _encoded(source: str) -> bytes:
    return source.encode(errors="replace")  # A path need not be UTF-8.


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _number(cell: str) -> str:
    """Numbers and intervals as mathematics, and anything else as text."""
    if cell == "-":
        return "--"
    if ends := _INTERVAL.fullmatch(cell):
        return f"{{[}}{_number(ends[1])}, {_number(ends[2])}]"
    if not (parts := _NUMBER.fullmatch(cell)):
        return escaped(cell)
    power = f" \\times 10^{{{int(parts[2])}}}" if parts[2] else ""
    return "$" + parts[1].replace("inf", r"\infty") + power + "$"
