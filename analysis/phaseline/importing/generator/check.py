"""Compares the layers with saved outputs, since weights do not say what lies between them."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from phaseline.importing.generator.pairs import Pairs
from phaseline.importing.generator.stack import ACTIVATIONS, Layer, evaluate
from phaseline.importing.source import Array

# Sums in float32 gather errors of many epsilons. Half precision is rounded only once a layer.
_SINGLE_TOLERANCE = 5e-5
_HALF_EPSILONS = 4
_CLEARLY_CLOSER = 3


def checked_difference(
    layers: Sequence[Layer], activations: Sequence[str], pairs: Pairs, epsilon: float
) -> float:
    """The relative difference from the saved outputs, if rounding at `epsilon` explains it."""
    computed = evaluate(layers, activations, pairs.z)
    difference = _difference(computed, pairs.x)
    if difference <= _SINGLE_TOLERANCE:
        return difference
    tolerance = max(_SINGLE_TOLERANCE, _HALF_EPSILONS * max(epsilon, pairs.epsilon))
    least, options = min(_other_choices(layers, activations, pairs), key=lambda choice: choice[0])
    # The tolerance of half precision is wide enough to hide a wrong activation.
    if difference <= min(tolerance, _CLEARLY_CLOSER * least):
        return difference
    finding = (
        f"its outputs differ from the saved x by {difference:.2g} of their norm, and by up to "
        f"{np.abs(computed - pairs.x).max():.2g} in an entry"
    )
    if least <= tolerance:
        raise ValueError(f"{finding}; they match, to {least:.2g}, with {options}")
    raise ValueError(
        f"{finding}, where rounding explains {tolerance:.2g}; no other choice of activations "
        "matches, so look for scaling, dropout, skip connections or weights from another step"
    )


def _difference(computed: Array, saved: Array) -> float:
    """The worst pair's distance, over the root mean square of the outputs' norms."""
    worst = np.linalg.norm(computed - saved, axis=1).max()
    return float(np.nan_to_num(worst * np.sqrt(len(saved)) / np.linalg.norm(saved), nan=np.inf))


def _other_choices(
    layers: Sequence[Layer], given: Sequence[str], pairs: Pairs
) -> list[tuple[float, str]]:
    """Differences and options, with the hidden layers as given, all alike, or one changed."""
    *hidden, _ = given
    candidates = [tuple(hidden), *((name,) * len(hidden) for name in ACTIVATIONS)]
    for place, name in product(range(len(hidden)), ACTIVATIONS):
        candidates.append((*hidden[:place], name, *hidden[place + 1 :]))
    choices = []
    for names in dict.fromkeys(candidates):
        logits = evaluate(layers, [*names, "linear"], pairs.z)
        listed = names[0] if len(set(names)) == 1 else ",".join(names)
        start = f"--hidden-activation {listed} " if names else ""
        choices += [
            (_difference(activation(logits), pairs.x), f"{start}--output-activation {last}")
            for last, activation in ACTIVATIONS.items()
        ]
    return choices
