"""Files that release 0.1.0 stored, in format 1, open whole, and its studies extend and replay."""

import shutil

import h5py
import numpy as np
import pytest
from support.cli import REPOSITORY
from support.networks import Model
from support.results import Result, assert_close_trials, read_solution, stored_timings
from support.studies import assert_refused

import phaseline

FORMAT_1 = REPOSITORY / "tests" / "released" / "format_1"
EXTENSIBLE = ["certified", "fitted", "recovery", "stability", "geometry", "generalization"]
RESULTS = [*EXTENSIBLE, "greedy", "default_limit"]
NEW_CODE = "--allow-new-code"


@pytest.fixture
def released(tmp_path):
    """A writable copy of the directory."""
    return shutil.copytree(FORMAT_1, tmp_path / "released")


def get_measured_columns(result):
    """The columns of /trials that depend on the instance alone, and not on cost or rounding."""
    costs = ("seconds", "iterations", "operator_calls", "psnr", "point", "status")
    return [name for name in result.trials if not name.endswith(costs)]


def assert_trials_retained(stored, extended):
    """Each stored row is in `extended`, bit for bit."""
    for point in range(len(stored.points["settings"])):
        stored_rows = np.flatnonzero(stored.trials["point"] == point)
        rows = np.flatnonzero(extended.trials["point"] == point)
        rows = rows[np.isin(extended.trials["trial"][rows], stored.trials["trial"][stored_rows])]
        for name, values in stored.trials.items():
            np.testing.assert_array_equal(extended.trials[name][rows], values[stored_rows], name)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_whole(cli, name):
    path = FORMAT_1 / f"{name}.h5"
    stored, loaded = Result(path), phaseline.load(path)
    for table, columns in [(loaded.trials, stored.trials), (loaded.points, stored.points)]:
        for column in columns.keys() - {"settings"}:
            expected = columns[column]
            if expected.dtype.kind == "i":  # where -1 stands for a missing value
                expected = np.where(expected == -1, np.nan, expected)
            np.testing.assert_array_equal(table[column].to_numpy(), expected, column)
    assert f"complete, {len(stored)} of {len(stored)} trials" in cli("status", path).stdout
    assert phaseline.plot(loaded).axes


@pytest.mark.parametrize("name", EXTENSIBLE)
def test_a_result_extends(study, released, name):
    stored = Result(released / f"{name}.h5")
    trial_count = f"--trials={2 * stored.points['trials'].max()}"
    extended = study(released / f"{name}.ini", trial_count, NEW_CODE, output=stored.path)
    assert len(extended.points["settings"]) == len(stored.points["settings"])
    assert len(extended) > len(stored)
    assert extended.attrs["complete"] == 1
    assert stored.attrs["code_version"] in extended.attrs["all_code_versions"].split()
    assert_trials_retained(stored, extended)
    if name != "fitted":  # whose positions depend on the stored ones
        fresh = study(released / f"{name}.ini", trial_count)
        assert_close_trials(extended, fresh, *get_measured_columns(stored), rtol=1e-3, atol=1e-6)


def test_an_extended_result_retains_its_images_and_traces(study, released):
    stored = Result(released / "recovery.h5")
    extended = study(released / "recovery.ini", "--trials=4", NEW_CODE, output=stored.path)
    assert len(stored.images) == len(extended.images) == 12
    for row in range(len(stored)):
        new_row = row + row // 3
        np.testing.assert_array_equal(
            extended.traces["error"][extended.traces["row"] == new_row],
            stored.traces["error"][stored.traces["row"] == row],
        )
        for name in [name for index, name in stored.images if index == row]:
            np.testing.assert_array_equal(extended.images[new_row, name], stored.images[row, name])


@pytest.mark.parametrize("name", [*EXTENSIBLE, "default_limit"])
def test_a_trial_replays_to_its_stored_values(replay, name):
    stored = Result(FORMAT_1 / f"{name}.h5")
    row = np.flatnonzero(stored.trials["status"] != "stalled")[-1]
    replayed = replay(stored, row)
    assert replayed.status == stored.trials["status"][row]
    for column in get_measured_columns(stored):
        expected = pytest.approx(stored.trials[column][row], rel=1e-3, abs=1e-6, nan_ok=True)
        assert getattr(replayed, column) == expected, column


def test_a_killed_run_resumes_from_its_checkpoints(cli, study, released):
    output = released / "stopped.h5"
    stored_seconds = list(stored_timings(output).values())
    assert f"stopped, {len(stored_seconds)} of 2000 trials" in cli("status", output).stdout
    resumed = study(released / "stopped.ini", "--trials=300", NEW_CODE, output=output)
    assert 100 < len(stored_seconds) < len(resumed)
    assert np.isin(stored_seconds, resumed.trials["seconds"]).all()
    fresh = study(released / "stopped.ini", "--trials=300")
    np.testing.assert_array_equal(resumed.trials["critical_k"], fresh.trials["critical_k"])


