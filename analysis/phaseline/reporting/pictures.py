"""Chooses a page's figures, and embeds them."""

import io
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from phaseline import plot
from phaseline.errors import AnalysisError, ChangedError
from phaseline.kinds import choose_kind, possible_kinds
from phaseline.loading import Loaded
from phaseline.reporting.document import add, data_url

# Each of these shows data that only the kinds beside it show too.
_EXTRA_KINDS = {
    "quality": ("risk",),
    "bounds": (),
    "error_bounds": (),
    "trace": ("convergence",),
    "images": ("quality", "risk", "stability"),
    "geometry": (),
}
_PIXELS_PER_INCH = 125
_SHARPNESS = 1.6


def add_main_figure(parent: Element, result: Loaded) -> str | None:
    """The figure that `plot` draws, or else the first that can be drawn. Returns its kind."""
    try:
        kinds = dict.fromkeys([choose_kind(result), *possible_kinds(result)])
    except AnalysisError as error:
        add(parent, "p", f"No figure: {error}.")
        return None
    return next((kind for kind in kinds if _add_figure(parent, result, kind)), None)


def add_figures(parent: Element, result: Loaded, asked: Sequence[str] | None) -> None:
    """The kinds that were asked for, or else the main one and those that add to it."""
    if asked:
        kinds = [choose_kind(result, kind) for kind in dict.fromkeys(asked)]
    elif main := add_main_figure(parent, result):
        kinds = [main]
        for kind, rivals in _EXTRA_KINDS.items():
            if kind in possible_kinds(result) and not {kind, *rivals} & {*kinds}:
                kinds.append(kind)
        kinds.remove(main)
    else:
        return
    for kind in kinds:
        _add_figure(parent, result, kind)


def _add_figure(parent: Element, result: Loaded, kind: str) -> bool:
    try:
        figure = plot(result, kind)
    except ChangedError:
        raise
    except AnalysisError as error:
        add(parent, "p", f"No {kind} figure: {error}.")
        return False
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=_SHARPNESS * _PIXELS_PER_INCH)
    element = add(parent, "figure")
    add(
        element,
        "img",
        src=data_url("image/png", image.getvalue()),
        width=str(round(figure.get_figwidth() * _PIXELS_PER_INCH)),
        alt=f"The {kind} figure of {result.path.name}",
    )
    add(element, "figcaption", f"For PDF or SVG: phaseline-analyze plot --kind {kind}")
    return True
