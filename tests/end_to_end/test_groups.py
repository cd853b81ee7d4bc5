"""Trials that several ranks share."""

import signal

import numpy as np
import pytest
from support.results import Result, read_replay

STUDY = """
experiment = transition
trials = 2
[problem]
N = 30
m = 14
[operator]
name = gaussian, dct, circulant, sparse
[signal]
complex = false, true
"""

LONG_TRIAL = """
experiment = transition
trials = 3
ranks_per_trial = 2
[problem]
N = 2^18
delta = 0.5
[operator]
name = dct
[transition]
resolution = 1
"""


@pytest.mark.parametrize(("ranks", "group"), [(2, 2), (3, 3), (4, 2)])
def test_groups_find_the_thresholds_of_single_ranks(study, ranks, group):
    shared = study(STUDY, f"--ranks_per_trial={group}", ranks=ranks)
    assert (shared.trials["status"] == "ok").all()
    np.testing.assert_array_equal(shared.trials["critical_k"], study(STUDY).trials["critical_k"])


def test_three_ranks_write_the_replay_of_one(cli, study, replay, tmp_path):
    result = study(STUDY, "--operator.name=fourier", "--signal.complex=true")
    cli("replay", result.path, "--row", 1, "--output", tmp_path / "shared.h5", ranks=3)
    shared, alone = read_replay(tmp_path / "shared.h5"), replay(result, 1)
    for name in ("A", "x", "y", "rows", "signs", "support_order", "critical_k"):
        np.testing.assert_allclose(getattr(shared, name), getattr(alone, name), atol=1e-13)

    support = shared.support_order[: shared.recovered_k]
    correlations = shared.A.conj().T @ shared.recovery_certificate
    np.testing.assert_allclose(correlations[support], shared.signs[support], atol=1e-9)
    assert np.abs(np.delete(correlations, support)).max() < 1
    support, h = shared.support_order[: shared.failed_k], shared.failure_certificate
    np.testing.assert_allclose(shared.A @ h, 0, atol=1e-9)
    assert np.vdot(shared.signs[support], h[support]).real + np.abs(np.delete(h, support)).sum() < 0


def test_a_group_size_must_divide_the_ranks(cli, output):
    done = cli.run(STUDY, "--ranks_per_trial=2", output=output, ranks=3, check=False)
    assert done.returncode == 2
    assert done.stderr.count("does not divide") == 1


def test_a_stop_abandons_a_long_shared_trial(cli, study, output):
    # Resolving k* exactly at this size would take hours, far past the timeout.
    small = "--problem.N=32,2^18"
    study(LONG_TRIAL, "--problem.N=32", output=output, ranks=2)
    with cli.start_run(LONG_TRIAL, small, output=output, ranks=2) as job:
        job.wait_until(lambda: "0/3 trials" in job.stderr)
        job.signal(signal.SIGUSR1)
        assert job.wait(timeout=20).returncode == 75
    assert len(Result(output)) == 3

    resumed = study(LONG_TRIAL, "--problem.N=32,64", "--ranks_per_trial=1", output=output)
    assert resumed.attrs["complete"] == 1
    assert len(resumed) == 6


def test_an_error_on_one_rank_ends_the_job_and_is_stored(cli, output, tmp_path):
    # The second rank alone cannot allocate its half of a 2 GiB matrix.
    launcher = tmp_path / "starved.sh"
    launcher.write_text(
        '#!/bin/sh\n[ "$OMPI_COMM_WORLD_RANK" = 1 ] && ulimit -d 800000\n'
        f'exec "{cli.binary}" "$@"\n'
    )
    launcher.chmod(0o755)
    starved = type(cli)(launcher, tmp_path)
    words = ["--operator.name=gaussian", "--problem.N=2^18", "--problem.m=1024", "--trials=1"]
    done = starved.run(LONG_TRIAL, *words, output=output, ranks=2, check=False)
    assert done.returncode == 1
    assert "rank 1: out of memory" in done.stderr
    assert list(Result(output).trials["status"]) == ["crashed"]
