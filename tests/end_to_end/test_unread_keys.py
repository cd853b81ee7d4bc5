"""A study never varies a key that has no effect, and a certified one never ignores a solver key."""

import numpy as np
import pytest
from support.arrays import sparse_rows
from support.studies import RECOVERY, TRANSITION, assert_refused

FILE_SIGNAL = (
    "experiment = transition\n[problem]\nm = 20\n[signal]\nname = file\npath = arrays.h5\n"
)
NOISY = ["--problem.k=3", "--noise.name=gaussian", "--noise.sigma=0.01"]


@pytest.fixture
def file_study(ini, arrays):
    arrays(x=sparse_rows(np.random.default_rng(0), 30, 40, 4))
    return ini(FILE_SIGNAL)


@pytest.mark.parametrize("along", ["k", "rho"])
def test_a_transition_along_the_sparsity_of_file_signals_is_refused(cli, file_study, output, along):
    done = cli.run(file_study, f"--transition.along={along}", output=output, check=False)
    assert_refused(done, f"nothing reads {along}", "signal.name = file")
    assert not output.exists()


def test_a_solver_that_is_told_k_reads_it(study, file_study):
    result = study(file_study, "--solver.name=omp", "--transition.high=6")
    assert not result.trials["success"][result.trials["position"] < 4].any()
    assert result.trials["success"][result.trials["position"] >= 4].any()


@pytest.mark.parametrize(
    ("key", "cause", "overrides"),
    [
        ("signal.decay", "signal.amplitude = sign", []),
        ("operator.power", "operator.pattern = uniform", ["--operator.name=dct"]),
        ("problem.levels", "problem.wavelet = none", []),
        ("solver.epsilon", "solver.program = lasso", ["--solver.name=admm"]),
        ("solver.lambda", "solver.program = bpdn", ["--solver.name=admm", "--solver.program=bpdn"]),
        ("solver.radius", "solver.program = lasso", ["--solver.name=fista"]),
    ],
)
def test_an_unread_key_is_refused_as_an_open_key_and_as_an_axis(cli, output, key, cause, overrides):
    arguments = [*NOISY, *overrides]
    searched = cli.run(
        TRANSITION, *arguments, f"--transition.along={key}", output=output, check=False
    )
    assert_refused(searched, "nothing reads", key.removeprefix("problem."), cause)
    swept = cli.run(RECOVERY, *arguments, f"--{key}=1, 2", output=output, check=False)
    assert_refused(swept, key, "nothing reads", cause)


def test_an_axis_that_one_component_reads_is_accepted(study):
    result = study(RECOVERY, "--signal.amplitude=sign, decaying", "--signal.decay=1, 2")
    assert len(result.points["settings"]) == 4


def test_an_unread_key_that_another_key_follows_is_accepted(study):
    result = study(RECOVERY, "--signal.decay=1, 2", "--signal.scale=signal.decay")
    assert sorted(result.setting("signal.scale")) == ["1.0", "2.0"]


def test_a_transition_honors_each_iteration_budget(study, theory):
    result = study(TRANSITION, "--trials=200", "--solver.max_iterations=1, 50000")
    (exact,) = theory("l1_midpoint", "--N=40", "--m=20")
    order = result.points["solver.max_iterations"].argsort()
    assert "certified" not in result.points["crossing"]
    assert not result.points["midpoint"][order[0]] > exact["midpoint"] / 2
    assert result.points["midpoint"][order[1]] == pytest.approx(exact["midpoint"], abs=1)


@pytest.mark.parametrize(
    "setting",
    [
        "solver.tolerance=0.3",
        "solver.method=first_order",
        "solver.max_iterations=3",
        "transition.threshold=0.5",
    ],
)
def test_a_key_that_certificates_cannot_honor_runs_the_solver(cli, study, output, setting):
    assert "success" in study(TRANSITION, f"--{setting}").trials
    forced = cli.run(
        TRANSITION, f"--{setting}", "--transition.method=walk", output=output, check=False
    )
    assert_refused(forced, setting.partition("=")[0], "transition.method = fit")


def test_a_label_and_a_tight_threshold_leave_a_transition_certified(study):
    result = study(TRANSITION, "--solver.label=exact", "--transition.threshold=1e-6")
    assert result.points["crossing"][0] == "certified"
