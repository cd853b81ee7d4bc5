"""The command `phaseline-analyze compare`."""

import argparse
from collections.abc import Iterable

import pandas as pd

from phaseline.comparing import ENDINGS
from phaseline.comparing.summary import (
    comparison_caveats,
    comparison_text,
    difference_blocks,
    introduction,
)
from phaseline.comparing.table import comparable, compare
from phaseline.errors import AnalysisError
from phaseline.export import csv_of
from phaseline.latex import latex_tables
from phaseline.loading import load
from phaseline.output import replacing
from phaseline.reporting.comparison import comparison_page
from phaseline.result import Result


def run_compare(arguments: argparse.Namespace) -> None:
    """Prints the comparison, and writes it to each output."""
    for path in arguments.output:
        if path.suffix.lower() not in ENDINGS:
            raise AnalysisError(f"cannot write {path}; end it with one of {', '.join(ENDINGS)}")
    first, second = comparable(load(arguments.first), load(arguments.second))
    table = compare(first, second, arguments.quantity)
    for path in arguments.output:
        with replacing(path) as stream:
            stream.writelines(_contents(path.suffix.lower(), first, second, table))
    print(comparison_text(first, second, table))


def _contents(ending: str, first: Result, second: Result, table: pd.DataFrame) -> Iterable[bytes]:
    if ending == ".csv":
        return csv_of([table])
    if ending == ".tex":
        notes = [*introduction(first, second), *comparison_caveats(first, second, table)]
        return latex_tables(difference_blocks(table), notes)
    return [comparison_page(first, second, table)]
