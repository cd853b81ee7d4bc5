"""What a reader must know before trusting a result's numbers."""

import numpy as np

from phaseline.arrays import column
from phaseline.grid import join, shown_settings, value_text
from phaseline.loading import Loaded
from phaseline.model import Model
from phaseline.result import UNCONVERGED, UNDECIDED, Result
from phaseline.solution import Solution
from phaseline.thresholds import is_bracketed

_WORDS = {"iteration_limit": "at the iteration limit", "time_limit": "at the time limit"}
_POINT_WARNINGS = {
    "saturated": "with a saturated net, whose size is no estimate of the covering number",
    "violations": "with a gap above the corrected bound or the bound from a net",
    "bound_published_violations": "with a gap above the published bound",
    "error_bound_violations": "with an error above its bound",
}


def describe(result: Loaded) -> str:
    """The components that all points share, and the amount of work."""
    parts = []
    settings = shown_settings(result.settings)
    for section in ("geometry", "solver", "operator", "signal", "link", "noise"):
        names = settings.get(f"{section}.name")
        name = names.dropna().iloc[0] if names is not None and names.nunique() == 1 else "none"
        if name not in ("linear", "none"):
            parts.append(f"{section} {name}")
    for size in ("N", "m", "k"):
        values = (
            result.points[size] if isinstance(result, Result) else settings.get(f"problem.{size}")
        )
        if values is not None and values.nunique() == 1:
            parts.append(f"{size} = {value_text(values.max())}")
    return join(*parts, _work(result))


def _work(result: Loaded) -> str:
    if isinstance(result, Model):
        return counted(result.step, "step")
    if isinstance(result, Solution):
        return counted(len(result.solves), "reconstruction")
    fewest, most = result.points["trials"].min(), result.points["trials"].max()
    span = "" if fewest == most else f"{fewest:,} to "
    return f"{span}{counted(most, 'trial')} per point"


def caveats(result: Loaded) -> list[str]:
    """One sentence for unfinished work, and one for each status other than ok."""
    if isinstance(result, Model):
        planned = result.settings["train.steps"].iloc[0]
        ending = f"Training {result.status} at step {result.step:,} of {planned:,}."
        return [] if result.status == "complete" else [ending]
    if isinstance(result, Solution):
        tally = result.solves["status"].value_counts().drop("ok", errors="ignore")
        return [
            f"{counted(total, 'reconstruction')} {_WORDS.get(str(status), status)}."
            for status, total in tally.items()
        ]
    points = result.points
    found = [] if result.complete else _unfinished(result)
    for status in (*UNDECIDED, *UNCONVERGED):
        if total := int(points[status].sum()):
            where = counted(int((points[status] > 0).sum()), "point")
            effect = (
                "left out of estimates, and widening intervals"
                if status in UNDECIDED or result.experiment == "generalization"
                else "counted by the error reached"
            )
            name = _WORDS.get(status, status)
            found.append(f"{counted(total, 'trial')} {name} ({where}): {effect}.")
    for name, words in _POINT_WARNINGS.items():
        if total := int(np.nansum(column(points, name))):
            found.append(f"{counted(total, 'trial')} {words}.")
    if total := int(is_bracketed(points).sum()):
        found.append(
            f"{counted(total, 'point')} with brackets too wide to give a midpoint; "
            "lower transition.resolution, or raise transition.probe_products for undecided trials."
        )
    return found


def is_partial(result: Loaded) -> bool:
    """Whether the file lacks work that its input asks for."""
    if isinstance(result, Model):
        return result.status != "complete"
    return isinstance(result, Result) and not result.complete


def _unfinished(result: Result) -> list[str]:
    points = result.points
    done = points["trials"].sum() - points["crashed"].sum()
    empty = int((points["trials"] == 0).sum())
    rest = f"; none at {counted(empty, 'point')}" if empty else ""
    if result.shard is None:
        planned = points["trials_planned"].sum()
        found = [f"Partial result: {done:,} of {planned:,} trials are done{rest}."]
    else:
        state = "finished" if result.attributes["complete"] else "unfinished"
        share = f"only shard {result.shard} of a job array, {state}, with {counted(done, 'trial')}"
        found = [f"Partial result: {share} done{rest}. Merge the shards for the whole study."]
    if result.has_checkpoints:
        found.append("Trials that are only in checkpoints so far are left out.")
    return found


def counted(count: int, noun: str) -> str:
    """A count with its noun, in the plural where needed."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
