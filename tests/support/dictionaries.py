"""The multi-convolution and its programs, in SciPy."""

import numpy as np
from scipy.signal import convolve, correlate

CONVOLUTIONAL = """
experiment = recovery
trials = 1
[problem]
N = 600
delta = 1
k = 12
[signal]
name = convolutional
[operator]
name = identity
[noise]
name = gaussian
sigma = 0.1
[solver]
name = csdl
"""


def unit_atoms(seed, *shape):
    atoms = np.random.default_rng(seed).standard_normal(shape)
    return np.array([atom / np.linalg.norm(atom) for atom in atoms])


def valid_activations(activations, atoms, shape):
    """One array for each atom, over the positions at which it fits; the others must be zero."""
    maps = np.moveaxis(np.reshape(activations, (*shape, len(atoms))), -1, 0)
    ends = (side - n + 1 for side, n in zip(shape, atoms.shape[1:], strict=True))
    valid = maps[(slice(None), *map(slice, ends))]
    assert np.count_nonzero(valid) == np.count_nonzero(maps)
    return valid


def synthesis(maps, atoms):
    return sum(convolve(R, D, method="direct") for R, D in zip(maps, atoms, strict=True))


def correlations(y, atoms):
    return np.array([correlate(y, atom, "valid", "direct") for atom in atoms])


def likeness(planted, learned):
    """For each planted atom, its largest cosine with a learned one, over shifts and signs."""
    return np.array([max(abs(correlate(a, b)).max() for b in learned) for a in planted])


def matrix_of(atoms, shape):
    """The dense matrix of R -> R (x) D."""
    sides = [side - n + 1 for side, n in zip(shape, atoms.shape[1:], strict=True)]
    spikes = np.eye(np.prod(sides)).reshape(-1, *sides)
    return np.array([convolve(spike, atom).ravel() for atom in atoms for spike in spikes]).T
