"""What failed trials and external solvers had to say."""

from phaseline.caveats import counted
from phaseline.result import Result

_MOST_MESSAGES = 5
_LONGEST_MESSAGE = 300


def messages(result: Result) -> list[str]:
    """The commonest messages of the trials, one a line."""
    stored = result.messages
    if stored.empty:
        return []
    statuses = result.read_trials(["status"])["status"].loc[stored["row"]]
    texts = [
        ("ok, and printed: " if status == "ok" else "") + " ".join(text.split())
        for status, text in zip(statuses, stored["text"], strict=True)
    ]
    tally = stored.assign(text=texts).groupby("text")["row"].agg(["size", "first"])
    common = tally.sort_values("size", ascending=False, kind="stable").head(_MOST_MESSAGES)
    lines = [
        f"{counted(size, 'trial')}, first in row {row}: {_shortened(text)}"
        for text, size, row in zip(common.index, common["size"], common["first"], strict=True)
    ]
    if len(tally) > len(common):
        lines.append(f"and {counted(len(tally) - len(common), 'other message')}")
    return lines


def _shortened(text: str) -> str:
    """Keeps the end, where a traceback names its error."""
    half = _LONGEST_MESSAGE // 2
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]} ... {text[-half:]}"
