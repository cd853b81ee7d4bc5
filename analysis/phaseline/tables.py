"""Tables of formatted cells, which can be set as text, HTML or LaTeX."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

Columns = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Table:
    """The heading and the cells of each column. A column with no heading holds labels."""

    columns: Columns
    title: str = ""

    @property
    def headings(self) -> list[str]:
        """One for each column."""
        return [heading for heading, _ in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells, row by row."""
        return list(zip(*(cells for _, cells in self.columns), strict=True))


# A table, or the lines of a paragraph.
Block = Table | list[str]


def number_text(value: float) -> str:
    """Three digits, or all those of a moderate whole part."""
    if np.isnan(value):
        return "-"
    return f"{value:.0f}" if 100 <= abs(value) < 1e10 else f"{value:.3g}"


def estimate_text(value: float, low: float, high: float) -> tuple[str, str]:
    """An estimate and its interval, with enough digits to tell the ends apart."""
    digits = 3
    if 0 < abs(value) < np.inf and 0 < high - low < np.inf:
        needed = np.floor(np.log10(abs(value))) - np.floor(np.log10(high - low)) + 2
        digits = int(np.clip(needed, digits, 8))
    middle, left, right = (
        "-" if np.isnan(v) else f"{float(f'{v:.{digits}g}'):.{max(digits, 7)}g}"
        for v in (value, low, high)
    )
    return middle, f"[{left}, {right}]"


def as_text(blocks: Iterable[Block]) -> str:
    """The blocks that are not empty, with a blank line between them."""
    paragraphs = (_lines(block) if isinstance(block, Table) else block for block in blocks)
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _lines(table: Table) -> list[str]:
    padded = []
    for heading, cells in table.columns:
        width = max(map(len, [heading, *cells]))
        padded.append([c.rjust(width) if heading else c.ljust(width) for c in [heading, *cells]])
    rows = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return [table.title, *rows] if table.title else rows
