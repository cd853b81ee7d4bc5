"""A periodic save that fails gives a warning, and costs no work."""

import resource
import signal

import pytest
from support.networks import Model
from support.results import Result, assert_same_numbers, checkpoints, stored_timings
from support.storage import mock_file_system
from support.studies import ENDLESS, TRAINING

WARNING = "phaseline warning: cannot write"

# Its state takes several MiB, and its result less than 100 KiB.
LARGE_STATE = """\
experiment = recovery
trials = 1
checkpoint_seconds = 0.01
[problem]
N = 2^18
delta = 0.5
rho = 0.5
[operator]
name = dct
[solver]
name = chambolle_pock
program = basis_pursuit
max_iterations = 150
"""


def limit_file_size():
    # Open MPI's shared memory files need 4 MiB.
    resource.setrlimit(resource.RLIMIT_FSIZE, (5 << 20, 5 << 20))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_trial_finishes_although_its_state_does_not_fit(cli, study, output, ranks):
    arguments = (LARGE_STATE, f"--ranks_per_trial={ranks}")
    done = cli.run(*arguments, output=output, ranks=ranks, preexec_fn=limit_file_size)
    assert done.stderr.count(WARNING) == 1
    assert list(output.parent.iterdir()) == [output]
    assert_same_numbers(Result(output), study(*arguments, "--checkpoint_seconds=1000", ranks=ranks))


def test_a_failed_parallel_save_frees_its_space_for_the_result(cli, small_disk):
    (small_disk / "filler").write_bytes(bytes(125 << 20))
    output = small_disk / "result.h5"
    done = cli.run(LARGE_STATE, "--ranks_per_trial=2", output=output, ranks=2)
    assert WARNING in done.stderr
    assert list(Result(output).trials["iterations"]) == [150]


def test_trials_of_failed_checkpoints_are_stored_later(cli, output, assert_resumes):
    flag = output.with_name("flag")
    mocked = mock_file_system(cli, output.parent, MOCK_RENAME_FLAG=flag, MOCK_RENAME_TARGET=".h5")
    with mocked.start_run(ENDLESS, output=output) as job:
        job.wait_until(lambda: checkpoints(output))
        flag.touch()
        job.wait_until(lambda: WARNING in job.stderr)
        checkpoint_count = len(checkpoints(output))
        flag.unlink()
        job.wait_until(lambda: len(checkpoints(output)) > checkpoint_count)
    by_point = {}
    for settings, trial in stored_timings(output):
        by_point.setdefault(settings, []).append(trial)
    assert all(sorted(trials) == list(range(len(trials))) for trials in by_point.values())
    assert_resumes(output)


def test_training_continues_after_a_failed_save(cli, ini, output):
    flag = output.with_name("flag")
    flag.touch()
    mocked = mock_file_system(cli, output.parent, MOCK_RENAME_FLAG=flag, MOCK_RENAME_TARGET=".h5")
    arguments = ["--train.steps=1e8", "--checkpoint_seconds=0.01", f"--output={output}"]
    with mocked.start("train", ini(TRAINING), *arguments) as job:
        job.wait_until(lambda: WARNING in job.stderr)
        flag.unlink()
        job.wait_until(output.exists)
        job.signal(signal.SIGUSR1)
        assert job.wait().returncode == 75
    assert Model(output).attrs["step"] > 0
