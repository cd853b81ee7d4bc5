"""The page around a figure's panels: its legend and its notes, below them."""

import io
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from phaseline.caveats import caveats, describe
from phaseline.errors import AnalysisError
from phaseline.figures.style import STYLE, literal, tidy_log_ticks
from phaseline.loading import Loaded

_MOST_PANELS = 36
_MARGIN = 0.06  # inches
_NOTE_CHARACTERS_PER_INCH = 18
_LEGEND_CHARACTERS_PER_INCH = 14


class Page(Figure):
    """A figure that keeps its style when it is saved later, and shows itself in a notebook."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:  # noqa: ANN401
        """Saves with embedded TrueType fonts."""
        with mpl.rc_context(STYLE):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def new_page(width: float, height: float) -> Page:
    """A page with this many inches for its panels."""
    page = Page(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(page)
    return page


def new_panels(
    titles: Sequence[str], lone: tuple[float, float] = (4.8, 3.4), columns: int | None = None
) -> tuple[Page, list[Axes]]:
    """A page with a panel for each title, in rows; `lone` is the size in inches of a single one."""
    count = len(titles)
    if count > _MOST_PANELS:
        raise AnalysisError(
            f"this figure needs {count} panels, and a page holds {_MOST_PANELS}; try another kind"
        )
    columns = columns or (2 if count == 4 else min(count, max(3, math.isqrt(count))))
    rows = math.ceil(count / columns)
    width = lone[0] if columns == 1 else max(7.0, 2.2 * columns)
    height = lone[1] if count == 1 else 3.1 if rows == 1 and columns == 2 else 2.5
    page = new_page(width, height * rows)
    panels = [page.add_subplot(rows, columns, number + 1) for number in range(count)]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(literal(wrap_label(title, int(11 * width / columns))))
    return page, panels


def label_outer(panels: Sequence[Axes], xlabel: str, ylabel: str) -> None:
    """Labels the axes of the first column and of each column's last panel."""
    columns = panels[0].get_gridspec().ncols  # type: ignore[union-attr]
    for number, axes in enumerate(panels):
        axes.set_xlabel(xlabel if number + columns >= len(panels) else "")
        axes.set_ylabel(ylabel if number % columns == 0 else "")


def share_y(panels: Sequence[Axes]) -> None:
    """Gives the logarithmic ones among these panels one vertical frame, which holds all of them."""
    shared = [axes for axes in panels if axes.get_yscale() == "log"]
    frames = [axes.get_ylim() for axes in shared]
    for axes in shared:
        axes.set_ylim(min(low for low, _ in frames), max(high for _, high in frames))


def wrap_label(label: str, width: int) -> str:
    """Breaks a label at its commas outside intervals, into lines of about this many characters."""
    lines: list[str] = []
    for part in re.split(r", (?![^\[]*\])", label):
        if lines and len(lines[-1]) + len(part) + 2 <= width:
            lines[-1] += f", {part}"
        else:
            lines.append(part)
    return ",\n".join(lines)


def finish(page: Page, result: Loaded, notes: Sequence[str] = ()) -> Page:
    """Grows the page downwards by one legend for all panels, the notes and the caveats."""
    for axes in page.axes:
        tidy_log_ticks(axes)
    width, height = page.get_size_inches()
    description = describe(result)
    plain = " ".join([f"{description[0].upper()}{description[1:]}.", *notes])
    footer = _MARGIN
    for paragraphs, colour in ((caveats(result), "#9C2F00"), ([plain], "0.3")):
        columns = int(width * _NOTE_CHARACTERS_PER_INCH)
        if text := "\n".join(textwrap.fill(paragraph, columns) for paragraph in paragraphs):
            note = page.text(_MARGIN, footer, literal(text), size=6.5, color=colour, va="bottom")
            note.set_transform(page.dpi_scale_trans)
            footer += note.get_window_extent().height / page.dpi + _MARGIN / 2
    footer += _add_legend(page, footer)
    page.set_size_inches(width, height + footer)
    share = footer / (height + footer)
    page.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    return page


def _add_legend(page: Page, bottom: float) -> float:
    """Uses as many columns as fit, and returns the height in inches."""
    entries: dict[str, Artist] = {}
    for axes in page.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    # Measurements are drawn above theory, and are listed before it.
    labels = sorted(entries, key=lambda label: -entries[label].get_zorder())
    width = page.get_figwidth()
    for columns in range(min(len(labels), 4), 0, -1):
        legend = page.legend(
            [entries[label] for label in labels],
            [wrap_label(label, int(_LEGEND_CHARACTERS_PER_INCH * width)) for label in labels],
            ncols=columns,
            loc="lower center",
            bbox_to_anchor=(width / 2, bottom),
            bbox_transform=page.dpi_scale_trans,
            borderaxespad=0,
            columnspacing=1.4,
        )
        box = legend.get_window_extent()
        if columns == 1 or box.width <= (width - 2 * _MARGIN) * page.dpi:
            return float(box.height / page.dpi) + _MARGIN
        legend.remove()
    return 0.0
