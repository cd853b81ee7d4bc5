"""Reads named tensors from PyTorch's and safetensors' files, without running their code."""

import pickle
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors

from phaseline.importing.source import Array

_FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2"}
_BFLOAT16_EPSILON = 2.0**-7
_NESTS = ("state_dict", "model_state_dict")


class Tensor(NamedTuple):
    """Real numbers and the machine epsilon of their stored type, or None for any other type."""

    values: Array | None
    epsilon: float = 0.0


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Every tensor in the file."""
    if path.suffix.lower() == ".safetensors":
        entries = safetensors.deserialize(path.read_bytes())
        return {name: _from_bytes(**entry) for name, entry in entries}
    if path.suffix.lower() in (".pt", ".pth", ".ckpt"):
        return _read_state_dict(path)
    raise ValueError("a generator's name must end in .pt, .pth, .ckpt or .safetensors")


def _from_bytes(dtype: str, shape: list[int], data: bytes) -> Tensor:
    if dtype == "BF16":  # NumPy lacks it. It is the upper half of a float32.
        bits = np.frombuffer(data, "<u2").astype(np.uint32) << 16
        return Tensor(bits.view(np.float32).reshape(shape), _BFLOAT16_EPSILON)
    if dtype not in _FLOATS:
        return Tensor(None)
    values = np.frombuffer(data, _FLOATS[dtype]).reshape(shape)
    return Tensor(values, float(np.finfo(values.dtype).eps))


def _read_state_dict(path: Path) -> dict[str, Tensor]:
    try:
        torch = import_module("torch")
    except ImportError as error:
        raise ValueError(
            "reading it needs PyTorch; install torch, or save the state dict where you trained it "
            "with safetensors.torch.save_file"
        ) from error
    advice = "save model.state_dict(), not the model"
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ValueError(f"it is damaged, or holds more than tensors; {advice}") from error
    if not isinstance(content, Mapping):
        raise ValueError(f"it holds a {type(content).__name__}; {advice}")
    state = next((content[nest] for nest in _NESTS if nest in content), content)
    return {
        name: Tensor(tensor.detach().to_dense().double().numpy(), torch.finfo(tensor.dtype).eps)
        if tensor.dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16)
        else Tensor(None)
        for name, tensor in _leaves(state)
        if torch.is_tensor(tensor)
    }


def _leaves(tree: Mapping[Any, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted names, so that a prefix chooses among the networks of a checkpoint."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{start}{key}.")
        else:
            yield f"{start}{key}", value
