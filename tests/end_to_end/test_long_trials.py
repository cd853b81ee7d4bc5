"""A trial that outlasts its job goes on from the state that it saved."""

import signal

import h5py
import numpy as np
import pytest
from support.results import Result, assert_same_numbers, checkpoint_folder, edit_file
from support.storage import zero_block

LONG = """\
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
max_iterations = 250

[recovery]
trace = true
"""


def states(output):
    return list((checkpoint_folder(output) / "trials").glob("*.h5"))


def interrupt(cli, output, end, *overrides, ranks=1):
    """Returns the errors of the iterations that the state holds."""
    with cli.start_run(LONG, *overrides, output=output, ranks=ranks) as job:
        job.wait_until(lambda: states(output))
        end(job)
    with h5py.File(states(output)[0]) as state:
        assert state.attrs["format_version"] == 1
        return state["3"][:]


def stop(job):
    job.signal(signal.SIGUSR1)
    assert job.wait().returncode == 75


@pytest.fixture(scope="module")
def unbroken(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "unbroken.h5"
    cli.run(LONG, "--checkpoint_seconds=1000", output=path)
    return Result(path)


@pytest.mark.parametrize("end", [stop, lambda job: job.kill()], ids=["stopped", "killed"])
def test_goes_on_to_the_same_bits(cli, study, output, unbroken, end):
    assert 0 < len(interrupt(cli, output, end)) < 250
    assert "saved part way: 1 trial" in cli("status", output).stdout
    assert cli("status", output, "--progress").stdout.startswith("0+")
    # A mark in the stored errors shows that those iterations are not run again.
    with edit_file(states(output)[0]) as state:
        state["3"][0] = 7
    resumed = study(LONG, output=output)
    assert_same_numbers(resumed, unbroken)
    np.testing.assert_array_equal(resumed.traces["error"], [7, *unbroken.traces["error"][1:]])
    assert not checkpoint_folder(output).exists()


def test_another_group_goes_on(cli, study, output, unbroken):
    saved = interrupt(cli, output, stop, "--ranks_per_trial=2", ranks=2)
    resumed = study(LONG, "--ranks_per_trial=3", output=output, ranks=3)
    np.testing.assert_array_equal(resumed.traces["error"][: len(saved)], saved)
    np.testing.assert_allclose(resumed.trials["error"], unbroken.trials["error"], rtol=1e-6)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_damaged_state_costs_only_its_trial(cli, output, unbroken, ranks):
    group = f"--ranks_per_trial={ranks}"
    interrupt(cli, output, stop, group, ranks=ranks)
    state = states(output)[0]
    with h5py.File(state) as file:
        assert zero_block(state, file["3"].id.get_offset(), 8)
    assert f"{state} is damaged" in cli.run(LONG, group, output=output, ranks=ranks).stderr
    np.testing.assert_allclose(Result(output).traces["error"], unbroken.traces["error"], rtol=1e-6)
