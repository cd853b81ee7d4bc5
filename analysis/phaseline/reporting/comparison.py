"""The page that sets two results side by side."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

import pandas as pd

from phaseline.comparing.summary import (
    comparison_caveats,
    difference_blocks,
    introduction,
    key_table,
)
from phaseline.comparing.table import SIDES
from phaseline.reporting.document import Document, add, add_blocks
from phaseline.reporting.pictures import add_main_figure
from phaseline.reporting.provenance import add_input, add_provenance
from phaseline.result import Result


def comparison_page(first: Result, second: Result, table: pd.DataFrame) -> bytes:
    """Both results' figures, inputs and provenance, and the table of `compare`, as HTML."""
    page = Document(
        f"{first.path.stem} and {second.path.stem}",
        introduction(first, second),
        partial=not (first.complete and second.complete),
    )

    def add_sides(name: str, fill: Callable[[Element, Result], object]) -> None:
        sides = add(page.section(name), "div", style_class="sides")
        for label, result in zip(SIDES, (first, second), strict=True):
            side = add(sides, "div")
            add(side, "h3", f"{label.capitalize()}: {result.path.name}")
            fill(side, result)

    page.add_warnings(comparison_caveats(first, second, table))
    add_sides("Figures", add_main_figure)
    add_blocks(page.section("Differences"), difference_blocks(table))
    add_blocks(page.section("Keys"), [key_table(first, second)])
    add_sides("Input", add_input)
    add_sides("Provenance", add_provenance)
    return page.encode()
