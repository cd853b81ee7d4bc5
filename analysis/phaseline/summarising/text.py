"""A result as a page of text."""

from phaseline.caveats import caveats, counted, describe
from phaseline.loading import Loaded
from phaseline.model import Model
from phaseline.result import Result
from phaseline.solution import Solution
from phaseline.summarising.derived import derived
from phaseline.summarising.measurements import tables
from phaseline.summarising.messages import messages
from phaseline.tables import as_text


def summary(result: Loaded, *, every_point: bool = False) -> str:
    """Measurements beside their theory, then fits, then warnings."""
    closing = [f"warning: {text}" for text in caveats(result)]
    if isinstance(result, Result) and (lines := messages(result)):
        closing += ["messages:", *(f"  {line}" for line in lines)]
    body = [*tables(result, every_point=every_point), *derived(result)]
    return as_text([head(result), *body, closing])


def head(result: Loaded) -> list[str]:
    """What the file holds, in a few lines."""
    if isinstance(result, Model):
        loss = f"{result.kind} loss: {result.loss}"
        return [f"{result.path}: model, {result.status}", describe(result), loss]
    if isinstance(result, Solution):
        objective = f"objective: {result.attributes.get('objective')}"
        return [f"{result.path}: solution", describe(result), objective]
    sizes = f"{counted(len(result.points), 'point')}, {counted(result.trial_count, 'trial')}"
    state = "" if result.complete else ", partial"
    lines = [f"{result.path}: {result.experiment}, {sizes}{state}", describe(result)]
    for name in ("objective", "success_rule"):
        texts = result.points[name].unique() if name in result.points else []
        if len(texts) == 1:
            lines.append(f"{name.replace('_', ' ')}: {texts[0]}")
    return lines
