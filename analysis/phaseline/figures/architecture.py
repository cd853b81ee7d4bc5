"""The generalization gap and the products of weight norms, against a network's size."""

from phaseline.arrays import column
from phaseline.figures import marks
from phaseline.figures.gap import GAP_LABEL, GAP_NOTE, draw_gaps
from phaseline.figures.page import Page, finish, new_panels, share_y
from phaseline.figures.style import use_log_y
from phaseline.figures.sweep import Sweep, draw_curves
from phaseline.gaps import gap_limits
from phaseline.result import Result

_PRODUCTS = {
    "frobenius_product_median": "Product of Frobenius norms",
    "spectral_product_median": "Product of spectral norms",
}


def draw(result: Result) -> Page:
    """A series for each of the network's other keys, and a row for each choice of the rest."""
    sweep = Sweep(result, ["network.width", "network.depth"])
    cases = sweep.panels(lambda key: not key.startswith("network."))
    columns = 1 + len(_PRODUCTS)
    page, panels = new_panels(
        [title for title, _ in cases for _ in range(columns)], columns=columns
    )
    sweep.label_axis(*panels)
    limits = gap_limits(result)
    for row, (_, curves) in enumerate(cases):
        first, *others = panels[row * columns : (row + 1) * columns]
        first.set_ylabel(GAP_LABEL)
        draw_gaps(first, curves, limits)
        for axes, (name, label) in zip(others, _PRODUCTS.items(), strict=True):
            axes.set_ylabel(label)
            use_log_y(axes, column(result.points, name))
            draw_curves(axes, curves, name, flags=False)
    for first_panel in range(columns):
        share_y(panels[first_panel::columns])
    return finish(page, result, [marks.BARS_NOTE, GAP_NOTE])
