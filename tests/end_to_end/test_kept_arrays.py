"""Kept images and traces stream through files, and arrive unchanged."""

import signal

import h5py
import numpy as np
import pytest
from support.results import Result, checkpoints, edit_file
from support.storage import measure_peak_bytes
from support.studies import RECOVERY

MIB = 1 << 20

# Each trial keeps three images of 0.25 MiB.
IMAGES = """\
experiment = recovery
[problem]
shape = 256x256
delta = 0.5
k = 1
[operator]
name = hadamard
[solver]
name = omp
[recovery]
images = 1000
"""


def measure_peak(cli, *arguments):
    with cli.start(*arguments) as job:
        return measure_peak_bytes(job)


@pytest.fixture(scope="module")
def memory_limit(cli, tmp_path_factory):
    """64 MiB more than a run of one trial takes."""
    with cli.start_run(IMAGES, "--trials=1", output=tmp_path_factory.mktemp("one") / "1.h5") as job:
        return measure_peak_bytes(job) + 64 * MIB


def test_memory_does_not_grow_with_the_images(cli, ini, output, memory_limit):
    run = ["run", ini(IMAGES), f"--output={output}"]
    assert measure_peak(cli, *run, "--trials=180", "--shard", "1/1") < memory_limit
    assert measure_peak(cli, "merge", output) < memory_limit
    assert output.stat().st_size > 128 * MIB
    assert measure_peak(cli, *run, "--trials=181") < memory_limit
    assert measure_peak(cli, "status", output) < memory_limit


def test_memory_does_not_grow_with_the_traces(cli, ini, output, memory_limit):
    run = ["run", ini(RECOVERY), "--recovery.trace=true", f"--output={output}"]
    cli(*run)
    iteration_count = 500_000  # for each of the 10 trials, which would take minutes to compute
    errors = np.arange(10.0 * iteration_count)
    with edit_file(output) as file:
        del file["arrays/error_trace"]
        file["arrays/error_trace/row"] = np.repeat(np.arange(10), iteration_count)
        file["arrays/error_trace/error"] = errors
    assert measure_peak(cli, *run, "--trials=11") < memory_limit
    traces = Result(output).traces
    assert np.array_equal(traces["error"][: len(errors)], errors)
    assert np.array_equal(traces["iteration"][: len(errors)], errors % iteration_count + 1)


def assert_same_arrays(actual, expected):
    assert actual.images.keys() == expected.images.keys()
    for key, pixels in expected.images.items():
        np.testing.assert_array_equal(actual.images[key], pixels)
    assert list(actual.traces) == ["row", "iteration", "error"]
    for name, values in expected.traces.items():
        np.testing.assert_array_equal(actual.traces[name], values, strict=True)


def test_arrays_are_the_same_after_any_history(cli, study, replay, output):
    arguments = (RECOVERY, "--solver.name=omp,fista", "--problem.k=4,8", "--trials=150")
    arguments += ("--recovery.trace=true", "--recovery.images=100")
    expected = study(*arguments)
    for row in (0, 3 * 150 + 99):
        trial = replay(expected, row)
        np.testing.assert_array_equal(expected.images[row, "x"], np.float32(trial.x))
        errors = expected.traces["error"][expected.traces["row"] == row]
        assert len(errors) == trial.iterations
        assert errors[-1] == pytest.approx(trial.error, abs=1e-9)

    # The sources are a merge of shards, checkpoints of a killed job, and memory.
    for shard in ("1/2", "2/2"):
        cli.run(*arguments, "--trials=9", "--shard", shard, output=output)
    cli("merge", output)
    with cli.start_run(*arguments, "--checkpoint_seconds=0.01", output=output) as job:
        job.wait_until(lambda: len(checkpoints(output)) >= 2)
    assert_same_arrays(study(*arguments, output=output, ranks=2), expected)


def test_arrays_that_are_damaged_during_a_run_are_not_copied(cli, output):
    arguments = (RECOVERY, "--recovery.images=1000", "--trials=1e6", "--checkpoint_seconds=0.01")
    with cli.start_run(*arguments, output=output) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(signal.SIGSTOP)
        damaged = checkpoints(output)[0]
        with h5py.File(damaged, "r+", locking=False) as file:
            file["arrays/pixels"][:] = 0
        job.signal(signal.SIGUSR1)
        job.signal(signal.SIGCONT)
        done = job.wait()
    assert done.returncode == 1
    assert f"{damaged}: its checksum does not match" in done.stderr
    assert all(pixels.any() for pixels in Result(output).images.values())
