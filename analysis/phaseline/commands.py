"""The commands of `phaseline-analyze` that take one result."""

import argparse
import sys
from pathlib import Path

from phaseline import plot
from phaseline.caveats import caveats, is_partial
from phaseline.errors import AnalysisError
from phaseline.export import csv_chunks
from phaseline.latex import latex_chunks
from phaseline.loading import Loaded, load
from phaseline.output import replacing
from phaseline.reporting.report import report_page
from phaseline.summarising.text import summary

_FORMATS = (".png", ".pdf", ".svg")


def run_summary(arguments: argparse.Namespace) -> None:
    """Prints the summary."""
    result = load(arguments.result)
    print(summary(result, every_point=arguments.all))


def _warn_if_partial(result: Loaded) -> None:
    if is_partial(result):
        print(f"phaseline-analyze: warning: {caveats(result)[0]}", file=sys.stderr)


def run_report(arguments: argparse.Namespace) -> None:
    """Writes the HTML page."""
    result = load(arguments.result)
    path = arguments.output or result.path.parent
    if path.is_dir():
        path /= f"{result.path.stem}.html"
    with replacing(path) as stream:
        stream.write(report_page(result, arguments.kind))
    print(path)
    _warn_if_partial(result)


def run_export(arguments: argparse.Namespace) -> None:
    """Writes one table."""
    result = load(arguments.result)
    names_tex = arguments.output is not None and arguments.output.suffix.lower() == ".tex"
    is_latex = arguments.format == "latex" or (arguments.format is None and names_tex)
    chunks = (latex_chunks if is_latex else csv_chunks)(result, arguments.table, arguments.columns)
    if arguments.output is None:
        sys.stdout.buffer.writelines(chunks)
    else:
        with replacing(arguments.output) as stream:
            stream.writelines(chunks)
    _warn_if_partial(result)


def run_plot(arguments: argparse.Namespace) -> None:
    """Writes the figure in each format."""
    result = load(arguments.result)
    paths = [result.path.with_suffix(ending) for ending in (".png", ".pdf")]
    if arguments.output:
        paths = [path for name in arguments.output for path in _figure_paths(result, name)]
    figure = plot(result, arguments.kind)
    for path in paths:
        with replacing(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower())
        print(path)


def _figure_paths(result: Loaded, name: Path) -> list[Path]:
    if name.is_dir():
        name /= result.path.stem
    elif name.suffix.lower() in _FORMATS:
        return [name]
    elif name.suffix and not name.suffix[1].isdigit():  # The dot of "delta0.5" starts no ending.
        raise AnalysisError(f"cannot draw {name}; end it with one of {', '.join(_FORMATS)}")
    return [name.with_name(name.name + ending) for ending in (".png", ".pdf")]
