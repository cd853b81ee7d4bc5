"""Running again on an existing result: what extends it, and what is refused."""

import h5py
import numpy as np
import pytest
from support.results import Result, assert_kept, assert_same_numbers, checkpoint_folder, edit_file
from support.studies import RECOVERY, TRANSITION, assert_refused


def test_finished_study_is_left_alone(cli, output):
    cli.run(TRANSITION, output=output)
    before = output.read_bytes()
    assert "complete, 10 of 10 trials" in cli.run(TRANSITION, output=output).stdout
    assert "complete, 10 of 10 trials" in cli("status", output).stdout
    assert output.read_bytes() == before
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize(
    "extension",
    [
        "--trials=25",
        "--problem.N=50, 40, 30",
        "--problem.delta=0.25, 0.5",
        "--problem.k=8, 2",
        "--operator.name=uniform, gaussian",
        "--solver.tolerance=1e-8, 1e-6",
    ],
)
def test_extension_recomputes_nothing_and_equals_a_fresh_run(study, output, extension):
    first = study(RECOVERY, output=output)
    extended = study(RECOVERY, extension, output=output)
    assert len(extended) > len(first)
    assert set(first.trials["seconds"]) <= set(extended.trials["seconds"])
    assert_same_numbers(extended, study(RECOVERY, extension))


def test_values_and_trials_left_out_keep_their_rows(study, output):
    first = study(TRANSITION, "--problem.N=30, 40", output=output)
    assert_same_numbers(study(TRANSITION, "--problem.N=40", "--trials=3", output=output), first)
    later = study(TRANSITION, "--problem.N=50, 40", output=output)
    assert_kept(first.timings(), later.timings())
    assert_same_numbers(later, study(TRANSITION, "--problem.N=30, 40, 50"))


def test_value_left_out_before_any_trial_leaves_no_point(cli, study, output):
    mistyped = ["--problem.N=40, 5000", "--max_seconds=1e-6"]
    assert cli.run(TRANSITION, *mistyped, output=output, check=False).returncode == 75
    assert len(Result(output)) == 0
    corrected = study(TRANSITION, "--problem.N=40, 50", output=output)
    assert_same_numbers(corrected, study(TRANSITION, "--problem.N=40, 50"))


def test_reordered_axes_recompute_nothing(study, output):
    axes = ["--problem.delta=linspace(0.1, 0.4, 4)", "--operator.name=haar, uniform"]
    first = study(TRANSITION, *axes, output=output)
    axes = ["--problem.delta=0.4, 0.3, 0.2, 0.1", "--operator.name=uniform, haar"]
    assert study(TRANSITION, *axes, output=output).timings() == first.timings()


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("--seed=2", "seed"),
        ("--problem.N=41", "problem.N"),
        ("--operator.name=haar", "operator.name"),
        ("--signal.amplitude=uniform", "signal.amplitude"),
        ("--solver.tolerance=1e-6", "solver.tolerance"),
        ("--experiment=transition --problem.k=", "experiment"),
    ],
)
def test_changed_key_is_refused_unless_overwriting(cli, study, output, change, key):
    cli.run(RECOVERY, output=output)
    before = output.read_bytes()
    done = cli.run(RECOVERY, *change.split(), output=output, check=False)
    assert_refused(done, f" {key} = ", "--overwrite")
    assert output.read_bytes() == before
    replaced = study(RECOVERY, *change.split(), "--overwrite", output=output)
    assert_same_numbers(replaced, study(RECOVERY, *change.split()))


def test_bad_input_overwrites_nothing(cli, output):
    cli.run(RECOVERY, output=output)
    before = output.read_bytes()
    assert_refused(cli.run(RECOVERY, "--overwrite", "--problem.k=41", output=output, check=False))
    assert output.read_bytes() == before


def test_other_code_continues_only_when_told(cli, study, output):
    first = study(TRANSITION, output=output)
    with edit_file(output) as file:
        file.attrs["code_version"] = file.attrs["all_code_versions"] = "0.0.1+older"
    done = cli.run(TRANSITION, "--trials=20", output=output, check=False)
    assert_refused(done, "0.0.1+older", "--allow-new-code")

    later = study(TRANSITION, "--trials=20", "--allow-new-code", output=output)
    assert len(later) == 20
    assert_kept(first.timings(), later.timings())
    versions = later.attrs["all_code_versions"].split()
    assert set(versions) == {"0.0.1+older", first.attrs["code_version"]}


def mark_as(status, output, rows):
    with edit_file(output) as file:
        column = file["trials/status"]
        column[rows] = h5py.check_enum_dtype(column.dtype)[status]


def test_crashed_trial_is_retried(cli, study, output):
    first = study(TRANSITION, output=output)
    mark_as("crashed", output, [4])
    with edit_file(output) as file:
        file["trials/critical_k"][4] = -1
        file["messages/row"] = [4]
        file["messages/text"] = np.array(["out of memory"], dtype=h5py.string_dtype())
    status = cli("status", output).stdout
    assert "crashed: 1" in status
    assert "out of memory" in status

    retried = study(TRANSITION, output=output)
    assert_same_numbers(retried, first)
    assert list(np.flatnonzero(retried.trials["seconds"] != first.trials["seconds"])) == [4]
    assert "out of memory" not in cli("status", output).stdout


def test_undecided_trials_widen_the_interval_and_are_not_failures(study, output):
    study(RECOVERY, "--problem.k=1", output=output)
    mark_as("undecided", output, [2, 5])
    with edit_file(output) as file:
        file["trials/success"][[2, 5]] = 0
    doubted = study(RECOVERY, "--problem.k=1", "--trials=20", output=output).points
    certain = study(RECOVERY, "--problem.k=1", "--trials=18").points
    assert (doubted["undecided"][0], doubted["success_rate"][0]) == (2, 1)
    assert doubted["success_rate_low"][0] < certain["success_rate_low"][0]


def test_stored_input_reruns_to_the_same_result(study):
    text = """
        experiment = recovery
        seed = 7
        trials = 3
        [problem]
        N = 20, 2^5
        m = 9
        k = 0.5*m^0.5
        [case.heavy]
        operator.name = student_t
        operator.dof = 1, 3
        trials = 5
        [case.positive]
        signal.nonnegative = true
        """
    first = study(text, "--problem.delta=linspace(0.3, 0.6, 2)", "--signal.amplitude=uniform")
    assert "tolerance" in first.attrs["input"]
    assert_same_numbers(study(first.attrs["input"]), first)


def test_result_that_is_open_in_h5py_can_be_extended(cli, output):
    cli.run(TRANSITION, output=output)
    with h5py.File(output) as file:
        cli.run(TRANSITION, "--trials=20", output=output)
        assert len(file["trials/critical_k"][:]) == 10
    assert len(Result(output)) == 20
    assert not checkpoint_folder(output).exists()
