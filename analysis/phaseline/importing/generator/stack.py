"""A stack of dense layers, evaluated as Phaseline evaluates it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phaseline.importing.source import Array


def _softmax(v: Array) -> Array:
    powers = np.exp(v - v.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda v: v,
    "relu": lambda v: np.maximum(v, 0),
    "leaky_relu": lambda v: np.maximum(v, 0.2 * v),
    "tanh": np.tanh,
    "sigmoid": lambda v: np.exp(-np.logaddexp(0, -v)),
    "softmax": _softmax,
    "softplus": lambda v: np.logaddexp(0, v),
}


@dataclass(frozen=True)
class Layer:
    """The map v -> weight v + bias, in float32, under its name in the user's file."""

    name: str
    weight: Array
    bias: Array

    @property
    def inputs(self) -> int:
        """The length of v."""
        return int(self.weight.shape[1])

    @property
    def outputs(self) -> int:
        """The length of the result."""
        return int(self.weight.shape[0])

    def __str__(self) -> str:
        return f"{self.name} ({self.inputs} to {self.outputs})"


def evaluate(layers: Sequence[Layer], activations: Sequence[str], z: Array) -> Array:
    """An output for each row of z."""
    for layer, activation in zip(layers, activations, strict=True):
        z = ACTIVATIONS[activation](z @ layer.weight.T + layer.bias)
    return z
