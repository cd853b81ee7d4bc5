"""The matrix-free search and the solvers that scale, against theory and exact methods."""

import re

import h5py
import numpy as np
import pytest
from support.linear_programs import least_l1_norm

TRANSITION = """
experiment = transition
trials = 6
[problem]
N = 4096
delta = 0.5
[transition]
method = search
resolution = 32
"""

RECOVERY = """
experiment = recovery
[problem]
delta = 0.5
[signal]
amplitude = gaussian
"""


@pytest.mark.parametrize(
    ("words", "rho"),
    [
        (["--operator.name=dct"], 0.38569),
        (["--operator.name=hadamard", "--signal.nonnegative=true"], 0.55823),
        (["--operator.name=fourier", "--signal.complex=true"], 0.45789),
        (["--operator.name=dct", "--signal.complex=true", "--problem.shape=64x64"], 0.45789),
    ],
)
def test_transitions_meet_their_curves(study, words, rho):
    result = study(TRANSITION, *words)
    low, high = result.trials["recovered_k"], result.trials["failed_k"]
    assert (result.trials["status"] == "ok").all()
    assert (high - low <= 32).all()
    # One threshold deviates by about 0.012 in rho.
    assert np.mean(low + high) / 2 / 2048 == pytest.approx(rho, abs=0.018)
    assert result.points["midpoint_theory"][0] / 2048 == pytest.approx(rho, abs=1e-5)


def test_a_probe_without_a_verdict_is_stored_and_is_no_failure(study):
    result = study(TRANSITION, "--operator.name=dct", "--transition.probe_products=4")
    assert (result.trials["status"] == "undecided").all()
    assert (result.trials["undecided_k"] > 0).all()
    assert np.isnan(result.points["midpoint"][0])
    assert result.points["midpoint_high"][0] == np.inf


@pytest.mark.parametrize(
    ("name", "size", "kind"),
    [
        ("gaussian", 4000, "--signal.amplitude=sign"),
        ("gaussian_implicit", 4000, "--signal.amplitude=sign"),
        ("gaussian_implicit", 20000, "--signal.amplitude=uniform"),
        ("gaussian_implicit", 20000, "--signal.nonnegative=true"),
        ("gaussian_implicit", 20000, "--signal.complex=true"),
    ],
)
def test_amp_follows_state_evolution(study, name, size, kind):
    result = study(
        RECOVERY,
        f"--operator.name={name}",
        f"--problem.N={size}",
        kind,
        "--problem.rho=0.25",
        "--trials=8",
        "--solver.name=amp",
        "--solver.max_iterations=10",
        "--recovery.trace=true",
    )
    with h5py.File(result.path) as file:
        errors = file["arrays/error_trace/error"][:].reshape(8, 10)
    predicted = result.theory["state_evolution"]["error"]
    assert predicted[-1] < predicted[0] / 3
    np.testing.assert_allclose(np.sqrt(np.mean(errors**2, axis=0)), predicted, rtol=0.1)
    np.testing.assert_array_equal(errors[:, -1], result.trials["error"])


def test_message_passing_has_the_l1_transition(study):
    cases = (
        "[case.amp]\nsolver.name = amp\noperator.name = gaussian\n"
        "[case.vamp]\nsolver.name = vamp\noperator.name = dct, circulant\n"
    )
    result = study(RECOVERY + cases, "--problem.N=2048", "--problem.rho=0.3,0.47", "--trials=1")
    np.testing.assert_array_equal(result.trials["success"], result.by_trial("rho") < 0.38)


def test_a_spent_product_budget_is_an_iteration_limit(study):
    words = ["--operator.name=gaussian_implicit", "--operator.max_products=9", "--trials=1"]
    result = study(RECOVERY, *words, "--problem.N=1000", "--problem.k=50", "--solver.name=amp")
    assert list(result.trials["status"]) == ["iteration_limit"]
    assert list(result.trials["iterations"]) == [4]
    assert 0 < result.trials["error"][0] < 1


@pytest.mark.parametrize("name", ["dct", "gaussian", "sparse"])
def test_first_order_basis_pursuit_attains_the_optimum(study, replay, name):
    words = ["--problem.N=60", "--problem.k=5,25", "--trials=1", "--solver.method=first_order"]
    result = study(RECOVERY, f"--operator.name={name}", *words)
    assert (result.trials["status"] == "ok").all()
    for row in range(len(result)):
        trial = replay(result, row)
        optimum = least_l1_norm(trial.A, trial.y, nonnegative=False)
        assert np.abs(trial.estimate).sum() == pytest.approx(optimum, rel=1e-7)
        np.testing.assert_allclose(trial.A @ trial.estimate, trial.y, atol=1e-7)


def test_plan_names_the_group_size_that_run_accepts(cli, tmp_path):
    (tmp_path / "plan.ini").write_text(RECOVERY)
    words = [
        tmp_path / "plan.ini",
        "--problem.N=2^18",
        "--problem.k=100",
        "--operator.name=dct",
        "--solver.name=vamp",
        "--trials=2",
        "--memory_per_rank=0.014",
        f"--output={tmp_path / 'plan.h5'}",
    ]
    forecast = cli("plan", *words).stdout
    assert not (tmp_path / "plan.h5").exists()
    assert re.search(r"Trials +2 at 1 point", forecast)
    assert float(re.search(r"Core-hours +(\S+)", forecast)[1]) > 0
    group = int(re.search(r"ranks_per_trial = (\d+) is enough", forecast)[1])
    refused = cli("run", *words, check=False)
    assert refused.returncode == 2
    assert f"ranks_per_trial = {group}" in refused.stderr
    cli("run", *words, f"--ranks_per_trial={group}", ranks=group)
