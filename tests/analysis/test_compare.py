import shutil

import numpy as np
import pandas as pd
import pytest
from support.results import edit_file

import phaseline
from phaseline.comparing.matching import match_points

STUDY = "experiment = recovery\ntrials = 30\n[problem]\nN = 40\nm = 20\nk = 5, 7\n"


@pytest.fixture(scope="module")
def results(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    overrides = {
        "pursuit": [],
        "omp": ["--solver.name=omp", "--trials=20", "--problem.k=3,5,7"],
        "seed": ["--seed=2"],
    }
    for name, flags in overrides.items():
        cli.run(STUDY, *flags, output=folder / f"{name}.h5")
    return lambda name: phaseline.load(folder / f"{name}.h5")


def test_shared_trials_are_paired(results):
    first, second = results("pursuit"), results("omp")
    table = phaseline.compare(first, second).set_index(["quantity", "first_point"])
    ours = first.trials.query("point == 1 and trial < 20").set_index("trial")
    theirs = second.trials.query("point == 2").set_index("trial")
    rate, error = table.loc["success_rate", 1], table.loc["error_median", 1]
    assert (rate["second_point"], rate["pairs"], rate["method"]) == (2, 20, "paired rate")
    assert rate["first"] == first.points["success_rate"][1]
    assert rate["difference"] == pytest.approx((theirs["success"] - ours["success"]).mean())
    assert rate["difference"] != 0
    ordered = np.sort(theirs["error"] - ours["error"])
    assert error["difference"] == np.median(ordered)
    assert (error["difference_low"], error["difference_high"]) == (ordered[5], ordered[14])


def test_pairs_go_by_trial_number(results, tmp_path):
    first = results("pursuit")
    with edit_file(shutil.copy(first.path, tmp_path / "later.h5")) as file:
        for name in list(file["trials"]):
            column = file["trials"].pop(name)
            file["trials"].create_dataset(name, data=column[12:], dtype=column.dtype)
    table = phaseline.compare(first, phaseline.load(tmp_path / "later.h5"), ["error_median"])
    assert table["pairs"].tolist() == [18, 30]
    assert not table.filter(like="difference").any(axis=None)


def test_other_instances_are_not_paired(results):
    first, second = results("pursuit"), results("seed")
    assert set(phaseline.compare(first, second)["method"]) == {"independent"}
    second.settings[["seed", "operator.name"]] = 1, "rademacher"
    assert set(phaseline.compare(first, second)["method"]) == {"unpaired"}


def test_lost_trials_widen_the_interval(study, troubled):
    with edit_file(troubled) as file:
        file["trials/status"][43:60] = file["trials/status"][42]
    table = phaseline.compare(
        phaseline.load(study("phase")), phaseline.load(troubled), ["midpoint"]
    )
    ends = table[["difference_low", "difference", "difference_high"]].to_numpy().tolist()
    assert ends[:2] == [[0, 0, 0], [-np.inf, 0, np.inf]]


def test_fitted_points_are_not_paired(study):
    result = phaseline.load(study("phase"))
    result.points["range_low"] = [1] + [np.nan] * 7
    methods = phaseline.compare(result, result, ["midpoint"])["method"]
    assert methods.tolist() == ["unpaired"] + ["paired median"] * 7


def pairs(first, second):
    return [(m.first, m.second, m.same_instances) for m in match_points(first, second)]


def test_each_solver_meets_its_nearest(study):
    first, second = phaseline.load(study("race")), phaseline.load(study("race"))
    assert pairs(first, second) == [(point, point, True) for point in range(12)]
    second.settings = second.settings[6:]
    assert pairs(first, second) == [(point, point % 6, True) for point in range(12)]


def test_different_sizes_meet_at_the_same_ratio(study):
    first, second = phaseline.load(study("phase")), phaseline.load(study("phase"))
    first.settings, second.settings = first.settings[:4], second.settings[4:]
    assert pairs(first, second) == [(point, point, False) for point in range(4)]


def test_a_file_goes_by_its_contents(results):
    first, second = results("pursuit"), results("pursuit")
    keys = ["signal.path", "signal.path_checksum"]
    first.settings[keys], second.settings[keys] = ("a.h5", "12"), ("b.h5", "12")
    assert pairs(first, second) == [(0, 0, True), (1, 1, True)]
    second.settings[keys] = "a.h5", "34"
    assert pairs(first, second) == [(0, 0, False), (1, 1, False)]


@pytest.mark.parametrize(("signal", "is_shared"), [("sparse", False), ("ellipses", True)])
def test_a_basis_changes_only_signals_that_are_drawn_in_it(results, signal, is_shared):
    first, second = results("pursuit"), results("pursuit")
    keys = ["signal.name", "problem.wavelet"]
    first.settings[keys], second.settings[keys] = (signal, "haar"), (signal, "db2")
    assert pairs(first, second) == [(0, 0, is_shared), (1, 1, is_shared)]


def test_the_command(results, analyze, tmp_path):
    outputs = [f"--output={tmp_path / name}" for name in ("t.csv", "t.tex")]
    status, out, _ = analyze("compare", results("pursuit").path, results("omp").path, *outputs)
    assert status == 0
    assert "Second: No counterpart, or no estimate, for 1 point." in out
    assert ["solver.name", "basis_pursuit", "omp"] in [line.split() for line in out.splitlines()]
    assert pd.read_csv(tmp_path / "t.csv")["pairs"].tolist() == [20] * 6
    assert (tmp_path / "t.tex").read_text().count("paired rate \\\\") == 2


def test_labels_in_csv_are_no_formulas(study, copy_of, analyze, tmp_path):
    path = copy_of("phase")
    with edit_file(path) as file:
        for point in range(4):
            file["points/settings"][point] += b'solver.label = "=1+1"\n'
    analyze("compare", path, study("phase"), "--output", tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")["first_label"][0].startswith("'=1+1")


@pytest.mark.parametrize(
    ("first", "second", "flags", "words"),
    [
        ("grid", "single", [], "cannot compare the recovery"),
        ("phase", "along_m", [], "no grid point in common"),
        ("grid", "grid", ["--quantity=speed"], "choose from error_median"),
        ("grid", "grid", ["--output=t.pdf"], "end it with one of"),
    ],
)
def test_refusals(study, analyze, first, second, flags, words):
    status, _, err = analyze("compare", study(first), study(second), *flags)
    assert status == 2
    assert words in err
