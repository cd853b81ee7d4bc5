"""A user's own solver gets the right problem, from one child and with no shell."""

import sys

import numpy as np
import pytest
from support.cli import REPOSITORY
from support.external import calls, external, solver_script, starts
from support.priors import DENOISING
from support.studies import RECOVERY, SHARED, assert_refused

EXAMPLES = REPOSITORY / "examples"
FIELDS = """
[case.real]
signal.complex = false
[case.complex]
signal.complex = true
[case.real_under_fourier]
operator.name = fourier
"""
# Two steps of gradient descent, which use A and its adjoint as `iht` does when it keeps all.
DESCENT = """
import numpy as np
import phaseline

@phaseline.solver
def descend(A, y, N, complex_x, parameter):
    x = np.zeros(N, complex if complex_x else float)
    for _ in range(2):
        r = y - A @ x
        g = A.conj().T @ r if isinstance(A, np.ndarray) else A.rmatvec(r)
        x = x + parameter * (g if complex_x else g.real)
    print(type(A).__name__ == "ndarray")
    return phaseline.Answer(x, iterations=2, converged=False)
"""


def test_matrices_and_products_are_those_of_the_instance(study, replay, ini):
    words = [*external(ini(DESCENT, "descent.py")), "--solver.parameter=0.25", "--trials=1"]
    result = study(ini(RECOVERY + FIELDS), *words, "--solver.operator=matrix, products")
    assert set(result.trials["status"]) == {"iteration_limit"}
    assert set(result.trials["iterations"]) == {2}
    as_matrix = result.points["solver.operator"] == "matrix"
    assert list(result.messages.values()) == list(map(str, as_matrix))
    assert set(result.trials["operator_calls"][~as_matrix]) == {4}
    errors = result.trials["error"]
    np.testing.assert_allclose(errors[as_matrix], errors[~as_matrix])
    for row in np.flatnonzero(as_matrix):
        trial = replay(result, row, "--run-command")
        x = np.zeros_like(trial.x)
        for _ in range(2):
            g = trial.A.conj().T @ (trial.y - trial.A @ x)
            x += 0.25 * (g if np.iscomplexobj(x) else g.real)
        np.testing.assert_allclose(trial.estimate, x, atol=1e-12)


def test_numpy_example_recovers_in_every_field(study):
    words = [*external(EXAMPLES / "own_solver.py"), "--problem.k=2", "--solver.operator=matrix"]
    assert study(RECOVERY + FIELDS, *words).points["success_rate"].min() >= 0.8


@pytest.mark.parametrize(
    ("example", "twin", "setting", "cases"),
    [
        ("spgl1_solver.py", "bpdn", "--solver.epsilon=0.1", FIELDS),
        ("sklearn_solver.py", "lasso", "--solver.lambda=0.05", ""),
    ],
    ids=["spgl1", "sklearn"],
)
def test_wrapped_package_agrees_with_the_built_in_solver(study, example, twin, setting, cases):
    words = [external(EXAMPLES / example)[1], f"--solver.name=external, {twin}", setting]
    result = study(RECOVERY + cases, *words, "--trials=3", "--problem.k=4")
    assert set(result.trials["status"]) == {"ok"}
    theirs = result.by_trial("solver.name") == "external"
    errors = result.trials["error"]
    np.testing.assert_allclose(errors[theirs], errors[~theirs], atol=1e-4)


def test_bm3d_example_gives_what_the_package_does(study):
    bm3d = pytest.importorskip("bm3d")
    words = [*external(EXAMPLES / "bm3d_solver.py"), "--solver.parameter=0.1", "--trials=1"]
    words += ["--signal.name=ellipses", "--problem.shape=24x32", "--problem.m=768"]
    images = study(DENOISING, *words, "--recovery.images=1").images
    x, y, estimate = (images[0, name] for name in ("x", "back_projection", "estimate"))
    np.testing.assert_allclose(estimate, bm3d.bm3d(y.reshape(24, 32), 0.1).ravel(), atol=0.01)
    assert np.linalg.norm(estimate - x) < 0.7 * np.linalg.norm(y - x)


def test_one_child_serves_the_run_and_no_shell_reads_its_command(study, ini, tmp_path):
    ini(solver_script(), "solver.py")
    text = ["a;", "touch", "one", "$(touch", "two)", "`id`", "$HOME", "*", ">three", "1,2"]
    words = [*external("solver.py", *text, "'two words'"), "--problem.k=1, 2, 3"]
    result = study(RECOVERY, *words, cwd=tmp_path)
    assert starts(tmp_path)[1:] == [*text, "two words"]
    assert calls(tmp_path) == len(result) == 30
    assert not any((tmp_path / name).exists() for name in ["one", "two", "three"])


def test_a_stored_command_runs_only_when_asked_and_unchanged(cli, study, replay, ini, tmp_path):
    script = ini(solver_script(), "solver.py")
    words = [ini(f"{RECOVERY}[solver]\nname = external\ncommand = {sys.executable} solver.py\n")]
    result = study(*words)
    replaying = ["replay", result.path, "--row", 3, "--output", tmp_path / "replay.h5"]
    shown = cli(*replaying, check=False)
    assert_refused(shown, tmp_path)
    assert "solver.py" in shown.stderr
    assert "--run-command" in shown.stderr
    assert len(starts(tmp_path)) == 1
    assert replay(result, 3, "--run-command").error == result.trials["error"][3]

    script.write_text(solver_script("x *= 2"))
    resumed = cli.run(*words, "--trials=11", output=result.path, check=False)
    assert_refused(resumed, "solver.command")
    assert_refused(cli(*replaying, "--run-command", check=False), "changed")
    assert len(starts(tmp_path)) == 2


def test_a_command_that_cannot_run_is_refused(cli, ini, output):
    missing = ["--solver.name=external", "--solver.command=./absent"]
    assert_refused(cli.run(ini(RECOVERY), *missing, output=output, check=False), "absent")
    words = [*external(ini(solver_script(), "solver.py")), SHARED]
    assert_refused(cli.run(RECOVERY, *words, output=output, ranks=2, check=False), "one rank")
