"""Finds the dense layers among named tensors, and their order."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise

import numpy as np

from phaseline.importing.generator.stack import Layer
from phaseline.importing.generator.tensors import Tensor
from phaseline.importing.roles import dimensions
from phaseline.importing.source import Array, natural_order

_LISTED_NAMES = 8


def selected(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The tensors whose names start with the prefix, in natural order."""
    names = sorted(tensors, key=natural_order)
    chosen = {name: tensors[name] for name in names if name.startswith(prefix)}
    if not tensors:
        raise ValueError("it holds no tensors")
    if not chosen:
        raise ValueError(f"no name starts with {prefix}; it holds {_listed(names)}")
    return chosen


def dense_layers(tensors: Mapping[str, Tensor]) -> list[Layer]:
    """The layers from the latent to the output. Every tensor must belong to one."""
    weights = [
        name
        for name, (values, _) in tensors.items()
        if name.rpartition(".")[2] == "weight" and values is not None and values.ndim == 2
    ]
    biases = {name: name.removesuffix("weight") + "bias" for name in weights}
    if others := [name for name in tensors if name not in {*weights, *biases.values()}]:
        raise ValueError(
            "only the floating-point weight (out × in) and bias of dense layers can be imported, "
            f"not {_listed(others)}; if the generator is a part of the file, pass --prefix"
        )
    layers = []
    for name in weights:
        weight = _float32(name, tensors[name])
        bias = _float32(biases[name], tensors.get(biases[name], Tensor(np.zeros(len(weight)))))
        if bias.shape != weight.shape[:1]:
            raise ValueError(
                f"{biases[name]} is {dimensions(bias.shape)}, but {name} is "
                f"{dimensions(weight.shape)}; a weight must be out × in"
            )
        layers.append(Layer(name.rpartition(".")[0] or name, weight, bias))
    return _ordered(layers)


def _float32(name: str, tensor: Tensor) -> Array:
    if tensor.values is None or tensor.values.size == 0:
        raise ValueError(f"{name} holds no floating-point numbers")
    with np.errstate(over="ignore"):
        values = tensor.values.astype(np.float32)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return values


def _ordered(layers: list[Layer]) -> list[Layer]:
    if all(first.outputs == second.inputs for first, second in pairwise(layers)):
        return layers
    # Two layers of one shape could swap places, and would make the search exponential.
    if len({layer.weight.shape for layer in layers}) == len(layers):
        orders = list(islice(_chains(layers, None), 2))
        if len(orders) == 1:
            return orders[0]
    raise ValueError(
        f"the layers {_listed(map(str, layers))} do not chain in the order of their names, and "
        "their shapes give no single order; choose some with --prefix, or number their names"
    )


def _chains(layers: list[Layer], width: int | None) -> Iterator[list[Layer]]:
    if not layers:
        yield []
    for first in layers:
        if width in (None, first.inputs):
            rest = [layer for layer in layers if layer is not first]
            yield from ([first, *chain] for chain in _chains(rest, first.outputs))


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = len(every) - _LISTED_NAMES
    return ", ".join(every[:_LISTED_NAMES]) + (f" and {more} more" if more > 0 else "")
