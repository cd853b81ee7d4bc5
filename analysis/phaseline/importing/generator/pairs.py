"""Reads the latents and outputs that the user saved from the original generator."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phaseline.importing.generator.tensors import Tensor, read_tensors
from phaseline.importing.readers import read
from phaseline.importing.roles import as_numbers, dense, dimensions
from phaseline.importing.source import Array, Request, chosen_variable


class Pairs(NamedTuple):
    """A latent and its output in each row, and the coarser machine epsilon of their types."""

    z: Array
    x: Array
    epsilon: float


def read_pairs(path: Path, inputs: int, outputs: int) -> Pairs:
    """The file's z and x, for a generator of these sizes."""
    latents, images = _variable(path, "z"), _variable(path, "x")
    z, x = _rows("z", latents, inputs), _rows("x", images, outputs)
    if len(z) != len(x):
        raise ValueError(f"it has {len(z)} latents in z, but {len(x)} outputs in x")
    return Pairs(z, x, max(latents.epsilon, images.epsilon))


def _variable(path: Path, name: str) -> Tensor:
    request = Request(name, variable=name)
    if path.suffix.lower() == ".safetensors":
        tensors = read_tensors(path)
        return tensors[chosen_variable(tensors, request)]
    if path.suffix.lower() not in (".npz", ".mat"):
        raise ValueError("--check takes a .npz, .safetensors or .mat file that holds z and x")
    values = dense(read(path, request).values)
    if values.dtype.kind == "f":
        return Tensor(values, float(np.finfo(values.dtype).eps))
    return Tensor(values if name == "z" and values.dtype.kind in "biu" else None)


def _rows(name: str, tensor: Tensor, width: int) -> Array:
    if tensor.values is None:
        raise ValueError(f"{name} must hold real floating-point numbers")
    try:
        values = as_numbers(tensor.values)
    except ValueError as error:
        raise ValueError(f"in {name}, {error}") from error
    if width not in (values.size, math.prod(values.shape[1:])):
        raise ValueError(
            f"{name} is {dimensions(values.shape)}, but the layers need count × {width}, with a "
            "pair in each row"
        )
    if not values.any():
        raise ValueError(f"{name} is all zeros, which checks too little; draw latents at random")
    return values.reshape(-1, width)
