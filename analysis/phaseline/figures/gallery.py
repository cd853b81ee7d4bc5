"""Rows of a result's images, on a page of their own or below its curves."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes

from phaseline.figures.page import Page, new_page, wrap_label
from phaseline.figures.style import COLOURS, literal
from phaseline.result import Result

Pixels = npt.NDArray[np.float32]
MOST_METHODS = 7  # in a row
_WIDTH = 7.0  # inches, as are the next three
_CURVES_HEIGHT = 2.7
_LARGEST_TILE = 1.7
_TEXT_LINE = 0.14


@dataclass(frozen=True)
class Shot:
    """A method's trial that kept images."""

    label: str
    row: int


@dataclass(frozen=True)
class Tile:
    """An image, with its words above and below."""

    pixels: Pixels
    title: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Strip:
    """A row of tiles, with None for a gap. The true image sets the grey scale of them all."""

    label: str
    shots: Sequence[Shot]
    truth: Pixels
    tiles: Sequence[Tile | None]


@dataclass(frozen=True)
class Gallery:
    """Strips, and what a reader must know about them."""

    strips: list[Strip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def shots_by_truth(
    result: Result, methods: Sequence[tuple[str, int]], trial: int
) -> list[list[Shot]]:
    """This trial of each labelled point, in groups that share their true image and fit a row."""
    kept = result.images[result.images["trial"] == trial]
    rows = dict(zip(kept["point"], kept["row"], strict=True))
    groups: dict[tuple[object, ...], list[Shot]] = {}
    for label, point in methods:
        if point in rows:
            truth = result.image(rows[point], "x")
            groups.setdefault((truth.shape, truth.tobytes()), []).append(Shot(label, rows[point]))
    return [
        group[first : first + MOST_METHODS]
        for group in groups.values()
        for first in range(0, len(group), MOST_METHODS)
    ]


def gallery_of(result: Result, strips: list[Strip], most: int) -> Gallery:
    """The first so many strips, with their notes."""
    strips = strips[:most]
    if not strips:
        return Gallery()
    notes = ["The true signal sets the scale of each row of images."]
    if any(strip.truth.squeeze().ndim == 3 for strip in strips):
        notes.append("Of a volume, the middle slice along the first side is drawn.")
    if "signal.complex" in result.settings and any(result.settings["signal.complex"] == "true"):
        notes.append("Complex images show their modulus.")
    if {shot.row for strip in strips for shot in strip.shots} < set(result.images["row"]):
        notes.append("The file holds more images.")
    return Gallery(strips, notes)


def new_gallery_page(gallery: Gallery, curves: int = 0) -> tuple[Page, list[Axes]]:
    """A page with so many empty panels, and the strips drawn below them."""
    strips = gallery.strips
    columns = max((len(strip.tiles) for strip in strips), default=1)
    side = min((_WIDTH - 0.4) / columns - 0.08, _LARGEST_TILE)
    characters = int(17 * side)
    heights = [_height(strip, side) for strip in strips]
    across = 2 if curves == 4 else min(max(curves, 1), 3)
    down = -(-curves // across)
    bands = [_CURVES_HEIGHT * down] * (curves > 0)
    words = sum(_text_height(strip, characters) + 0.1 for strip in strips)
    bands += [sum(heights) + words] * bool(strips)
    page = new_page(_WIDTH if curves else max(4.0, columns * (side + 0.08) + 0.4), sum(bands))
    layout = page.add_gridspec(len(bands), 1, height_ratios=bands)
    panels = []
    if curves:
        top = layout[0].subgridspec(down, across)
        panels = [page.add_subplot(top[number]) for number in range(curves)]
    if strips:
        cells = layout[-1].subgridspec(len(strips), columns, height_ratios=heights)
        for row, strip in enumerate(strips):
            tiles = [(place, tile) for place, tile in enumerate(strip.tiles) if tile is not None]
            for place, tile in tiles:
                axes = page.add_subplot(cells[row, place])
                _draw_tile(axes, tile, strip.truth, characters)
                if place == tiles[0][0]:
                    axes.set_ylabel(wrap_label(strip.label, characters), size=7)
    return page, panels


def _plane(pixels: Pixels) -> Pixels:
    pixels = np.atleast_1d(pixels.squeeze())
    return pixels[len(pixels) // 2] if pixels.ndim == 3 else pixels


def _height(strip: Strip, side: float) -> float:
    sides = _plane(strip.truth).shape
    return side * (min(max(sides[0] / sides[1], 0.5), 1.5) if len(sides) == 2 else 0.6)


def _wrapped(title: str, characters: int) -> str:
    lines = wrap_label(title, characters).splitlines()
    return "\n".join(textwrap.fill(line, characters + 2, break_long_words=False) for line in lines)


def _text_height(strip: Strip, characters: int) -> float:
    tiles = [tile for tile in strip.tiles if tile is not None]
    above = max(len(_wrapped(tile.title, characters).splitlines()) for tile in tiles)
    return _TEXT_LINE * (above + any(tile.caption for tile in tiles))


def _draw_tile(axes: Axes, tile: Tile, truth: Pixels, characters: int) -> None:
    low, high = float(truth.min()), float(truth.max())
    high += low == high
    plane = _plane(tile.pixels)
    if plane.ndim == 2:
        axes.imshow(plane, cmap="gray", vmin=low, vmax=high)
    else:
        axes.plot(plane, color=COLOURS[0], linewidth=0.6)
        axes.set_ylim(low - 0.2 * (high - low), high + 0.2 * (high - low))
    axes.set(xticks=[], yticks=[], gid="tile")
    axes.set_title(literal(_wrapped(tile.title, characters)), size=7, pad=3)
    axes.set_xlabel(tile.caption, size=7, labelpad=2)
