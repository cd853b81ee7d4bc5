"""The command `phaseline-analyze`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from phaseline.comparing import ENDINGS
from phaseline.errors import AnalysisError, ChangedError
from phaseline.importing.arguments import add_import_arguments
from phaseline.kind_names import KINDS


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command. The exit status is 0 when done, 2 for bad input, and otherwise 1."""
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every batch locale has δ.
    try:
        _run(arguments)
        sys.stdout.flush()
    except AnalysisError as error:
        print(f"phaseline-analyze: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        # Python flushes once more on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"phaseline-analyze: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


def _run(arguments: argparse.Namespace) -> None:
    """Starts again if a running study replaces its file meanwhile."""
    for _ in range(arguments.retries):
        with suppress(ChangedError):
            arguments.run(arguments)
            return
    arguments.run(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="phaseline-analyze",
        description="Summarises, plots, reports, compares and exports results, and imports arrays.",
    )
    parser.set_defaults(retries=2)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.add_argument(
            "result", metavar="RESULT", type=Path, help="a result, model or solution file"
        )
        command.set_defaults(run=partial(_run_from, "commands", f"run_{name}"))
        return command

    command = add("summary", "Prints the measurements beside their theory.")
    command.add_argument("--all", action="store_true", help="list every point of a recovery grid")

    command = add("plot", "Draws a figure, and prints the paths that it wrote.")
    command.add_argument("--kind", choices=KINDS, help="by default, chosen from the result's axes")
    command.add_argument(
        "--output",
        type=Path,
        action="append",
        help="a .png, .pdf or .svg file, or a name with no ending for PNG and PDF; may be "
        "repeated; by default beside the result",
    )

    command = add("report", "Writes one self-contained HTML page, and prints its path.")
    command.add_argument(
        "--kind",
        choices=KINDS,
        action="append",
        help="a figure to show; may be repeated; by default, chosen from the result's axes",
    )
    command.add_argument("--output", type=Path, help="a file or a folder; by default beside RESULT")

    purpose = "Sets two results side by side, paired where they share instances."
    _add_compare_arguments(commands.add_parser("compare", help=purpose, description=purpose))

    command = add("export", "Writes a table as CSV, with every digit, or as LaTeX.")
    command.set_defaults(retries=0)  # Rows that were printed cannot be taken back.
    command.add_argument(
        "--format", choices=("csv", "latex"), help="by default csv, unless --output ends in .tex"
    )
    command.add_argument(
        "--table",
        help="points (the default), trials, messages, traces, images or theory/NAME; of a "
        "model, history; of a solution, solves (the default) or estimate; the default of LaTeX "
        "is the tables of the summary",
    )
    command.add_argument(
        "--columns",
        type=lambda text: [name.strip() for name in text.split(",")],
        help="only these columns of the table, such as N,m,midpoint",
    )
    command.add_argument("--output", type=Path, help="by default, standard output")

    purpose = "Stores your own array in an array file, or your own generator in a model file."
    add_import_arguments(commands.add_parser("import", help=purpose, description=purpose))

    purpose = "Verifies the checksums of stored files, or updates them after your own edits."
    command = commands.add_parser("checksum", help=purpose, description=purpose)
    command.add_argument("files", metavar="FILE", type=Path, nargs="+", help="an HDF5 file")
    command.add_argument(
        "--update",
        action="store_true",
        help="accept the current contents; use it only on a file that you edited on purpose",
    )
    command.set_defaults(run=partial(_run_from, "checksum", "run_checksum"))
    return parser


def _add_compare_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="FIRST", type=Path, help="a result")
    parser.add_argument("second", metavar="SECOND", type=Path, help="one of the same experiment")
    parser.add_argument(
        "--quantity",
        action="append",
        help="an estimate in /points, such as iterations_median; may be repeated; by default the "
        "experiment's main ones",
    )
    parser.add_argument(
        "--output",
        type=Path,
        action="append",
        default=[],
        help=f"also write a file that ends in one of {', '.join(ENDINGS)}; may be repeated",
    )
    parser.set_defaults(run=partial(_run_from, "comparing.command", "run_compare"))


def _run_from(module: str, function: str, arguments: argparse.Namespace) -> None:
    """Imports take most of a small job's time, so each command loads only its own."""
    getattr(import_module(f"phaseline.{module}"), function)(arguments)
