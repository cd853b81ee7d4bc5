"""Basis pursuit as a solver: against HiGHS, against the certified walk, and at its limits."""

import numpy as np
import pytest
from support.linear_programs import least_l1_norm
from support.studies import DENSE_ENSEMBLES, RECOVERY, TRANSITION


@pytest.fixture
def verify(replay):
    """Replays a row, and checks that its estimate is feasible, optimal and fairly scored."""

    def check(result, row):
        trial = replay(result, row)
        nonnegative = trial.settings["solver.nonnegative"] == "true"
        optimum = least_l1_norm(trial.A, trial.y, nonnegative)
        error = np.linalg.norm(trial.estimate - trial.x) / np.linalg.norm(trial.x)
        assert trial.status == "ok"
        assert np.linalg.norm(trial.A @ trial.estimate - trial.y) <= 1e-9 * np.linalg.norm(trial.y)
        assert np.abs(trial.estimate).sum() == pytest.approx(optimum, rel=1e-7)
        assert not nonnegative or trial.estimate.min() >= 0
        assert result.trials["error"][row] == pytest.approx(error)
        assert result.trials["success"][row] == (error <= 1e-4)
        assert len(trial.trace) == result.trials["iterations"][row]

    return check


@pytest.mark.parametrize("operator", DENSE_ENSEMBLES)
@pytest.mark.parametrize(("nonnegative", "k"), [("false", 8), ("true", 11)])
def test_objective_matches_highs_on_both_sides(study, verify, operator, nonnegative, k):
    signal = [f"--signal.nonnegative={nonnegative}", "--signal.amplitude=gaussian"]
    result = study(
        RECOVERY, f"--operator.name={operator}", f"--problem.k={k}", "--trials=200", *signal
    )
    assert set(result.trials["status"]) == {"ok"}
    for success in (0, 1):
        rows = np.flatnonzero(result.trials["success"] == success)
        verify(result, rows[result.trials["iterations"][rows].argmax()])


@pytest.mark.parametrize(
    "overrides",
    [
        "--problem.N=200 --problem.m=100 --problem.k=39",
        "--problem.k=40",
        "--problem.m=1",
        "--problem.m=60",
        "--problem.m=40 --operator.name=identity",
        "--problem.m=4 --problem.k=2 --operator.name=rademacher",
        "--operator.name=student_t --operator.dof=1",
        "--operator.correlation=0.99",
        "--signal.amplitude=decaying --signal.decay=3",
    ],
)
def test_objective_matches_highs_on_harder_instances(study, verify, overrides):
    result = study(RECOVERY, "--trials=50", *overrides.split())
    assert set(result.trials["status"]) == {"ok"}
    verify(result, result.trials["iterations"].argmax())


@pytest.mark.parametrize("nonnegative", ["false", "true"])
def test_solver_succeeds_exactly_up_to_the_certified_threshold(study, nonnegative):
    common = ["--trials=200", f"--signal.nonnegative={nonnegative}"]
    thresholds = study(TRANSITION, *common).trials["critical_k"]
    result = study(RECOVERY, *common, "--problem.k=linspace(0, 21, 22)")
    expected = thresholds >= result.points["k"][:, None]
    np.testing.assert_array_equal(result.by_point("success"), expected)


def test_scale_does_not_change_the_outcome(study):
    scales = "--signal.scale=1e-100, 1e-8, 1, 1e8, 1e100"
    result = study(RECOVERY, "--trials=100", "--signal.amplitude=gaussian", scales)
    assert set(result.trials["status"]) == {"ok"}
    success, error = result.by_point("success"), result.by_point("error")
    assert 0 < success.mean() < 1
    assert (success == success[2]).all()
    assert np.abs(error - error[2]).max() < 1e-9


def test_unreachable_tolerance_ends_as_stalled(study):
    result = study(RECOVERY, "--trials=50", "--solver.tolerance=1e-20, 1e-9")
    assert [set(row) for row in result.by_point("status")] == [{"stalled"}, {"ok"}]
    assert list(result.points["stalled"]) == [50, 0]
    np.testing.assert_array_equal(*result.by_point("success"))


def test_iteration_limit_is_counted_and_shown(cli, study, output):
    needed = study(RECOVERY, "--trials=50").trials["iterations"]
    limit = int(np.median(needed))
    result = study(RECOVERY, "--trials=50", f"--solver.max_iterations={limit}", output=output)
    cut = np.count_nonzero(needed > limit)
    assert cut > 0
    assert list(result.trials["status"]) == list(np.where(needed > limit, "iteration_limit", "ok"))
    assert np.array_equal(result.trials["iterations"], np.minimum(needed, limit))
    assert result.points["iteration_limit"][0] == cut
    assert result.points["success_rate"][0] == pytest.approx(result.trials["success"].mean())
    assert f"iteration_limit: {cut} trials" in cli("status", output).stdout


def test_success_follows_the_stated_threshold(study):
    rule = "--recovery.threshold=0.3"
    result = study(RECOVERY, "--trials=100", "--signal.amplitude=gaussian", rule)
    error = result.trials["error"]
    assert np.any((error > 1e-4) & (error < 0.3))
    assert np.array_equal(result.trials["success"], error <= 0.3)
    assert "0.3" in result.points["success_rule"][0]
