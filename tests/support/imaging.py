"""Wavelets by PyWavelets, and FIRENET as Colbrook, Antun and Hansen (2022) state it."""

import warnings

import numpy as np
import pywt


def shape_of(trial):
    return tuple(int(side) for side in trial.settings["problem.shape"].split("x"))


def soft(v, threshold):
    return v * (1 - threshold / np.maximum(np.abs(v), threshold))


class Wavelet:
    """Pads the far end of each side. `level` is 0 at the scaling coefficients."""

    def __init__(self, name, shape, levels):
        self.name, self.shape, self.levels = name, shape, levels
        self._padding = [(0, -side % 2**levels) for side in shape]
        packed, self._slices = pywt.coeffs_to_array(self._decomposed(np.zeros(shape)))
        self.level = np.zeros(packed.shape, int)
        for level, details in enumerate(self._slices[1:], 1):
            for block in details.values():
                self.level[block] = level

    def _decomposed(self, x, padding="constant"):
        with warnings.catch_warnings(action="ignore"):  # about filters longer than a level
            padded = np.pad(x.reshape(self.shape), self._padding, padding)
            return pywt.wavedecn(padded, self.name, "periodization", self.levels)

    def decompose(self, x, padding):
        return pywt.coeffs_to_array(self._decomposed(x, padding))[0]

    def reconstruct(self, c):
        padded = pywt.waverecn(pywt.array_to_coeffs(c, self._slices), self.name, "periodization")
        return padded[tuple(map(slice, self.shape))].ravel()

    def _get_rotation(self):
        """Returns the unit constant image, and how far the isometry moves its coefficients."""
        unit = np.full(self.shape, np.prod(self.shape) ** -0.5)
        target = (self.level == 0) / np.sqrt(np.sum(self.level == 0))
        return unit.ravel(), target - self.decompose(unit, "constant")

    def analyse(self, x):
        """The isometry that pads with zeros, but gives a constant equal scaling coefficients."""
        unit, shift = self._get_rotation()
        return self.decompose(x, "constant") + (unit @ x.ravel()) * shift

    def synthesise(self, c):
        """The adjoint of `analyse`."""
        unit, shift = self._get_rotation()
        return self.reconstruct(c) + np.sum(shift * c) * unit

    def weights(self, sparsities):
        return np.sqrt(sum(sparsities) / np.array(sparsities))[self.level]


def firenet(forward, adjoint, y, thresholds, restarts, inner):
    """For an operator of norm 1. `thresholds` is lambda times the weights."""

    def inner_iterations(b, x):
        u, total = np.zeros_like(b), 0
        for _ in range(inner):
            x, before = soft(x - adjoint(u), thresholds), x
            u = u + forward(2 * x - before) - b
            u = u / max(1, np.linalg.norm(u))
            total = total + x
        return total / inner

    size = np.linalg.norm(y)
    c, accuracy = np.zeros_like(adjoint(y)), size
    if restarts == 0:
        return size * inner_iterations(y / size, c)
    for _ in range(restarts):
        accuracy = (1e-9 * size + accuracy) / np.e
        scale = inner * accuracy / 2
        c = scale * inner_iterations(y / scale, c / scale)
    return c
