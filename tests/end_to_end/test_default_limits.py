"""Only a budget that the user set makes a solve that is still improving count as a failure."""

import numpy as np
import pytest
from support.default_limits import LimitCheck, list_iterative_solvers

VAMP_AT_TRANSITION = """\
experiment = recovery
trials = 30
[problem]
N = 1024
m = 512
k = 197
[signal]
amplitude = gaussian
[operator]
name = hadamard
signs = true
[solver]
name = vamp
"""
# The error falls by a constant factor of about 1 - step an iteration.
SLOW_DESCENT = """\
experiment = recovery
trials = 3
[problem]
N = 8
m = 8
k = 2
[operator]
name = identity
[solver]
name = iht
"""
SLOW_LATENT_DESCENT = """\
experiment = recovery
trials = 1
[problem]
N = 16
m = 16
k = 2
[signal]
name = generator
width = 8
[solver]
name = latent_descent
"""
# The default limit is 200 products.
IMPLICIT = """\
experiment = recovery
trials = 1
[problem]
N = 2^17
m = 2^10
[operator]
name = gaussian_implicit
[solver]
name = amp
"""


def test_no_solver_loses_recoveries_to_its_default_limits(cli, output):
    trial_count = 10
    for solver in list_iterative_solvers(cli):
        N = 8 if solver == "sparse_phaselift" else 64
        comparison = LimitCheck(cli, output, solver, N).compare_limits(trial_count)
        assert comparison.iteration_limit_count == 0, solver
        # The support of CoSaMP wanders past its transition, and can reach x at any time by chance.
        assert comparison.false_failure_count <= (3 if solver == "cosamp" else 1), solver


@pytest.mark.parametrize("budget", [[], ["--solver.max_iterations=20000"]])
def test_vamp_passes_the_plateaus_near_its_transition(study, budget):
    limits = ["--solver.max_iterations=20000", "--solver.max_stalled_iterations=100, 5000"]
    short_window, long_window = study(VAMP_AT_TRANSITION, *limits).by_point("success")
    trials = study(VAMP_AT_TRANSITION, *budget).trials
    assert long_window.sum() >= short_window.sum() + 3
    assert trials["success"].sum() >= long_window.sum() - 1
    assert set(trials["status"]) == {"ok", "stalled"}


def test_slow_convergence_runs_past_the_nominal_count_unless_a_budget_ends_it(study):
    keys = ["--solver.step=1e-3", "--solver.tolerance=1e-10"]
    trials = study(SLOW_DESCENT, *keys).trials
    assert set(trials["status"]) == {"ok"}
    np.testing.assert_allclose(trials["iterations"], np.log(1e-7) / np.log(1 - 1e-3), atol=2)
    limited = study(SLOW_DESCENT, *keys, "--solver.max_iterations=3000")
    assert set(limited.trials["status"]) == {"iteration_limit"}
    np.testing.assert_allclose(limited.trials["error"], (1 - 1e-3) ** 3000)
    assert limited.points["success_rate"][0] == 0


def test_a_trial_that_still_improves_at_the_default_limit_is_undecided(study):
    keys = ["--trials=1", "--solver.step=2e-5", "--recovery.threshold=1e-4, 0.01"]
    result = study(SLOW_DESCENT, *keys)
    np.testing.assert_allclose(result.trials["error"], (1 - 2e-5) ** 300_000)
    assert list(result.trials["status"]) == ["undecided", "iteration_limit"]
    assert "solver.max_iterations" in result.messages[0]
    np.testing.assert_array_equal(result.points["success_rate"], [np.nan, 1])
    assert result.points["success_rate_high"][0] == 1


def test_undecided_trials_widen_the_interval_of_a_mean(study):
    # Noise puts some errors within the threshold, and those trials are decided.
    keys = ["--noise.name=gaussian", "--noise.sigma=0.01", "--recovery.threshold=0.01"]
    result = study(SLOW_DESCENT, *keys, "--trials=6", "--solver.step=2e-5")
    assert 0 < result.points["undecided"][0] < 5
    assert np.isfinite(result.points["risk_mean"][0])
    assert result.points["risk_mean_high"][0] == np.inf


def test_adam_goes_on_while_its_objective_falls(study):
    keys = ["--problem.N=64", "--problem.m=12", "--problem.k=6", "--signal.width=30", "--trials=8"]
    keys.append("--solver.name=latent_adam")
    short, long = study(SLOW_LATENT_DESCENT, *keys, "--solver.steps=1000, 20000").by_point(
        "success"
    )
    assert long.sum() >= short.sum() + 2
    assert study(SLOW_LATENT_DESCENT, *keys).trials["success"].sum() >= long.sum()


def test_a_constant_residual_stalls_after_one_window(study):
    keys = ["--solver.name=latent_descent", "--noise.name=gaussian", "--noise.sigma=0.1"]
    trials = study(SLOW_LATENT_DESCENT, *keys).trials
    assert trials["status"][0] == "stalled"
    assert trials["iterations"][0] < 500


def test_the_default_product_limit_is_not_a_budget(study):
    result = study(IMPLICIT, "--problem.k=120")
    assert (result.trials["status"][0], result.trials["success"][0]) == ("undecided", 0)
    assert "operator.max_products" in result.messages[0]


def test_an_ascent_goes_on_while_it_improves(study):
    text = SLOW_DESCENT.replace("recovery\ntrials = 3", "stability\ntrials = 1")
    keys = ["--solver.name=fista", "--stability.method=momentum", "--stability.momentum=0"]
    keys.append("--stability.penalty=0")
    # The answer is nearly y, so each step multiplies |r| by about 1 + rate.
    result = study(text, *keys, "--solver.lambda=1e-9", "--stability.rate=1e-3, 0.02")
    assert list(result.trials["status"]) == ["undecided", "ok"]
    assert "stability.steps" in result.messages[0]
    assert result.trials["solves"][1] == pytest.approx(np.log(100) / np.log(1.02), abs=3)


def test_lbfgs_reads_only_petsc_options_with_its_prefix(study, tmp_path):
    def count_evaluations(options):
        (tmp_path / ".petscrc").write_text(options)
        keys = ["--solver.name=latent_adam", "--solver.method=lbfgs", "--solver.restarts=1"]
        return study(SLOW_LATENT_DESCENT, *keys, cwd=tmp_path).trials["iterations"][0]

    expected = count_evaluations("")
    assert count_evaluations("-tao_max_it 1\n-tao_ls_type unit\n") == expected
    assert count_evaluations("-lbfgs_tao_max_it 1\n") != expected
