"""An HTML page, built as a tree so that no text can become markup."""

import base64
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from phaseline.reporting.style import STYLE
from phaseline.tables import Block, Table

# The page runs no script and fetches nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_ROWS_AT_ONCE = 60


class Document:
    """A title, a list of contents, and sections."""

    def __init__(self, title: str, lines: Iterable[str], *, partial: bool) -> None:
        self._root = Element("html", lang="en")
        head = add(self._root, "head")
        add(head, "meta", charset="utf-8")
        SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY})
        add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
        add(head, "title", f"{title} (partial)" if partial else title)
        add(head, "style", STYLE)
        self._body = add(self._root, "body")
        header = add(self._body, "header")
        heading = add(header, "h1", f"{title} ")
        if partial:
            add(heading, "span", "Partial", style_class="badge")
        for line in lines:
            add(header, "p", line)
        self._contents = add(self._body, "nav")

    def section(self, name: str) -> Element:
        """A new section at the end, which the contents link to."""
        anchor = name.lower()
        add(self._contents, "a", name, href=f"#{anchor}")
        section = add(self._body, "section", id=anchor)
        add(section, "h2", name)
        return section

    def add_warnings(self, warnings: list[str]) -> None:
        """A section that lists them, if there are any."""
        if warnings:
            items = add(self.section("Warnings"), "ul", style_class="warnings")
            for text in warnings:
                add(items, "li", text)

    def encode(self) -> bytes:
        """The page, as UTF-8."""
        source = tostring(self._root, encoding="unicode", method="html")
        return f"<!DOCTYPE html>\n{source}\n".encode(errors="backslashreplace")


def add(
    parent: Element, tag: str, text: str = "", *, style_class: str = "", **attributes: str
) -> Element:
    """A new last child."""
    if style_class:
        attributes["class"] = style_class
    child = SubElement(parent, tag, attributes)
    child.text = text
    return child


def add_blocks(parent: Element, blocks: Iterable[Block]) -> None:
    """Tables and paragraphs."""
    for block in blocks:
        if isinstance(block, Table):
            _add_table(parent, block)
        elif len(block) == 1 and block[0].endswith(":"):
            add(parent, "h3", block[0].removesuffix(":"))
        elif block:
            add(parent, "p", "\n".join(block), style_class="lines")


def add_folded(parent: Element, label: str) -> Element:
    """A part that opens on a click."""
    details = add(parent, "details")
    add(details, "summary", label)
    return details


def add_facts(parent: Element, facts: Mapping[str, object]) -> None:
    """A list of names and values."""
    items = add(parent, "dl")
    for name, value in facts.items():
        add(items, "dt", name)
        add(items, "dd", str(value))


def data_url(media_type: str, contents: bytes) -> str:
    """A URL that holds a whole file."""
    return f"data:{media_type};base64,{base64.b64encode(contents).decode()}"


def _add_table(parent: Element, table: Table) -> None:
    if table.title:
        add(parent, "h3", table.title.removesuffix(":"))
    rows = table.rows
    is_long = len(rows) > _MOST_ROWS_AT_ONCE
    element = add(add(parent, "div", style_class="scroll long" if is_long else "scroll"), "table")
    if is_long:
        add(parent, "p", f"The table scrolls through {len(rows):,} rows.", style_class="lines")
    classes = ["" if heading else "label" for heading in table.headings]
    head = add(add(element, "thead"), "tr")
    for heading in table.headings:
        add(head, "th", heading, scope="col")
    body = add(element, "tbody")
    for cells in rows:
        row = add(body, "tr")
        for cell, style_class in zip(cells, classes, strict=True):
            add(row, "td", cell, style_class=style_class)