def test_a_saved_trial_state_resumes(cli, study, released):
    output = released / "state.h5"
    assert "saved part way: 1 trial" in cli("status", output).stdout
    # The first dataset holds the seconds so far, which a restarted trial would not include.
    (state_path,) = (released / "state.h5.checkpoints" / "trials").iterdir()
    with h5py.File(state_path, "r+") as state:
        state["0"][0] = 1000
    resumed = study(released / "state.ini", NEW_CODE, output=output)
    assert resumed.trials["seconds"][0] > 1000
    assert_close_trials(resumed, study(released / "state.ini"), "error", "iterations", rtol=1e-6)


def test_shards_merge(cli, released):
    cli("merge", released / "shards.h5", NEW_CODE)
    merged, whole = Result(released / "shards.h5"), Result(released / "certified.h5")
    np.testing.assert_array_equal(merged.trials["critical_k"], whole.trials["critical_k"])


def test_a_released_shard_merges_with_a_new_one(cli, released):
    output = released / "shards.h5"
    (released / "shards.shard-2-of-2.h5").unlink()
    cli.run(released / "certified.ini", "--shard", "2/2", output=output)
    cli("merge", output, NEW_CODE)
    whole = Result(released / "certified.h5")
    np.testing.assert_array_equal(Result(output).trials["critical_k"], whole.trials["critical_k"])


def test_a_model_opens_and_solves(cli, study, replay, released):
    stored, loaded = Model(released / "model.h5"), phaseline.load(released / "model.h5")
    assert (loaded.kind, loaded.status, loaded.step) == ("regressor", "complete", 200)
    np.testing.assert_array_equal(
        loaded.history["training_loss"], stored.arrays["history/training_loss"]
    )
    assert "complete" in cli("train", released / "model.ini", f"--output={stored.path}").stdout

    problem = (released / "model.ini").read_text().partition("[network]")[0]
    result = study(
        f"experiment = recovery\ntrials = 1\n{problem}",
        "--operator.fixed=true",
        "--solver.name=network",
        f"--solver.model={stored.path}",
    )
    trial = replay(result, 0)
    np.testing.assert_allclose(trial.estimate, stored(trial.y), atol=1e-5)


def test_a_solution_opens_whole():
    stored, loaded = (
        read_solution(FORMAT_1 / "solution.h5"),
        phaseline.load(FORMAT_1 / "solution.h5"),
    )
    for column, values in stored.solves.items():
        np.testing.assert_array_equal(loaded.solves[column].to_numpy(), values)
    np.testing.assert_allclose(
        [loaded.estimate(0), loaded.estimate(1)], np.eye(12)[[2, 7]], atol=1e-12
    )


def test_an_array_file_solves_and_accepts_another_array(cli, released):
    phaseline.save_arrays(released / "arrays.h5", weights=np.ones(12))
    cli("solve", released / "solution.ini", f"--output={released / 'new.h5'}")
    estimate = read_solution(released / "new.h5").estimate
    np.testing.assert_allclose(estimate, np.eye(12)[[2, 7]], atol=1e-12)


def test_a_study_whose_solver_has_changed_is_not_extended(cli, released):
    output = released / "greedy.h5"
    done = cli.run(released / "greedy.ini", "--trials=9", NEW_CODE, output=output, check=False)
    assert_refused(done, "earlier release", "--overwrite")
    assert output.read_bytes() == (FORMAT_1 / "greedy.h5").read_bytes()


def test_a_study_that_a_default_limit_bent_extends_only_with_that_budget(cli, study, released):
    stored = Result(released / "default_limit.h5")
    arguments = [released / "default_limit.ini", "--trials=25", NEW_CODE]
    budget = "--solver.vamp.max_iterations=1000"
    assert_refused(cli.run(*arguments, output=stored.path, check=False), budget)
    extended = study(*arguments, budget, output=stored.path)
    assert_trials_retained(stored, extended)
    assert_close_trials(extended, study(*arguments, budget), "success")


def test_a_solution_is_replaced_by_the_same_input(cli, released):
    with h5py.File(released / "solution.h5") as file:
        stored = file["estimate"][:]
    cli("solve", released / "solution.ini", f"--output={released / 'solution.h5'}")
    np.testing.assert_allclose(read_solution(released / "solution.h5").estimate, stored, atol=1e-12)


def test_new_code_recomputes_the_summary_of_a_complete_result(study, released):
    stored = Result(released / "certified.h5")
    study(released / "certified.ini", output=stored.path)
    assert stored.path.read_bytes() == (FORMAT_1 / "certified.h5").read_bytes()
    refreshed = study(released / "certified.ini", NEW_CODE, output=stored.path)
    assert refreshed.attrs["code_version"] != stored.attrs["code_version"]
    assert len(refreshed) == len(stored)
    assert_trials_retained(stored, refreshed)
