"""The command line of `phaseline-analyze import`."""

import argparse
import re
from dataclasses import fields
from pathlib import Path

from phaseline.errors import AnalysisError
from phaseline.importing import ROLES
from phaseline.importing.generator.request import GeneratorRequest
from phaseline.importing.generator.stack import ACTIVATIONS
from phaseline.importing.source import Request


def add_import_arguments(command: argparse.ArgumentParser) -> None:
    """Declares the options, and the function that runs them."""
    command.set_defaults(run=_run)
    command.add_argument(
        "sources",
        metavar="SOURCE",
        type=Path,
        nargs="+",
        help="a .npy, .npz, .mat, .h5, .mtx, .cfl, .wav, CSV, IDX or image file, or a folder of "
        "images; several are stacked. A generator is a .pt, .pth or .safetensors file",
    )
    command.add_argument(
        "--as", dest="role", choices=(*ROLES, "generator"), required=True, help="what it is"
    )
    command.add_argument(
        "--output",
        type=Path,
        required=True,
        help="the array file to create or add to, or the model file to create",
    )
    command.add_argument(
        "--variable", metavar="NAME", help="which array of a .npz, .mat, HDF5 or tar file"
    )
    command.add_argument(
        "--transpose",
        action="store_true",
        help="swap rows and columns, without conjugating; of more axes, put the last first",
    )
    command.add_argument(
        "--single",
        action="store_true",
        help="each source is one image or volume of x or y, and not a signal in each row",
    )
    command.add_argument(
        "--shape",
        metavar="HxW",
        type=_shape,
        help="the sides of each signal of x, or of a generator's output, such as 28x28",
    )
    command.add_argument(
        "--rows",
        metavar="FIRST-LAST",
        type=_rows,
        help="keep these signals of x or y, counted from 1, such as 1-4000 or 4001-",
    )
    command.add_argument(
        "--overwrite",
        action="store_true",
        help="replace an array that the output has, or an output of another kind",
    )

    text = command.add_argument_group("for text files that are refused as ambiguous")
    text.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    text.add_argument("--header-rows", metavar="COUNT", type=_count, help="lines above the data")
    text.add_argument("--label-columns", metavar="COUNT", type=_count, help="columns left of it")

    generator = command.add_argument_group("for a generator")
    generator.add_argument(
        "--hidden-activation",
        metavar="NAME",
        type=_activations,
        help="that of every hidden layer, or one for each with commas between",
    )
    generator.add_argument(
        "--output-activation", metavar="NAME", choices=ACTIVATIONS, help=", ".join(ACTIVATIONS)
    )
    generator.add_argument(
        "--check",
        metavar="FILE",
        type=Path,
        help="required: a .npz, .safetensors or .mat file of latents z and their outputs x",
    )
    generator.add_argument("--prefix", help="take only the tensors whose names start with this")


def _run(arguments: argparse.Namespace) -> None:
    given = vars(arguments)
    of_arrays = {field.name: given[field.name] for field in fields(Request)}
    of_generator = {field.name: given[field.name] for field in fields(GeneratorRequest)}
    sources, output, overwrite = arguments.sources, arguments.output, arguments.overwrite
    # Each job waits only for its own imports.
    if arguments.role == "generator":
        from phaseline.importing.generator.command import import_generator  # noqa: PLC0415

        _refuse_idle(arguments, of_arrays.keys() - {"role", *of_generator})
        request = GeneratorRequest(**of_generator)
        print(import_generator(sources, request, output, overwrite=overwrite))
    else:
        from phaseline.importing.command import import_files  # noqa: PLC0415

        _refuse_idle(arguments, of_generator.keys() - of_arrays.keys())
        print(import_files(sources, Request(**of_arrays), output, overwrite=overwrite))


def _refuse_idle(arguments: argparse.Namespace, names: set[str]) -> None:
    for name in sorted(names):
        if (value := getattr(arguments, name)) is not None and value is not False:
            raise AnalysisError(
                f"--{name.replace('_', '-')} does not go with --as {arguments.role}"
            )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a count")
    return int(text)


def _shape(text: str) -> tuple[int, ...]:
    sides = [side.strip() for side in re.split("[x×,]", text.lower())]
    if len(sides) > 3 or not all(side.isdecimal() and int(side) for side in sides):
        raise argparse.ArgumentTypeError(f"{text} is not 1 to 3 positive sides, such as 28x28")
    return tuple(map(int, sides))


def _rows(text: str) -> slice:
    if match := re.fullmatch(r"(\d+)-(\d*)", text):
        first, last = int(match[1]), int(match[2]) if match[2] else None
        if first >= 1 and (last is None or last >= first):
            return slice(first - 1, last)
    raise argparse.ArgumentTypeError(
        f"{text} is not a range of rows counted from 1, such as 1-4000 or 4001-"
    )


def _activations(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    for name in names:
        if name not in ACTIVATIONS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(ACTIVATIONS)}")
    return names
