"""A solution file, as `phaseline solve` writes it."""

from typing import Any

import h5py
import numpy as np
import numpy.typing as npt

from phaseline import hdf5
from phaseline.settings import parse_settings, signal_shape
from phaseline.stored import Stored


class Solution(Stored):
    """The reconstructions from a user's own measurements.

    Attributes:
        attributes: The root attributes.
        settings: The keys of the run, as one row.
        solves: The status, cost and misfit of each reconstruction.
        shape: The sides of one signal: `problem.shape`, or else N alone.
        parts: The names of what the estimates are made of, such as atoms and activations.
    """

    FORMAT = "phaseline solution"

    def _read(self, file: h5py.File) -> None:
        self.settings = parse_settings([self.attributes["settings"]])
        columns = ["status", "iterations", "operator_calls", "solver_seconds", "misfit"]
        self.solves = hdf5.read_table(file["solves"], columns).rename_axis("row")
        self.shape = signal_shape(self.settings.iloc[0], file["estimate"].shape[-1])
        self.parts = sorted(set(file) - {"estimate", "solves"})

    def __repr__(self) -> str:
        return f"<Solution {self.path}: {len(self.solves)} of shape {self.shape}>"

    def estimate(self, row: int = 0) -> npt.NDArray[Any]:
        """The reconstruction from one row of the measurements, in its `shape`."""
        row = range(len(self.solves))[row]
        with self._reopened() as file:
            stored = file["estimate"]
            return np.reshape(stored[row] if stored.ndim > 1 else stored[:], self.shape)

    def part(self, name: str, row: int = 0) -> npt.NDArray[Any]:
        """One of the `parts` of that reconstruction."""
        row = range(len(self.solves))[row]
        with self._reopened() as file:
            return np.asarray(file[name][row] if len(self.solves) > 1 else file[name])
