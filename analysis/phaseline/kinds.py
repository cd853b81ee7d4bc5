"""Chooses the kind of figure from a result's axes."""

from phaseline import grid
from phaseline.barrier import is_barrier
from phaseline.error_bounds import has_bound
from phaseline.errors import AnalysisError
from phaseline.fits import runs_along_k, searched_keys
from phaseline.loading import Loaded
from phaseline.midpoints import spans_plane
from phaseline.model import Model
from phaseline.result import Result
from phaseline.risk import is_denoising
from phaseline.solution import Solution


def choose_kind(result: Loaded, asked: str | None = None) -> str:
    """The kind that was asked for, if the result allows it, or else the one that suits it."""
    possible = possible_kinds(result)
    if asked is not None:
        if asked not in possible:
            choices = ", ".join(possible)
            raise AnalysisError(f"{result.path} has no {asked} figure; choose from {choices}")
        return asked
    if not isinstance(result, Result) or len(possible) == 1:
        return possible[0]
    if result.experiment == "generalization":
        return _generalization_kind(result)
    if result.experiment == "transition":
        return _transition_kind(result, possible)
    return _other_kind(result, possible)


def _other_kind(result: Result, possible: list[str]) -> str:
    for kind in ("stability", "convergence", "trace", "barrier", "landscape", "denoising"):
        if kind in possible:
            return kind
    if "error_bounds" in possible and has_bound(result).all():
        return "error_bounds"
    if "risk" in possible and _has_only_generators(result):
        return "risk"
    if not any(spans_plane(series.points) for series in grid.split_by_N(result)):
        return "quality" if "quality" in possible else "curve"
    return (
        "map"
        if "map" in possible and "solver.name" in grid.solver_keys(result)
        else _plane_kind(result)
    )


def possible_kinds(result: Loaded) -> list[str]:
    """The kinds that can be drawn from this file."""
    if isinstance(result, Solution) and "atoms" in result.parts:
        return ["atoms", "estimate"]
    if isinstance(result, Model | Solution):
        return ["loss" if isinstance(result, Model) else "estimate"]
    if result.experiment == "recovery":
        return _recovery_kinds(result)
    if result.experiment == "stability":
        return ["stability", *["images"] * result.has_images]
    if result.experiment == "transition":
        planes = ["phase", "universality", "scaling"] * runs_along_k(result)
        predicts = "measurements" in result.theory and (searched_keys(result) == "problem.m").all()
        return [*planes, "curve", "midpoint", *["measurements"] * bool(predicts)]
    if result.experiment == "generalization":
        return ["bounds", "architecture", "noise"]
    if result.experiment == "geometry":
        is_landscape = (result.settings["geometry.name"] == "landscape").all()
        return ["geometry", *["landscape"] * bool(is_landscape and result.has_images)]
    raise AnalysisError(f"there is no figure for the {result.experiment} in {result.path}")


def _recovery_kinds(result: Result) -> list[str]:
    has_plane = bool(result.points["rho"].notna().all())
    allowed = {
        "phase": has_plane,
        "universality": has_plane,
        "curve": True,
        "map": has_plane and bool(grid.solver_keys(result)),
        "trace": result.has_traces,
        "convergence": result.has_traces and (result.settings["solver.name"] == "firenet").all(),
        "quality": "psnr_mean" in result.points,
        "risk": "psnr_mean" in result.points,
        "error_bounds": has_bound(result).any(),
        "images": result.has_images,
        "barrier": is_barrier(result),
        "denoising": is_denoising(result),
    }
    return [kind for kind, is_allowed in allowed.items() if is_allowed]


def _has_only_generators(result: Result) -> bool:
    models = result.settings.get("solver.model_kind")
    return models is not None and set(models.dropna()) == {"generator"}


def _transition_kind(result: Result, possible: list[str]) -> str:
    along = grid.longest_axis(result)
    if "phase" not in possible:
        if along == "problem.N" and "measurements" in possible:
            return "measurements"
        return "curve" if along is None or result.settings[along].isna().any() else "midpoint"
    deltas = max(len(series.points) for series in grid.split_by_N(result))
    sizes = max(len(series.points) for series in grid.split_by_delta(result))
    if deltas <= 3 and sizes > deltas:
        return "scaling"
    if deltas > 1:
        return _plane_kind(result)
    return "midpoint" if along is not None and result.settings[along].nunique() > 3 else "curve"


def _plane_kind(result: Result) -> str:
    ensembles = any(key.startswith(("operator.", "signal.")) for key in grid.component_keys(result))
    compares_solvers = result.experiment == "transition" and "solver.name" in grid.solver_keys(
        result
    )
    return "universality" if ensembles and not compares_solvers else "phase"


def _generalization_kind(result: Result) -> str:
    along = grid.longest_axis(result, ["train.samples"]) or ""
    if along.startswith("noise."):
        return "noise"
    varies_network = any(key.startswith("network.") for key in grid.swept_keys(result))
    return "architecture" if varies_network and along != "train.samples" else "bounds"
