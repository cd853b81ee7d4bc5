"""`phaseline-analyze import --as generator`: reads layers, checks them, and writes a model file."""

import math
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from phaseline.errors import AnalysisError
from phaseline.importing.generator.check import checked_difference
from phaseline.importing.generator.layers import dense_layers, selected
from phaseline.importing.generator.pairs import read_pairs
from phaseline.importing.generator.request import GeneratorRequest
from phaseline.importing.generator.stack import ACTIVATIONS, Layer
from phaseline.importing.generator.tensors import read_tensors
from phaseline.importing.hdf5_output import refuse_source_as_output, replacing_hdf5, writing
from phaseline.importing.roles import dimensions
from phaseline.importing.source import blaming
from phaseline.model import Model
from phaseline.stored import FORMAT_VERSION


def import_generator(
    paths: Sequence[Path], request: GeneratorRequest, output: Path, *, overwrite: bool
) -> str:
    """Imports the generator, and returns an account of what was read, checked and written."""
    path, *others = paths
    if others:
        raise AnalysisError(f"a generator comes from one file, but {others[0]} is a second")
    if request.check is None:
        raise AnalysisError(
            "a generator needs --check, with a .npz, .safetensors or .mat file of some latents z "
            "and of the outputs x that your own code gives for them"
        )
    with blaming(path):
        tensors = selected(read_tensors(path), request.prefix or "")
        layers = dense_layers(tensors)
        activations = _activations(request, len(layers) - 1)
        latents, N = layers[0].inputs, layers[-1].outputs
        if request.shape and math.prod(request.shape) != N:
            raise ValueError(f"it has {N} outputs, but --shape has {math.prod(request.shape)}")
    with blaming(request.check):
        pairs = read_pairs(request.check, latents, N)
    with blaming(path):
        epsilon = max(tensor.epsilon for tensor in tensors.values())
        difference = checked_difference(layers, activations, pairs, epsilon)

    refuse_source_as_output(output, [path, request.check])
    with writing(output):
        if output.exists() and not overwrite:
            raise AnalysisError(f"{output} exists; pass --overwrite to replace it")
        with replacing_hdf5(output) as file:
            _write(file, layers, activations, request.shape)

    steps = (f"{layer}, {name}" for layer, name in zip(layers, activations, strict=True))
    sides = f" ({dimensions(request.shape)})" if request.shape else ""
    return (
        f"read {path}: {'; '.join(steps)}\n"
        f"checked {request.check}: count = {len(pairs.z)}, relative difference {difference:.2g}\n"
        f"wrote a generator to {output}: {latents} latents, N = {N}{sides}"
    )


def _activations(request: GeneratorRequest, hidden_layers: int) -> list[str]:
    hidden = request.hidden_activation or ()
    if request.output_activation is None or (hidden_layers and not hidden):
        options = "--hidden-activation and " * bool(hidden_layers) + "--output-activation"
        raise ValueError(f"it names no activations; pass {options}, from {', '.join(ACTIVATIONS)}")
    if len(hidden) == 1:
        hidden *= hidden_layers
    if len(hidden) != hidden_layers:
        raise ValueError(
            f"--hidden-activation names {len(hidden)}, but the hidden layers are {hidden_layers}"
        )
    return [*hidden, request.output_activation]


def _write(
    file: h5py.File, layers: Sequence[Layer], activations: list[str], shape: tuple[int, ...] | None
) -> None:
    file.attrs.update(
        format=Model.FORMAT, format_version=FORMAT_VERSION, kind="generator", status="complete"
    )
    for number, layer in enumerate(layers):
        file[f"layers/{number}/weight"] = layer.weight
        file[f"layers/{number}/bias"] = layer.bias
    file["activations"] = np.array(activations, h5py.string_dtype())
    if shape:
        file["shape"] = np.array(shape, np.int64)
