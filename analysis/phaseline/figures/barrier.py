"""The accuracy barrier: errors against the digits K, and the same numbers as a table."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from phaseline.arrays import column
from phaseline.barrier import DIGITS, digits_table, least_error, worst_errors
from phaseline.figures.page import Page, finish, new_page, wrap_label
from phaseline.figures.style import key_label, literal, series_style
from phaseline.result import Result


def draw(result: Result) -> Page:
    """A marker for each method and number of bits."""
    errors = worst_errors(result)
    table_width = 0.9 * (len(errors.columns) + 2)
    page = new_page(3.2 + table_width, max(2.7, 0.2 * (len(errors) + 2)))
    axes, beside = page.subplots(1, 2, width_ratios=[2.8, table_width])
    digits = column(errors.index.to_frame(), DIGITS)
    ends = np.array([digits.min() - 0.4, digits.max() + 0.4])
    least = r"Least possible, $1.5 \cdot 10^{-K}$"
    axes.plot(ends, least_error(ends), color="black", label=least)
    axes.plot(ends, 10**-ends, ":", color="0.35", label="$K$ correct digits, $10^{-K}$")
    for number, label in enumerate(errors.columns):
        (line,) = axes.plot(digits, column(errors, label), **series_style(number))
        line.set(label=literal(label), linestyle="none", markersize=4 + 3 * (number % 2), zorder=3)
    axes.set(yscale="log", xlabel=key_label(DIGITS), ylabel=r"Worst error $\|\hat{x} - x\|_2$")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _draw_table(beside, digits_table(result))
    note = "Each error is the worse of those for two matrices that agree to so many bits."
    return finish(page, result, [note])


def _draw_table(axes: Axes, columns: list[tuple[str, list[str]]]) -> None:
    rows = len(columns[0][1])
    rights = np.cumsum([0.3, 0.5] + [1.0] * (len(columns) - 2))
    axes.set(xlim=(0, rights[-1] + 0.1), ylim=(rows + 0.6, -0.9))
    axes.set_axis_off()
    for right, (title, cells) in zip(rights, columns, strict=True):
        for row, text in enumerate([literal(wrap_label(title, 14)), *cells]):
            axes.text(right, row - 0.15 * (row == 0), text, ha="right", va="center", size=7.5)
    axes.hlines([-0.8, 0.45, rows + 0.55], *axes.get_xlim(), "black", linewidths=[0.8, 0.4, 0.8])
