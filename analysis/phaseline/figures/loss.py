"""A model's losses during its training."""

import numpy as np

from phaseline.arrays import column
from phaseline.figures.page import Page, finish, new_panels
from phaseline.figures.style import literal, series_style, use_log_y
from phaseline.model import Model

_LOSSES = {"training_loss": "Training", "validation_loss": "Validation"}


def draw(model: Model) -> Page:
    """Both losses against the step."""
    page, (axes,) = new_panels([""], (4.8, 3.2))
    history = model.history
    losses = [column(history, name) for name in _LOSSES]
    if not (np.array(losses) < 0).any():  # A log-likelihood has either sign.
        use_log_y(axes, *losses)
    for number, (loss, label) in enumerate(zip(losses, _LOSSES.values(), strict=True)):
        finite = np.where(np.isfinite(loss), loss, np.nan)
        (line,) = axes.plot(column(history, "step"), finite, label=label, **series_style(number))
        line.set_markevery(max(len(history) // 30, 1))
    if model.status != "complete":
        axes.axvline(
            model.step, color="0.4", linestyle=":", zorder=1, label=model.status.capitalize()
        )
    name = r"$\|f(y) - x\|_2$" if model.loss == "distance" else f"({literal(model.loss)})"
    axes.set(xlabel="Step", ylabel=f"Mean loss {name}")
    notes = [] if np.isfinite(losses).all() else ["Losses that are not finite are not drawn."]
    return finish(page, model, notes)
