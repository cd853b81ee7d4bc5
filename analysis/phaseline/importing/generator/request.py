"""What the user says of a generator."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GeneratorRequest:
    """The options of `--as generator`; None if not given."""

    hidden_activation: tuple[str, ...] | None
    output_activation: str | None
    check: Path | None
    prefix: str | None
    shape: tuple[int, ...] | None
