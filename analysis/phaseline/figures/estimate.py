"""The reconstructions in a solution file, as stems or as images."""

from typing import Any

import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes

from phaseline.arrays import Floats
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import COLOURS
from phaseline.solution import Solution

_MOST_ROWS = 9
_MOST_STEMS = 4000


def draw(solution: Solution) -> Page:
    """One panel for each of the first rows of the measurements."""
    solves = solution.solves.head(_MOST_ROWS)
    titles = [
        f"Row {row}, " * (len(solves) > 1)
        + (f"{status}, " * (status != "ok"))
        + f"relative misfit {misfit:.3g}"
        for row, status, misfit in zip(
            solves.index, solves["status"], solves["misfit"], strict=True
        )
    ]
    is_image = len(solution.shape) > 1
    page, panels = new_panels(
        [title[0].upper() + title[1:] for title in titles], (4.6, 3.8) if is_image else (6.0, 2.8)
    )
    for row, axes in enumerate(panels):
        x = solution.estimate(row)
        if not np.isfinite(x).any():
            axes.text(0.5, 0.5, "No estimate", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
        elif is_image:
            _draw_image(page, axes, x[len(x) // 2] if x.ndim == 3 else x)
        else:
            _draw_stems(axes, x)
    notes = []
    if len(solution.solves) > _MOST_ROWS:
        notes.append(f"The first {_MOST_ROWS} are drawn.")
    if len(solution.shape) == 3:
        notes.append(f"Each image is slice {solution.shape[0] // 2} along the first side.")
    return finish(page, solution, notes)


def _draw_image(page: Page, axes: Axes, x: npt.NDArray[Any]) -> None:
    is_complex = np.iscomplexobj(x)
    image = axes.imshow(np.abs(x) if is_complex else x, cmap="gray")
    page.colorbar(image, ax=axes, label=r"$|\hat{x}|$" if is_complex else r"$\hat{x}$", shrink=0.8)
    axes.locator_params(integer=True, nbins=5)


def _draw_stems(axes: Axes, x: npt.NDArray[Any]) -> None:
    """In a long signal, one stem spans the extremes of several neighbours."""
    parts: dict[str, Floats] = {"": x}
    if np.iscomplexobj(x):
        parts = {"Real part": x.real, "Imaginary part": x.imag}
    starts = np.arange(0, len(x), -(-len(x) // _MOST_STEMS))
    for number, (label, part) in enumerate(parts.items()):
        finite = np.where(np.isfinite(part), part, 0)
        low, high = np.minimum.reduceat(finite, starts), np.maximum.reduceat(finite, starts)
        ends = np.minimum(low, 0), np.maximum(high, 0)
        axes.vlines(starts + 0.4 * number, *ends, COLOURS[number], linewidth=0.9, label=label)
    axes.axhline(0, color="0.5", linewidth=0.5, zorder=1)
    axes.set(xlabel="Entry", ylabel=r"Estimate $\hat{x}$")
