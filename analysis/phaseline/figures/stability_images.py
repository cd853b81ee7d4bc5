"""Each method's reconstruction, the worst input that was found for it, and its answer to that."""

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.figures.gallery import (
    Gallery,
    Shot,
    Strip,
    Tile,
    gallery_of,
    new_gallery_page,
    shots_by_truth,
)
from phaseline.figures.page import Page, finish
from phaseline.figures.sweep import Sweep
from phaseline.result import Result

NORM = "stability.norm"
_MOST_STRIPS = 12
_SCORES = ["error", "perturbed_error", "perturbation_norm", "gradient_free"]


def draw(result: Result) -> Page:
    """The images alone, and so more of them."""
    gallery = attacks(Sweep(result, [NORM]), _MOST_STRIPS)
    page, _ = new_gallery_page(gallery)
    return finish(page, result, gallery.notes)


def attacks(sweep: Sweep, most: int) -> Gallery:
    """Up to so many strips, from the largest norm down, and then on through the kept trials."""
    result = sweep.result
    scores = result.read_trials(_SCORES)
    strips: list[Strip] = []
    for trial in np.unique(result.images["trial"]):
        shown: list[list[str]] = []
        for stop in sweep.stops()[::-1]:
            groups = shots_by_truth(result, sweep.at(stop), trial)
            for shots in groups:
                place = grid.setting_text(sweep.along, stop) if sweep.along else ""
                clean, *perturbed = _strips(result, shots, scores, place * (sweep.along != NORM))
                labels = [shot.label for shot in shots]
                # The clean reconstructions do not depend on the norm.
                repeats = sweep.along == NORM and len(groups) == 1 and shown[-1:] == [labels]
                more = perturbed if repeats else [clean, *perturbed]
                if len(strips) + len(more) > most:
                    return gallery_of(result, strips, most)
                strips += more
                shown.append(labels)
    return gallery_of(result, strips, most)


def _strips(result: Result, shots: list[Shot], scores: pd.DataFrame, place: str) -> list[Strip]:
    truth = result.image(shots[0].row, "x")
    clean, inputs, outputs = [], [], []
    for shot in shots:
        error, perturbed_error, norm, is_blind = scores.loc[[shot.row]].to_numpy(float)[0]
        title = grid.join(shot.label, "gradient-free" * bool(is_blind)) or "Estimate"
        clean.append(Tile(result.image(shot.row), title, f"Error {error:.2g}"))
        size = rf"$\|r\| \,/\, \|x\|$ = {norm:.2g}"
        inputs.append(Tile(result.image(shot.row, "perturbed_x"), caption=size))
        answer = result.image(shot.row, "perturbed_estimate")
        outputs.append(Tile(answer, caption=f"Error {perturbed_error:.2g}"))
    return [
        Strip(place, shots, truth, [Tile(truth, "Truth"), *clean]),
        Strip("Input $x + r$", shots, truth, [None, *inputs]),
        Strip("Its reconstruction", shots, truth, [None, *outputs]),
    ]
