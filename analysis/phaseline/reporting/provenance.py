"""Where a file came from."""

from datetime import datetime, timezone
from importlib import metadata
from xml.etree.ElementTree import Element

from phaseline.loading import Loaded
from phaseline.reporting.document import add, add_facts

# These are long, and the input says the same.
_SHOWN_ELSEWHERE = ("input", "settings", "operator")


def add_input(parent: Element, result: Loaded) -> None:
    """The input, with its overrides and defaults written out."""
    add(parent, "pre", str(result.attributes.get("input", "The file stores no input.")))


def add_provenance(parent: Element, result: Loaded) -> None:
    """The root attributes, the checksums of the files that the input names, and this package."""
    facts: dict[str, object] = {"file": result.path}
    facts |= {n: value for n, value in result.attributes.items() if n not in _SHOWN_ELSEWHERE}
    if "shard" in facts:
        facts["complete"] = f"{facts['complete']}, of this shard's share alone"
    for key in result.settings.columns:
        if f"{key}_checksum" in result.settings:
            files = result.settings[[key, f"{key}_checksum"]].dropna().drop_duplicates()
            facts[key] = "\n".join(f"{path} (checksum {own})" for path, own in files.to_numpy())
    facts["analysed"] = f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}, by {_package()}"
    add_facts(parent, facts)


def _package() -> str:
    try:
        return f"phaseline-analyze {metadata.version('phaseline')}"
    except metadata.PackageNotFoundError:  # It runs from a checkout.
        return "phaseline-analyze"
