"""Analyses the results of Phaseline, and brings it your own solvers and arrays."""

from importlib import import_module
from typing import TYPE_CHECKING

from phaseline.errors import AnalysisError
from phaseline.external import Answer, solver

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from phaseline.comparing.table import compare
    from phaseline.importing.array_file import save_arrays
    from phaseline.loading import Loaded, load
    from phaseline.model import Model
    from phaseline.result import Result
    from phaseline.solution import Solution

__all__ = [
    "AnalysisError",
    "Answer",
    "Model",
    "Result",
    "Solution",
    "compare",
    "load",
    "plot",
    "save_arrays",
    "solver",
]

# An external solver starts on every rank, and should not wait for pandas and h5py.
_LAZY_MODULES = {
    "Model": "model",
    "Result": "result",
    "Solution": "solution",
    "compare": "comparing.table",
    "load": "loading",
    "save_arrays": "importing.array_file",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def plot(result: "Loaded", kind: str | None = None) -> "Figure":
    """The figure of this kind, or of the kind that suits the result's axes."""
    from phaseline import figures  # noqa: PLC0415 - Matplotlib is slow to import.

    return figures.draw(result, kind)
