"""Outputs that cannot be written or read give one clear error, and nothing stored is lost."""

import contextlib
import os
import resource
import signal

import h5py
import numpy as np
import pytest
from support.results import assert_kept, checkpoint_folder, checkpoints, edit_file, stored_timings
from support.studies import ENDLESS, TRANSITION, assert_refused


def fill(disk):
    filler = disk / "filler"
    with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass
    return filler


def limit_file_size(pid=0):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("ranks", [1, 2])
def test_output_below_a_file(cli, tmp_path, ranks):
    (tmp_path / "file").touch()
    output = tmp_path / "file" / "result.h5"
    assert_refused(cli.run(ENDLESS, output=output, ranks=ranks, check=False), output)


def test_output_is_a_folder(cli, tmp_path):
    assert_refused(cli.run(ENDLESS, output=tmp_path, check=False), tmp_path, "not a file")


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_output_in_a_read_only_folder(cli, output):
    output.parent.chmod(0o555)
    assert_refused(cli.run(ENDLESS, output=output, check=False), output, "Permission denied")


def test_file_size_limit_at_the_start(cli, output):
    cli.run(TRANSITION, output=output)
    before = output.read_bytes()
    done = cli.run(
        TRANSITION, "--trials=20", output=output, preexec_fn=limit_file_size, check=False
    )
    assert_refused(done, output, "File too large", status=1)
    assert output.read_bytes() == before
    assert list(output.parent.iterdir()) == [output]


def test_file_size_limit_in_mid_run(cli, output, assert_resumes):
    with cli.start_run(ENDLESS, output=output) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(signal.SIGSTOP)
        stored = stored_timings(output)
        limit_file_size(job.process.pid)
        job.signal(signal.SIGCONT)
        assert_refused(job.wait(), output, "File too large", status=1)
    assert_kept(stored, stored_timings(output))
    assert_resumes(output)


def test_full_disk_at_the_start(cli, small_disk):
    output = small_disk / "result.h5"
    cli.run(TRANSITION, output=output)
    before = output.read_bytes()
    fill(small_disk)
    done = cli.run(TRANSITION, "--trials=20", output=output, ranks=2, check=False)
    assert_refused(done, output, "space", status=1)
    assert output.read_bytes() == before


def test_study_too_large_for_the_disk_does_not_start(cli, small_disk):
    output = small_disk / "result.h5"
    done = cli.run(TRANSITION, "--trials=5e6", output=output, check=False)
    assert_refused(done, output, "space", status=1)
    assert list(small_disk.iterdir()) == []


def test_full_disk_in_mid_run(cli, small_disk, assert_resumes):
    output = small_disk / "result.h5"
    with cli.start_run(ENDLESS, output=output, ranks=2) as job:
        job.wait_until(lambda: checkpoints(output))
        filler = fill(small_disk)
        assert_refused(job.wait(), output, "No space left", status=1)
    assert stored_timings(output)
    filler.unlink()
    assert_resumes(output)


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def replace_with_text(path):
    path.write_text("a week of notes\n")


def replace_with_foreign_hdf5(path):
    with h5py.File(path, "w") as file:
        file["measurements"] = [1, 2, 3]


def remove_a_column(path):
    with edit_file(path) as file:
        del file["trials/critical_k"]


def raise_the_format_version(path):
    with edit_file(path) as file:
        file.attrs["format_version"] = 99


@pytest.mark.parametrize(
    "damage",
    [
        truncate,
        replace_with_text,
        replace_with_foreign_hdf5,
        remove_a_column,
        raise_the_format_version,
    ],
)
def test_unreadable_result_is_reported_and_left_untouched(cli, output, damage):
    cli.run(TRANSITION, output=output)
    damage(output)
    before = output.read_bytes()
    replay = ["replay", output, "--row", 0, "--output", output.with_name("replay.h5")]
    assert_refused(cli.run(TRANSITION, output=output, check=False), output, "--overwrite")
    assert_refused(cli("status", output, check=False), output)
    assert_refused(cli(*replay, check=False), output)
    assert output.read_bytes() == before
    assert list(output.parent.iterdir()) == [output]


def test_damaged_checkpoint_is_named_and_its_trials_run_again(cli, output, assert_resumes):
    with cli.start_run(ENDLESS, output=output) as job:
        job.wait_until(lambda: len(checkpoints(output)) >= 2)
    damaged = checkpoints(output)[0]
    truncate(damaged)
    done = cli.run(ENDLESS, "--case.endless.trials=1", output=output)
    assert f"{damaged} is damaged, so its trials will run again" in done.stderr
    assert_resumes(output)
    assert not checkpoint_folder(output).exists()


def test_replay_never_replaces_a_result(cli, output):
    cli.run(TRANSITION, output=output)
    before = output.read_bytes()
    assert_refused(cli("replay", output, "--row", 0, "--output", output, check=False), output)
    assert output.read_bytes() == before


@pytest.mark.parametrize("rows", [1, 2])
def test_solution_that_does_not_fit_ends_all_ranks(cli, ini, arrays, small_disk, rows):
    arrays(y=np.ones((rows, 1 << 18)))
    os.truncate(fill(small_disk), 127 << 20)
    text = "[operator]\nname = identity\n[data]\npath = arrays.h5\n[solver]\nname = unchanged"
    done = cli("solve", ini(text), f"--output={small_disk}/x.h5", ranks=2, check=False, timeout=30)
    assert done.returncode == 1
    assert "cannot write" in done.stderr
    assert not list(small_disk.glob("*.h5")) + list(small_disk.glob("*.tmp"))


def test_absurd_trial_number_is_refused_before_it_is_allocated(cli, output):
    cli.run(TRANSITION, output=output)
    with edit_file(output) as file:
        file["trials/trial"][3] = 9 * 10**9
    assert_refused(cli("status", output, check=False, timeout=10), output, "damaged")
