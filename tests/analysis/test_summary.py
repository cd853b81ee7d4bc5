import re
import subprocess
import sys

import h5py
import pytest

import phaseline
from phaseline.power_law import fit_width


def test_theory_stands_beside_the_measurement(study, analyze):
    row = analyze("summary", study("single"))[1].splitlines()[-1]
    names = ["N", "m", "delta", "trials"]
    names += [q + end for q in ("midpoint", "width") for end in ("", "_low", "_high", "_theory")]
    with h5py.File(study("single")) as file:
        stored = [file["points"][name][0] for name in names]
    assert [float(n) for n in re.findall(r"[\d.]+", row)] == pytest.approx(stored, abs=0.05)
    assert "exact" in row


def test_a_reference_is_not_called_theory(study, analyze):
    assert analyze("summary", study("reference"))[1].count("Gaussian reference") == 2


def test_warnings(troubled, study, analyze):
    out = analyze("summary", troubled)[1]
    assert "Partial result: 279 of 320 trials are done; none at 1 point" in out
    assert "2 trials undecided" in out
    assert "1 trial crashed" in out
    assert "2 trials, first in row 40: no certificate" in out
    assert "warning" not in analyze("summary", study("phase"))[1]
    with h5py.File(study("budgets")) as file:
        limited = (file["trials/status"][:] == 1).sum()
    assert f"{limited} trials at the iteration limit" in analyze("summary", study("budgets"))[1]


def test_a_grid_is_condensed_unless_all_is_asked_for(study, analyze):
    for flags, rows in (([], 2), (["--all"], 12)):
        out = analyze("summary", study("grid"), *flags)[1]
        assert sum(line.startswith("40 ") for line in out.splitlines()) == rows


def test_the_exponent_is_printed(study, analyze):
    fit = fit_width(phaseline.load(study("scaling")).points)
    assert f"a = {fit}, from 3 of 3 sizes" in analyze("summary", study("scaling"))[1]
    assert fit.low < fit.exponent_theory < fit.high


def test_matplotlib_is_not_imported(study):
    command = [sys.executable, "-X", "importtime", "-m", "phaseline", "summary", study("single")]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "h5py" in imports
    assert "matplotlib" not in imports
