"""The page for one result, model or solution."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from phaseline.agreement import agreement
from phaseline.caveats import caveats, counted, is_partial
from phaseline.export import csv_chunks
from phaseline.loading import Loaded
from phaseline.reporting.document import Document, add, add_blocks, add_folded, data_url
from phaseline.reporting.pictures import add_figures
from phaseline.reporting.provenance import add_input, add_provenance
from phaseline.result import Result
from phaseline.summarising.derived import derived
from phaseline.summarising.measurements import tables
from phaseline.summarising.messages import messages
from phaseline.summarising.text import head
from phaseline.tables import Block

# Beyond this, a browser is slow to lay out the full listing, and the CSV serves better.
_MOST_LISTED_POINTS = 2000
_NO_THEORY = (
    "No estimate here has a prediction or a bound of its own to be tested against. The figures "
    "and tables show any related theory, and label a curve that is only a reference."
)


def report_page(result: Loaded, kinds: Sequence[str] | None = None) -> bytes:
    """Warnings, figures, theory, tables, messages, input and provenance, as HTML."""
    page = Document(result.path.stem, head(result), partial=is_partial(result))
    page.add_warnings(caveats(result))
    add_figures(page.section("Figures"), result, kinds)
    theory = []
    if isinstance(result, Result):
        theory = agreement(result)
        add_blocks(page.section("Theory"), theory or [[_NO_THEORY]])
    extra = [block for block in derived(result) if block not in theory]
    _add_tables(page.section("Tables"), result, extra)
    if isinstance(result, Result) and (lines := messages(result)):
        items = add(page.section("Messages"), "ul")
        for line in lines:
            add(items, "li", line)
    add_input(page.section("Input"), result)
    add_provenance(page.section("Provenance"), result)
    return page.encode()


def _add_tables(section: Element, result: Loaded, extra: list[Block]) -> None:
    add(
        add(section, "p"),
        "a",
        "Download the main table as CSV, with every column and digit",
        href=data_url("text/csv", b"".join(csv_chunks(result))),
        download=f"{result.path.stem}.csv",
    )
    brief = tables(result)
    add_blocks(section, [*brief, *extra])
    if isinstance(result, Result) and len(result.points) <= _MOST_LISTED_POINTS:
        full = tables(result, every_point=True)
        if full != brief:
            add_blocks(add_folded(section, f"All {counted(len(result.points), 'point')}"), full)
