"""A result file; see docs/result-format.md."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
import numpy.typing as npt
import pandas as pd

from phaseline import hdf5
from phaseline.arrays import column
from phaseline.errors import AnalysisError
from phaseline.settings import parse_settings, signal_shape
from phaseline.stored import Stored

# Trials with these statuses have an outcome, but one that measures the solver's budget.
UNCONVERGED = ("iteration_limit", "time_limit", "stalled", "diverged", "infeasible")
# Trials with these have none.
UNDECIDED = ("undecided", "crashed")

_TRACES = "arrays/error_trace"
_IMAGES = "arrays/images"
_SIZES = ("N", "m", "k", "delta", "rho")
_POINT_COLUMNS = (*_SIZES, "trials", "trials_planned", *UNCONVERGED, *UNDECIDED, "settings")
_ESTIMATES = {
    "transition": ("midpoint", "width"),
    "recovery": ("success_rate", "error_median"),
    "generalization": ("gap_median",),
    "stability": ("amplification_median", "random_amplification_median"),
}


class Result(Stored):
    """The small tables are read at once, and the trials when they are asked for.

    Attributes:
        attributes: The root attributes.
        complete: Whether every trial of the whole study is done, which no shard can say.
        shard: Its place in a job array, such as "2/8", or None.
        points: One row for each grid point. `trials["point"]` refers to its index.
        settings: Every key of every point, with the index of `points`.
        theory: The tables under /theory, by name.
        has_traces: Whether `traces` has any rows.
        has_images: Whether `images` has any.
        has_checkpoints: Whether checkpoints lie beside the file, which then lags behind the study.
    """

    FORMAT = "phaseline result"

    def _read(self, file: h5py.File) -> None:
        self.experiment = str(self.attributes["experiment"])
        self.shard = str(self.attributes["shard"]) if "shard" in self.attributes else None
        self.complete = bool(self.attributes["complete"]) and self.shard is None
        self.points = hdf5.read_table(file["points"], _ordered(file["points"], _SIZES))
        self.points.index.name = "point"
        for status in ("time_limit", "infeasible"):  # Older files of this version lack these.
            if status not in self.points:
                self.points[status] = 0
        _check_points(self.points, self.experiment)
        self.settings = parse_settings(self.points["settings"]).set_axis(self.points.index)
        self.theory: dict[str, pd.DataFrame] = {
            name: hdf5.read_table(table, _ordered(table, ["point"]))
            for name, table in file.get("theory", {}).items()
        }
        self.trial_count = hdf5.row_count(file["trials"])
        self.trial_columns = _ordered(file["trials"], ["point", "trial", "status", "seconds"])
        self.has_traces = _TRACES in file and hdf5.row_count(file[_TRACES]) > 0
        self.has_images = _IMAGES in file and hdf5.row_count(file[_IMAGES]) > 0
        self.has_checkpoints = any(Path(f"{self.path}.checkpoints").glob("*.h5"))

    def __repr__(self) -> str:
        sizes = f"{len(self.points)} points, {self.trial_count} trials"
        state = "complete" if self.complete else "partial"
        return f"<Result {self.path}: {self.experiment}, {sizes}, {state}>"

    @cached_property
    def trials(self) -> pd.DataFrame:
        """All of /trials. `read_trials` and `trial_blocks` take less memory."""
        return self.read_trials(self.trial_columns)

    @cached_property
    def messages(self) -> pd.DataFrame:
        """The `row` in `trials` and the `text` of each failure, or of a solver's printing."""
        with self._reopened() as file:
            if "messages" in file:
                return hdf5.read_table(file["messages"], ["row", "text"])
        return pd.DataFrame({"row": pd.Series(dtype=int), "text": pd.Series(dtype=str)})

    @cached_property
    def traces(self) -> pd.DataFrame:
        """The `error` after each `iteration` of the trial in `row`; empty unless recorded."""
        types = {"row": int, "iteration": int, "error": float}
        if not self.has_traces:
            return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in types.items()})
        with self._reopened() as file:
            return hdf5.read_table(file[_TRACES], list(types)).astype(types)

    @cached_property
    def images(self) -> pd.DataFrame:
        """The `row` in `trials`, `point`, `trial` and `name` of each image that was kept."""
        places = self._image_places
        owners = self.read_trials(["point", "trial"]).loc[places["row"]].set_axis(places.index)
        return pd.concat([places["row"], owners, places["name"]], axis="columns")

    def image(self, row: int, name: str = "estimate") -> npt.NDArray[np.float32]:
        """One of `images`, in its point's shape. Of a complex signal it is the modulus."""
        own = self.images[self.images["row"] == row]
        found = own.index[own["name"] == name]
        if found.empty:
            kept = f"only {', '.join(own['name'])}" if len(own) else "nor any other"
            raise AnalysisError(f"row {row} of {self.path} has no image {name}, {kept}")
        first, count = self._image_places.loc[found, ["first", "count"]].to_numpy()[0]
        shape = signal_shape(self.settings.loc[own["point"]].iloc[0], count)
        if name == "landscape":
            shape = (math.isqrt(count),) * 2
        with self._reopened() as file:
            return np.reshape(file["arrays/pixels"][first : first + count], shape)

    @cached_property
    def _image_places(self) -> pd.DataFrame:
        types = {"row": int, "name": str, "first": int, "count": int}
        if not self.has_images:
            return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in types.items()})
        with self._reopened() as file:
            return hdf5.read_table(file[_IMAGES], list(types)).astype(types)

    def read_trials(self, columns: Sequence[str]) -> pd.DataFrame:
        """These columns of /trials alone."""
        (whole,) = self.trial_blocks(columns, max(self.trial_count, 1))
        return whole

    def trial_blocks(self, columns: Sequence[str], rows: int = 1 << 19) -> Iterator[pd.DataFrame]:
        """These columns of /trials, `rows` at a time. There is always a first block."""
        if unknown := [name for name in columns if name not in self.trial_columns]:
            known = ", ".join(self.trial_columns)
            raise AnalysisError(f"the trials of {self.path} have no {unknown[0]}, only {known}")
        with self._reopened() as file:
            for first in range(0, max(self.trial_count, 1), rows):
                yield hdf5.read_table(file["trials"], columns, slice(first, first + rows))


def decided_trials(points: pd.DataFrame) -> "pd.Series[float]":
    """How many trials of each point have an outcome."""
    undecided = sum(column(points, status) for status in UNDECIDED)
    return pd.Series(column(points, "trials") - undecided, points.index)


def narrowed(result: Result, points: pd.DataFrame) -> Result:
    """The result with these rows of `points` and `settings` alone; the other tables stay whole."""
    part = copy.copy(result)
    part.points = result.points.loc[points.index]
    part.settings = (
        result.settings.loc[points.index].dropna(axis="columns", how="all").infer_objects()
    )
    return part


def _ordered(names: Iterable[str], leading: Sequence[str]) -> list[str]:
    """HDF5 lists columns by alphabet; readers want the coordinates first."""

    def place(name: str) -> tuple[int, bool, bool, str]:
        rank = leading.index(name) if name in leading else len(leading)
        return rank, "." not in name, name == "settings", name.replace("_low", "_0")

    return sorted(names, key=place)


def _check_points(points: pd.DataFrame, experiment: str) -> None:
    ends = ("", "_low", "_high")
    estimates = [name + end for name in _ESTIMATES.get(experiment, ()) for end in ends]
    if missing := [name for name in (*_POINT_COLUMNS, *estimates) if name not in points]:
        raise ValueError(f"/points lacks {', '.join(missing)}")
    if points.empty:
        raise ValueError("/points is empty")
