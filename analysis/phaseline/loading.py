"""Opens a file as whatever it is."""

import os
from pathlib import Path

from phaseline import hdf5
from phaseline.model import Model
from phaseline.result import Result
from phaseline.solution import Solution

Loaded = Result | Model | Solution


def load(path: str | os.PathLike[str]) -> Loaded:
    """Reads a result, a model or a solution, or raises AnalysisError with the reason why not."""
    with hdf5.opened(Path(path)) as file:
        name = str(hdf5.read_attributes(file).get("format"))
    if name == Model.FORMAT:
        return Model(path)
    return Solution(path) if name == Solution.FORMAT else Result(path)
