"""The true images of a recovery study, their back-projections, and each method's estimates."""

import numpy as np

from phaseline import grid
from phaseline.arrays import Floats, column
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
from phaseline.scenes import Scene, is_foreign, scenes

FOREIGN = "†"
_MOST_STRIPS = 12


def draw(result: Result) -> Page:
    """The images alone, and so more of them."""
    gallery = scene_gallery(result, scenes(result), _MOST_STRIPS)
    page, _ = new_gallery_page(gallery)
    return finish(page, result, gallery.notes)


def scene_gallery(
    result: Result, all_scenes: list[Scene], most: int, most_trials: int | None = None
) -> Gallery:
    """About so many strips, shared among the scenes."""
    share = max(most // len(all_scenes), 1)
    strips = [
        strip
        for scene in all_scenes
        for strip in _reconstructions(scene, share, most_trials or share)[:share]
    ]
    gallery = gallery_of(result, strips, len(strips))
    foreign = result.images.loc[[*is_foreign(result)[result.images["point"]]], "row"]
    if any(shot.row in set(foreign) for strip in strips for shot in strip.shots):
        gallery.notes.append(f"{FOREIGN} Out of distribution: the prior was trained on other data.")
    return gallery


def _reconstructions(scene: Scene, most: int, most_trials: int) -> list[Strip]:
    """The kept trials, at as many places along the sweep as then fit."""
    result, sweep = scene.result, Sweep(scene.result)
    trials = np.unique(result.images["trial"])[:most_trials]
    foreign = is_foreign(result)
    captions = _captions(result)

    def strips_at(stop: float) -> list[Strip]:
        place = grid.setting_text(sweep.along, stop) if sweep.along else ""
        place = grid.join(scene.title, place)
        methods = [
            ((label or scene.method) + f" {FOREIGN}" * bool(foreign[point]), point)
            for label, point in sweep.at(stop)
        ]
        return [
            strip
            for trial in trials
            for shots in shots_by_truth(result, methods, trial)
            for strip in _strips(
                result, shots, grid.join(place, f"trial {trial}" * (len(trials) > 1)), captions
            )
        ]

    kept = set(result.images["point"])
    stops = np.array([stop for stop in sweep.stops() if kept & {p for _, p in sweep.at(stop)}])
    if not stops.size:
        return []
    fitting = max(most // len(strips_at(stops[0])), 1)
    return [strip for stop in _spread(stops, fitting) for strip in strips_at(stop)]


def _captions(result: Result) -> dict[int, str]:
    """The PSNR of each row that kept images, or its error if it has none."""
    names = [name for name in ("error", "psnr") if name in result.trial_columns]
    scores = result.read_trials(names).loc[result.images["row"].unique()]
    errors, psnrs = column(scores, "error"), column(scores, "psnr")
    return {
        row: f"Error {error:.2g}" if np.isnan(psnr) else f"{psnr:.1f} dB"
        for row, error, psnr in zip(scores.index, errors, psnrs, strict=True)
    }


def _spread(values: Floats, count: int) -> Floats:
    """The middles of so many equal parts."""
    count = min(count, len(values))
    return np.asarray(values[(2 * np.arange(count) + 1) * len(values) // (2 * count)])


def _strips(result: Result, shots: list[Shot], label: str, captions: dict[int, str]) -> list[Strip]:
    """Methods that see different measurements get their back-projections in a second strip."""
    truth = result.image(shots[0].row, "x")
    estimates = [
        Tile(result.image(shot.row), shot.label or "Estimate", captions[shot.row]) for shot in shots
    ]
    projected = set(result.images.loc[result.images["name"] == "back_projection", "row"])
    backs = [
        Tile(result.image(shot.row, "back_projection")) if shot.row in projected else None
        for shot in shots
    ]
    known = [tile.pixels for tile in backs if tile is not None]
    if all(np.array_equal(pixels, known[0]) for pixels in known):
        shared = [Tile(pixels, "Back-projection") for pixels in known[:1]]
        return [Strip(label, shots, truth, [Tile(truth, "Truth"), *shared, *estimates])]
    return [
        Strip(label, shots, truth, [Tile(truth, "Truth"), *estimates]),
        Strip("Back-projections", shots, truth, [None, *backs]),
    ]
