"""What cluster file systems do differently: node-local locks, stale handles, and odd paths."""

import os
import signal

import numpy as np
import pytest
from support.results import checkpoint_folder, checkpoints, read_replay
from support.storage import mock_file_system
from support.studies import ENDLESS, RECOVERY, assert_refused


@pytest.fixture
def nodes(cli, tmp_path):
    """Two hosts whose kernel locks do not exclude each other."""
    return [mock_file_system(cli, tmp_path, MOCK_HOST=host) for host in ("node1", "node2")]


def test_a_job_on_another_node_is_refused(nodes, output):
    with nodes[0].start_run(ENDLESS, output=output) as job:
        job.wait_until(lambda: checkpoints(output))
        assert "running" in nodes[1]("status", output).stdout
        assert_refused(nodes[1].run(ENDLESS, output=output, check=False), "another job")


def test_a_suspended_job_that_lost_its_lock_writes_nothing(nodes, output):
    with nodes[0].start_run(ENDLESS, output=output) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(signal.SIGSTOP)
        os.waitid(os.P_PID, job.process.pid, os.WSTOPPED)
        os.utime(checkpoint_folder(output) / "lock", (0, 0))  # The last heartbeat is long ago.
        assert "stopped" in nodes[1]("status", output).stdout
        nodes[1].run(RECOVERY, "--overwrite", output=output)
        expected = output.read_bytes()
        job.signal(signal.SIGCONT)
        assert_refused(job.wait(), "taken it over", status=1)
    assert output.read_bytes() == expected
    assert not checkpoints(output)


def test_a_stale_handle_is_not_taken_for_damage(cli, output):
    cli.run(RECOVERY, output=output)
    mocked = mock_file_system(cli, output.parent, MOCK_STALE_READS=3)
    assert "complete, 10 of 10" in mocked("status", output).stdout


@pytest.mark.parametrize("component", ["ompio", "^ompio"], ids=["ompio", "romio"])
def test_parallel_files_accept_long_paths_with_colons(cli, study, replay, tmp_path, component):
    result = study(RECOVERY, "--solver.name=fista", "--trials=1")
    path = tmp_path / "12:30:00" / ("d" * 200) / f"a:{'f' * 240}.h5"
    mocked = mock_file_system(cli, tmp_path, OMPI_MCA_io=component)
    mocked("replay", result.path, "--row=0", f"--output={path}", ranks=2)
    np.testing.assert_array_equal(read_replay(path).x, replay(result, 0).x)
    assert list(path.parent.iterdir()) == [path]
