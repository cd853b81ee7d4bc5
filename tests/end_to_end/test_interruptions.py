"""A run that is killed or asked to stop loses nothing stored, and resumes to the same result."""

import re
import signal

import pytest
from support.results import Result, assert_kept, checkpoint_folder, checkpoints, stored_timings
from support.studies import ENDLESS, RECOVERY, assert_refused

STOP_SIGNALS = [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT]


def test_kill_at_each_stage(cli, output, assert_resumes):
    def has_begun_to_merge():
        return len(checkpoints(output)) < 3

    stages = [
        (1, checkpoint_folder(output).exists),
        (2, output.exists),
        (3, lambda: len(checkpoints(output)) >= 3),
        (1, has_begun_to_merge),  # a resumed run starts by merging what it finds
        (2, lambda: len(checkpoints(output)) >= 3),
    ]
    stored = {}
    for ranks, has_reached_stage in stages:
        with cli.start_run(ENDLESS, output=output, ranks=ranks) as job:
            job.wait_until(has_reached_stage)
            job.kill()
        earlier, stored = stored, stored_timings(output)
        assert_kept(earlier, stored)

    status = cli("status", output).stdout
    assert f"stopped, {len(stored)} of 1000040 trials" in status
    assert Result(output).attrs["complete"] == 0
    assert_resumes(output, ranks=3)
    assert not checkpoint_folder(output).exists()


def test_kill_after_checkpoints_were_merged(cli, output, assert_resumes):
    counts = []

    def has_merged():
        counts.append(len(checkpoints(output)))
        return counts[-1] < max(counts)

    with cli.start_run(ENDLESS, output=output, ranks=2) as job:
        job.wait_until(has_merged)
        job.kill()
    assert max(counts) <= 500
    assert len(Result(output)) > 0
    assert_resumes(output, ranks=2)


@pytest.mark.parametrize("number", STOP_SIGNALS, ids=lambda number: number.name)
@pytest.mark.parametrize("ranks", [1, 2])
def test_signal_stops_resumably(cli, output, assert_resumes, number, ranks):
    with cli.start_run(ENDLESS, output=output, ranks=ranks) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(number)
        done = job.wait()
    # On TERM and INT, mpirun kills its ranks after a moment, and chooses the status itself.
    if ranks == 1 or number == signal.SIGUSR1:
        assert done.returncode == 75
        assert "resume" in done.stdout
        assert len(Result(output)) > 0
        assert not checkpoint_folder(output).exists()
    assert done.returncode != 0
    assert Result(output).attrs["complete"] == 0
    assert_resumes(output, ranks=3 - ranks)


@pytest.mark.parametrize("ranks", [1, 2])
def test_max_seconds_stops_resumably(cli, output, assert_resumes, ranks):
    limits = ["--max_seconds=0.2", "--checkpoint_seconds=1000"]
    done = cli.run(ENDLESS, *limits, output=output, ranks=ranks, check=False)
    assert done.returncode == 75
    assert f"stopped, {len(Result(output))} of 1000040 trials" in done.stdout
    assert_resumes(output)


def test_second_job_is_refused_while_the_first_runs(cli, output):
    slow = "--case.endless.problem.N=600"
    with cli.start_run(ENDLESS, slow, output=output) as first:
        first.wait_until(lambda: checkpoints(output))
        first.signal(signal.SIGSTOP)  # it keeps its lock, and leaves the processor to the others
        stored = stored_timings(output)
        assert re.search(r"running, \d+ of 1000040 trials", cli("status", output).stdout)
        second = cli.run(ENDLESS, slow, "--overwrite", output=output, ranks=2, check=False)
        assert_refused(second, "another job", output)
        first.signal(signal.SIGUSR1)
        first.signal(signal.SIGCONT)
        assert first.wait().returncode == 75
    assert_kept(stored, stored_timings(output))


def test_max_seconds_ends_the_trials_of_every_rank(cli, output):
    endless = ["--solver.name=firenet", "--solver.inner=1e9", "--trials=2", "--max_seconds=0.3"]
    assert (
        cli.run(RECOVERY, *endless, output=output, ranks=2, check=False, timeout=20).returncode
        == 75
    )
