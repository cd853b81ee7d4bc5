"""A denoised signal or image, with the atoms and activations that it is made of."""

import math

import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes

from phaseline.arrays import Floats
from phaseline.figures.page import Page, finish, new_page
from phaseline.figures.style import series_style
from phaseline.solution import Solution

_MOST_LINES = 24
_MOST_TILES = 144
_MOST_MARKS = 5000
_MOST_COLUMNS = 4000


def draw(solution: Solution) -> Page:
    """Of the first row of the data. Atoms are in falling order of use."""
    estimate, atoms = solution.estimate(), solution.part("atoms")
    is_image = estimate.ndim > 1
    notes = ["The first is drawn."] * (len(solution.solves) > 1)
    names = ["estimate", "atoms", *["activations"] * ("activations" in solution.parts)]
    if is_image:
        page = new_page(2.6 * len(names), 2.9)
        panels = page.subplot_mosaic([names])  # type: ignore[list-item]
    else:
        page = new_page(7.0, 3.8)
        rows = [[name, "atoms"] for name in names if name != "atoms"]
        panels = page.subplot_mosaic(rows, width_ratios=[4, 1])  # type: ignore[arg-type]
    for name in names:
        panels[name].set_title(name.capitalize())
    if not np.isfinite(estimate).all():
        return finish(page, solution, ["There is no estimate."])

    order = np.arange(len(atoms))
    if "activations" in names:
        activations = solution.part("activations")
        order = np.argsort(-np.einsum("pk,pk->k", activations, activations), kind="stable")
        notes += _draw_activations(panels["activations"], activations, order, estimate.shape)
    most = _MOST_TILES if is_image else _MOST_LINES
    if len(atoms) > most:
        notes.append(f"{most} of {len(atoms)} atoms are drawn.")
    if is_image:
        panels["estimate"].imshow(estimate, cmap="gray")
        _draw_tiles(panels["atoms"], atoms[order[:most]])
    else:
        _draw_signal(panels["estimate"], estimate)
        _draw_lines(panels["atoms"], atoms[order[:most]], order[:most])
    return finish(page, solution, notes)


def _colour(rank: int) -> str:
    return str(series_style(rank)["color"])


def _draw_signal(axes: Axes, x: Floats) -> None:
    """A long one is drawn through the extremes of its neighbouring samples."""
    starts = np.arange(0, len(x), -(-len(x) // _MOST_COLUMNS))
    extremes = np.column_stack([np.minimum.reduceat(x, starts), np.maximum.reduceat(x, starts)])
    axes.plot(np.repeat(starts, 2), extremes.ravel(), color="0.15", linewidth=0.5)
    axes.set(xlim=(-0.5, len(x) - 0.5), xlabel="Sample", ylabel=r"$\hat{x}$")


def _draw_lines(axes: Axes, atoms: Floats, numbers: npt.NDArray[np.intp]) -> None:
    spacing = 2.1 * np.abs(atoms).max()
    for rank, atom in enumerate(atoms):
        axes.plot(atom - spacing * rank, color=_colour(rank), linewidth=0.8)
    axes.set_yticks(-spacing * np.arange(len(atoms)), [str(number) for number in numbers])
    axes.set_xlabel("Sample")


def _draw_tiles(axes: Axes, atoms: Floats) -> None:
    count, height, width = atoms.shape
    columns = math.ceil(math.sqrt(count))
    sheet = np.full((math.ceil(count / columns) * (height + 1), columns * (width + 1)), np.nan)
    for rank, atom in enumerate(atoms):
        top, left = rank // columns * (height + 1), rank % columns * (width + 1)
        sheet[top : top + height, left : left + width] = atom
    peak = np.abs(atoms).max()
    axes.imshow(sheet[:-1, :-1], cmap="gray", vmin=-peak, vmax=peak)
    axes.set_axis_off()


def _draw_activations(
    axes: Axes, activations: Floats, order: npt.NDArray[np.intp], shape: tuple[int, ...]
) -> list[str]:
    """Returns the notes."""
    positions, atoms = np.nonzero(activations)
    values = activations[positions, atoms]
    notes = [f"{len(values):,} activations are not zero."]
    if len(values) > _MOST_MARKS:
        notes.append(f"The {_MOST_MARKS:,} largest are drawn.")
    kept = np.argsort(-np.abs(values))[:_MOST_MARKS]
    positions, values = positions[kept], values[kept]
    colours = [_colour(rank) for rank in np.argsort(order)[atoms[kept]]]
    if len(shape) == 1:
        axes.vlines(positions, 0, values, colours or None, linewidth=0.8)
        axes.axhline(0, color="0.5", linewidth=0.5, zorder=1)
        axes.set(xlim=(-0.5, shape[0] - 0.5), xlabel="Position", ylabel="$R$")
        return notes
    rows, columns = np.divmod(positions, shape[1])
    areas = 14 * np.abs(values) / np.abs(values).max(initial=np.finfo(float).tiny)
    axes.scatter(columns, rows, areas, colours or None, linewidths=0)
    axes.set(xlim=(-0.5, shape[1] - 0.5), ylim=(shape[0] - 0.5, -0.5), aspect="equal")
    return [*notes, "Each is at its atom's top left corner, with a colour for each atom."]
