"""Brackets that are wider than the transition give no midpoint."""

import numpy as np
import pytest
from support.studies import TRANSITION

import phaseline
from phaseline.cli import main

SEARCH = [
    TRANSITION,
    *("--problem.N=256", "--problem.m=128", "--operator.name=dct"),
    *("--transition.method=search", "--transition.resolution=60"),
]


def test_wide_brackets_are_shown_in_place_of_a_midpoint(cli, study, output, tmp_path, capsys):
    assert "bracket_low" in cli.run(*SEARCH, output=output).stdout
    result = study(*SEARCH, output=output)
    points = result.points
    assert list(points["crossing"]) == ["bracketed"]
    assert np.isnan([points["midpoint"], points["width"]]).all()
    low, high = points["bracket_low"][0], points["bracket_high"][0]
    assert low <= np.median(study(*SEARCH[:-2]).trials["critical_k"]) < high

    assert main(["summary", str(output)]) == 0
    assert f"[{low:.0f}, {high:.0f}]" in capsys.readouterr().out
    assert main(["report", str(output), f"--output={tmp_path / 'report.html'}"]) == 0
    report = (tmp_path / "report.html").read_text()
    assert "agreement with theory is not counted" in report
    assert "points that agree" not in report

    loaded = phaseline.load(output)
    for kind, unit in [("phase", 128), ("scaling", 128), ("universality", 128), ("midpoint", 1)]:
        collections = phaseline.plot(loaded, kind=kind).axes[0].collections
        (band,) = [item for item in collections if "bracket," in (item.get_gid() or "")]
        assert band.get_segments()[0][:, 1] * unit == pytest.approx([low, high])


def test_the_midpoint_does_not_follow_the_starting_guess(study):
    arguments = [*SEARCH[:-1], "--trials=60", "--transition.resolution=6"]
    midpoints = study(*arguments, "--transition.start=40, 42, 44").points["midpoint"]
    expected = study(*SEARCH[:-2], "--trials=60").points["midpoint"][0]
    assert midpoints == pytest.approx(expected, abs=1)


def test_an_unbounded_interval_does_not_count_as_agreement(study, tmp_path):
    result = study(TRANSITION, "--trials=2")
    assert main(["report", str(result.path), f"--output={tmp_path / 'report.html'}"]) == 0
    assert "0 of 0 (1 unbounded)" in (tmp_path / "report.html").read_text()
