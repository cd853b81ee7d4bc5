import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from support.results import edit_file

import phaseline
from phaseline import grid
from phaseline.settings import following_keys, parse_settings


def test_trials_match_the_file_with_gaps_as_missing(troubled):
    trials = phaseline.load(troubled).trials
    with h5py.File(troubled) as file:
        assert np.array_equal(trials["critical_k"].fillna(-1), file["trials/critical_k"])
        assert np.array_equal(trials["seconds"], file["trials/seconds"])
    assert list(trials.index[trials["critical_k"].isna()]) == [40, 41, 42]
    assert isinstance(trials["status"].dtype, pd.CategoricalDtype)
    assert list(trials["status"][39:43]) == ["ok", "undecided", "undecided", "crashed"]


def test_blocks_add_up_to_the_table(study):
    result = phaseline.load(study("grid"))
    blocks = list(result.trial_blocks(["status", "error"], rows=100))
    assert [len(block) for block in blocks] == [100, 100, 40]
    pd.testing.assert_frame_equal(pd.concat(blocks), result.trials[["status", "error"]])


def test_settings_line_up_with_points(study):
    result = phaseline.load(study("ensembles"))
    heavy = result.settings["operator.name"] == "student_t"
    assert set(result.points.loc[heavy, "N"]) == {48}
    assert result.settings["operator.dof"].notna().equals(heavy)


def test_settings_keep_their_types_and_escapes():
    row = parse_settings(['a.b = "x \\"y\\" = \\\\"\nc = 3\nd = 1e-09\ne = "7"\n']).iloc[0]
    assert row.to_dict() == {"a.b": 'x "y" = \\', "c": 3, "d": 1e-9, "e": "7"}


def test_keys_that_follow_others_are_not_axes(study):
    text = "[solver.fista]\nstep = 0.1*N^0.5\ntolerance = 1e-9\n[case.a]\nsolver.k = k\n"
    assert following_keys(text, []) == {"solver.step", "solver.k"}
    assert grid.swept_keys(phaseline.load(study("scaling"))) == ["problem.N"]
    keys = grid.component_keys(phaseline.load(study("ensembles")))
    assert keys == ["operator.name", "signal.nonnegative"]


def test_trials_of_a_replaced_file_are_refused(copy_of, study):
    path = copy_of("phase")
    result = phaseline.load(path)
    shutil.copy(study("single"), path)
    with pytest.raises(phaseline.AnalysisError, match="changed since"):
        result.read_trials(["point"])


def test_a_file_that_is_open_in_h5py_loads(study):
    with h5py.File(study("single")):
        assert len(phaseline.load(study("single")).trials) == 60


def edit(change):
    def apply(path):
        with edit_file(path) as file:
            change(file)

    return apply


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("N = 100"), "not HDF5"),
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "truncated"),
        (lambda path: h5py.File(path, "w").close(), "not a Phaseline result"),
        (edit(lambda file: file.attrs.update(format="phaseline checkpoint")), "is a checkpoint"),
        (edit(lambda file: file.attrs.update(format_version=2)), "format version 2"),
        (edit(lambda file: file.pop("points/midpoint")), "lacks midpoint"),
        (edit(lambda file: file.pop("trials")), "damaged"),
        (edit(lambda file: file.create_dataset("messages/row", (10**12,), "i8")), "declares"),
    ],
)
def test_a_bad_file_gives_one_line(copy_of, analyze, spoil, reason):
    path = copy_of("single")
    spoil(path)
    outputs = [path.with_suffix(ending) for ending in (".png", ".html", ".csv")]
    for output in outputs:
        output.write_text("earlier")
    table = f"--output={outputs[2]}"
    commands = [[name] for name in ("summary", "plot", "report", "export")]
    for command, *rest in (*commands, ["export", table], ["compare", path, table]):
        status, out, err = analyze(command, path, *rest)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert reason in err
        assert str(path) in err
    assert [output.read_text() for output in outputs] == ["earlier"] * 3
    with pytest.raises(phaseline.AnalysisError, match=reason):
        phaseline.load(path)


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [("summary", {"matplotlib", "scipy.special"}), ("import", {"pandas", "scipy.sparse"})],
)
def test_a_command_imports_no_slow_library_in_vain(study, tmp_path, command, unneeded):
    (tmp_path / "x.csv").write_text("0.5,2\n")
    words = ["x.csv", "--as=x", "--output=x.h5"] if command == "import" else [study("single")]
    script = "import sys, phaseline.cli; assert phaseline.cli.main() == 0; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, command, *words], cwd=tmp_path)
    assert not unneeded & set(printed.decode().split())


def test_a_replay_is_named_as_one(cli, study, analyze, tmp_path):
    cli("replay", study("single"), "--row=0", f"--output={tmp_path / 'one.h5'}")
    status, _, err = analyze("summary", tmp_path / "one.h5")
    assert status == 2
    assert "is a replay" in err
