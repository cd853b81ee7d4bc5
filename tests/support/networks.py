"""Reads a model file with h5py alone, and evaluates it in NumPy."""

from pathlib import Path

import h5py
import numpy as np
from scipy.special import expit, softmax

# Each function, and its Lipschitz constant.
ACTIVATIONS = {
    "linear": (lambda v: v, 1),
    "relu": (lambda v: np.maximum(v, 0), 1),
    "leaky_relu": (lambda v: np.maximum(v, v / 5), 1),
    "tanh": (np.tanh, 1),
    "sigmoid": (expit, 1 / 4),
    "softmax": (lambda v: softmax(v, axis=-1), 1 / 2),
    "softplus": (lambda v: np.logaddexp(v, 0), 1),
}


class Model:
    """`arrays` holds every dataset by its path."""

    def __init__(self, path):
        self.path = Path(path)
        with h5py.File(path, locking=False) as file:
            self.attrs = dict(file.attrs)
            names = []
            file.visit(names.append)
            self.arrays = {n: file[n][:] for n in names if isinstance(file[n], h5py.Dataset)}
        self.activations = [name.decode() for name in self.arrays["activations"]]
        layers = range(len(self.activations))
        self.weights = [self.arrays[f"layers/{i}/weight"].astype(float) for i in layers]
        self.biases = [self.arrays[f"layers/{i}/bias"].astype(float) for i in layers]
        self.scale, self.data_scale = self.arrays["scale"]

    def __call__(self, y):
        """f(y), for y or each of its rows. A complex entry is two reals."""
        v = np.ascontiguousarray(y).view(float) / self.data_scale
        for weight, bias, name in zip(self.weights, self.biases, self.activations, strict=True):
            v = ACTIVATIONS[name][0](v @ weight.T + bias)
        return self.scale * v

    def parameters(self):
        layers = zip(self.weights, self.biases, strict=True)
        return np.concatenate([part.ravel() for layer in layers for part in layer])

    def norms(self, order):
        return np.array([np.linalg.norm(weight, order) for weight in self.weights])

    def lipschitz_bound(self):
        return self.norms(2).prod() * np.prod([ACTIVATIONS[name][1] for name in self.activations])


def assert_same_model(actual, expected):
    """The weights, the optimiser's state and the history agree bit for bit."""
    assert actual.arrays.keys() == expected.arrays.keys()
    for name, values in actual.arrays.items():
        np.testing.assert_array_equal(values, expected.arrays[name], err_msg=name, strict=True)
