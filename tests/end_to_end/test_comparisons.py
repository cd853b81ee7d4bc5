"""What makes a comparison of solvers fair: the same instances, and the same budgets."""

import numpy as np
from support.results import assert_kept, assert_same_numbers
from support.studies import RECOVERY, listed

NAMES = ["admm", "bpdn", "niht", "omp", "oracle"]
NOISY = [RECOVERY, "--noise.name=gaussian", "--noise.sigma=0.01", "--problem.k=3, 8"]


def test_solvers_see_the_same_instances_together_as_alone(study, output):
    together = study(*NOISY, f"--solver.name={listed(NAMES)}", ranks=2)
    for name in NAMES:
        alone = study(*NOISY, f"--solver.name={name}")
        rows = together.by_trial("solver.name") == name
        for column in ["error", "iterations", "operator_calls"]:
            np.testing.assert_array_equal(together.trials[column][rows], alone.trials[column])

    first = study(*NOISY, "--solver.name=omp, niht", output=output)
    extended = study(*NOISY, f"--solver.name={listed(reversed(NAMES))}", output=output)
    assert_kept(first.timings(), extended.timings())
    assert_same_numbers(extended, together)


def test_a_fixed_operator_is_the_first_trials(study, replay):
    first = replay(study(RECOVERY), 0)
    fixed = replay(study(RECOVERY, "--operator.fixed=true"), 7)
    borrowed = replay(study(RECOVERY, "--operator.fixed=true", "--operator.seed=1", "--seed=2"), 7)
    np.testing.assert_array_equal(fixed.A, first.A)
    np.testing.assert_array_equal(borrowed.A, first.A)
    assert len({trial.x.tobytes() for trial in (first, fixed, borrowed)}) == 3


def test_a_budget_of_calls_ends_the_iteration_that_reaches_it(study):
    words = [*NOISY, "--solver.name=ista, fista, chambolle_pock, niht", "--problem.k=8"]
    free, cut = study(*words), study(*words, "--solver.max_calls=120")
    limited = cut.trials["status"] == "iteration_limit"
    assert limited[free.trials["operator_calls"] > 140].all()
    assert limited.any()
    assert set(cut.trials["operator_calls"][limited]) <= set(range(120, 140))
    np.testing.assert_array_equal(cut.trials["error"][~limited], free.trials["error"][~limited])


def test_a_budget_of_time_has_its_own_status(cli, study):
    result = study(*NOISY, "--solver.name=fista, omp", "--solver.max_seconds=1e-9")
    assert set(result.trials["status"]) == {"time_limit"}
    assert set(result.trials["iterations"]) == {1}
    assert set(result.points["time_limit"]) == {10}
    assert "time_limit: 40 trials" in cli("status", result.path).stdout
