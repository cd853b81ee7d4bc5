import csv
import itertools

import numpy as np
import pytest
from support.arrays import write_arrays
from support.networks import Model
from support.priors import Priors
from support.registry import Workshop
from support.results import (
    Result,
    assert_kept,
    assert_same_numbers,
    read_replay,
    read_solution,
    stored_timings,
)
from support.studies import ENDLESS, SOLVE, TRAINING


@pytest.fixture
def output(tmp_path):
    return tmp_path / "result.h5"


@pytest.fixture
def study(cli, tmp_path):
    """Runs a study, into a new file unless `output` is given, and returns its Result."""
    numbers = itertools.count()

    def run(text, *overrides, output=None, **options):
        output = output or tmp_path / f"study{next(numbers)}.h5"
        cli.run(text, *overrides, output=output, **options)
        return Result(output)

    return run


@pytest.fixture
def replay(cli, tmp_path):
    """Replays one row of a Result, and returns what was written."""

    def run(result, row, *words, **options):
        path = tmp_path / "replay.h5"
        cli("replay", result.path, "--row", row, "--output", path, *words, **options)
        return read_replay(path)

    return run


@pytest.fixture
def ini(tmp_path):
    """Writes an input beside the test's other files, so that it can name them."""

    def write(text, name="input.ini"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def arrays(tmp_path):
    """Writes an array file there."""
    return lambda name="arrays.h5", **roles: write_arrays(tmp_path / name, **roles)


@pytest.fixture
def solve(cli, ini, tmp_path):
    """Solves for the A and y in arrays.h5, and returns the solution."""

    def run(*overrides, **options):
        path = tmp_path / "solution.h5"
        cli("solve", ini(SOLVE), f"--output={path}", "--overwrite", *overrides, **options)
        return read_solution(path)

    return run


@pytest.fixture
def train(cli, ini, tmp_path):
    """Trains, into a new file unless `output` is given, and returns the Model."""
    numbers = itertools.count()

    def run(*overrides, output=None, **options):
        output = output or tmp_path / f"model{next(numbers)}.h5"
        cli("train", ini(TRAINING, "training.ini"), f"--output={output}", *overrides, **options)
        return Model(output)

    return run


@pytest.fixture
def theory(cli):
    """The rows of `phaseline theory`, each a dict of numbers, and of text where it is none."""

    def value(text):
        try:
            return float(text or np.nan)
        except ValueError:
            return text

    def run(*words):
        rows = csv.DictReader(cli("theory", *words).stdout.splitlines())
        return [{name: value(text) for name, text in row.items()} for row in rows]

    return run


@pytest.fixture
def assert_resumes(study):
    """Finishes an interrupted ENDLESS just past its last stored trial, and checks the result."""

    def check(output, ranks=1):
        stored = stored_timings(output)
        last = max((trial for _, trial in stored), default=0)
        shortened = f"--case.endless.trials={last + 50}"
        resumed = study(ENDLESS, shortened, output=output, ranks=ranks)
        assert_kept(stored, resumed.timings())
        assert_same_numbers(resumed, study(ENDLESS, shortened))

    return check


@pytest.fixture(scope="session")
def priors(cli, tmp_path_factory):
    return Priors(cli, tmp_path_factory.mktemp("priors"))


@pytest.fixture(scope="session")
def workshop(cli, tmp_path_factory):
    return Workshop(cli, tmp_path_factory.mktemp("workshop"))
