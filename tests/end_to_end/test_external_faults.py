"""A fault in a user's solver costs one trial, keeps its message, and leaves no process behind."""

import signal

import numpy as np
import pytest
from support.cli import is_alive
from support.external import calls, external, solver_script, starts
from support.results import Result, assert_same_numbers
from support.studies import RECOVERY, TRANSITION

# By the call that meets it: the fault, and a part of its message.
FAULTS = {
    2: ("print('last words', flush=True); os._exit(7)", "status 7\nlast words"),
    4: ("os.kill(os.getpid(), signal.SIGKILL)", "signal 9"),
    6: ("time.sleep(600)", "solver.timeout"),
    8: ("x[0] = np.nan", "NaN"),
    10: ("x = x[1:]", "(39,)"),
    12: ("raise ValueError('no such luck')", "ValueError: no such luck"),
    14: ("x = None", "None"),
    16: ("x = x + 1j", "imaginary"),
}
NOISY_CALL = 17


def test_each_fault_costs_one_trial_which_is_retried(cli, study, ini, tmp_path, output):
    lines = [f"if call == {call}: {fault}" for call, (fault, _) in FAULTS.items()]
    lines.append(f"if call == {NOISY_CALL}: os.write(1, b'\\xff\\0' * 10**5); print('chatter')")
    script = ini(solver_script("\n    ".join(lines)), "solver.py")
    words = [RECOVERY, *external(script), "--trials=18", "--problem.k=2"]
    done = cli.run(*words, "--solver.timeout=1", output=output, check=False)
    assert done.returncode == 1
    broken = Result(output)
    crashed = np.flatnonzero(broken.trials["status"] == "crashed")
    assert len(crashed) == len(FAULTS)
    for _, phrase in FAULTS.values():
        assert sum(phrase in broken.messages[row] for row in crashed) == 1, phrase
    (noisy,) = set(broken.messages) - set(crashed)
    assert broken.messages[noisy].endswith("chatter")
    assert broken.attrs["complete"] == 0
    assert not any(is_alive(int(pid)) for pid in starts(tmp_path))

    mended = study(*words, output=output)
    assert calls(tmp_path) == 18 + len(FAULTS)
    assert list(mended.messages) == [noisy]
    assert_same_numbers(mended, study(*words))


def test_a_crash_inside_a_search_is_retried_in_its_place(cli, study, ini, tmp_path, output):
    script = ini(solver_script("if call in (2, 20): raise ValueError('no such luck')"), "solver.py")
    words = [TRANSITION, *external(script), "--trials=100"]
    assert cli.run(*words, output=output, check=False).returncode == 1
    broken = Result(output)
    assert broken.points["crashed"][0] == 2
    assert all("no such luck" in text for text in broken.messages.values())
    mended = study(*words, output=output)
    assert set(mended.trials["status"]) == {"ok"}
    assert calls(tmp_path) == len(mended) + 2
    positions = broken.trials["position"]
    np.testing.assert_array_equal(mended.trials["position"][: len(positions)], positions)


def test_a_script_that_cannot_start_is_tried_once(cli, ini, tmp_path, output):
    script = ini(solver_script() + "import absent_module\n", "solver.py")
    done = cli.run(RECOVERY, *external(script), output=output, check=False)
    assert done.returncode == 1
    assert "absent_module" in done.stdout + done.stderr
    assert len(starts(tmp_path)) == 1


def test_a_budget_of_time_ends_a_slow_solver_without_a_crash(study, ini):
    script = ini(solver_script("if call == 2: time.sleep(600)"), "solver.py")
    result = study(RECOVERY, *external(script), "--trials=3", "--solver.max_seconds=0.5")
    assert list(result.trials["status"]) == ["ok", "time_limit", "ok"]


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGTERM), (2, signal.SIGUSR1)])
def test_a_stop_ends_a_busy_child(cli, ini, tmp_path, output, ranks, number):
    script = ini(solver_script("time.sleep(600)"), "solver.py")
    with cli.start_run(RECOVERY, *external(script), output=output, ranks=ranks) as job:
        job.wait_until(lambda: calls(tmp_path) == ranks)
        job.signal(number)
        assert job.wait().returncode == 75
    assert not any(is_alive(int(pid)) for pid in starts(tmp_path))
    assert len(Result(output)) == 0
