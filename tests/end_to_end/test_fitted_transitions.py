"""Transitions that are fitted to a solver's successes, along any key."""

import signal

import numpy as np
import pytest
from scipy import optimize, special, stats
from support.reference_values import MIDPOINT_100_50
from support.results import assert_kept, assert_same_numbers, checkpoints, stored_timings
from support.studies import TRANSITION, assert_refused

OMP = TRANSITION.replace("trials = 10", "trials = 400") + "[solver]\nname = omp\n"
# With A = I, the LASSO's error is a closed form of lambda and the noise.
IDENTITY = [OMP, "--operator.name=identity", "--problem.m=40", "--solver.name=lasso"]


def point(result):
    return {name: values[0] for name, values in result.points.items()}


def assert_near(result, expected):
    """Within the interval, doubled to make chance failures rare."""
    fit = point(result)
    half_width = (fit["midpoint_high"] - fit["midpoint_low"]) / 2
    assert fit["midpoint_low"] < fit["midpoint"] < fit["midpoint_high"]
    assert abs(fit["midpoint"] - expected) < 2 * half_width < 0.25 * expected


def test_basis_pursuit_meets_its_exact_law(study):
    words = ["--solver.name=basis_pursuit", "--problem.N=100", "--problem.m=50", "--trials=1000"]
    result = study(OMP, *words, "--transition.method=fit")
    assert_near(result, MIDPOINT_100_50)
    fit = point(result)
    assert (fit["crossing"], fit["trend"], fit["theory"]) == ("fitted", "falls", "exact")
    assert fit["midpoint_theory"] == pytest.approx(MIDPOINT_100_50, abs=1e-4)
    assert fit["midpoint_high"] - fit["midpoint_low"] <= 2 * 0.02 * fit["midpoint"]
    assert fit["width"] == pytest.approx(fit["width_theory"], rel=0.5)

    # Each trial is the instance that the certified walk decides.
    thresholds = study(OMP, *words, f"--trials={len(result)}").trials["critical_k"]
    np.testing.assert_array_equal(result.trials["success"], result.trials["position"] <= thresholds)


def test_along_m_meets_the_exact_law(study, theory):
    law = [row["success"] for row in theory("l1_exact", "--N=100", "--k=19", "--m=48, 49, 50")]
    crossing = np.interp(0.5, law, [48, 49, 50])
    words = ["--solver.name=basis_pursuit", "--problem.N=100", "--problem.m=", "--problem.k=19"]
    result = study(OMP, *words, "--transition.along=m")
    assert_near(result, crossing)
    assert point(result)["trend"] == "rises"
    assert point(result)["midpoint_theory"] == pytest.approx(crossing)


def test_along_rho_is_along_k_in_other_units(study):
    words = [OMP, "--problem.N=200", "--problem.m=100"]
    along_k = point(study(*words, "--trials=3000", "--transition.precision=0.01"))
    assert_near(study(*words, "--transition.along=rho"), along_k["midpoint"] / 100)


def test_along_the_noise_with_lambda_following(study, replay):
    random = np.random.default_rng(1)
    e = random.standard_normal((20000, 40))
    # For small sigma, each entry's error is sigma times this.
    misses = np.hstack([e[:, :4] - 2, np.maximum(np.abs(e[:, 4:]) - 2, 0)])
    crossing = 0.1 * np.sqrt(4) / np.median(np.linalg.norm(misses, axis=1))
    words = ["--problem.k=4", "--noise.name=gaussian", "--solver.lambda=2*noise.sigma"]
    result = study(
        *IDENTITY, *words, "--transition.along=noise.sigma", "--transition.threshold=0.1"
    )
    assert_near(result, crossing)

    trial = replay(result, len(result) - 1)
    assert trial.position == result.trials["position"][-1]
    assert trial.error == result.trials["error"][-1]
    shrunk = np.sign(trial.y) * np.maximum(np.abs(trial.y) - 2 * trial.position, 0)
    np.testing.assert_allclose(trial.estimate, shrunk, atol=1e-7)


def test_the_fit_maximises_the_likelihood(study):
    result = study(OMP)
    k, sign = result.trials["position"], 2.0 * result.trials["success"] - 1

    def loss(curve):
        return -special.log_expit(sign * (curve[0] - k) / curve[1]).sum()

    midpoint, scale = optimize.minimize(loss, [k.mean(), 1], method="Nelder-Mead").x
    assert point(result)["midpoint"] == pytest.approx(midpoint, rel=0.01)
    assert point(result)["width"] == pytest.approx(stats.logistic(scale=scale).std(), rel=0.1)


def test_perfect_separation_is_bracketed(study):
    # The error is lambda itself.
    words = ["--problem.k=4", "--transition.along=solver.lambda", "--transition.threshold=0.037"]
    fit = point(study(*IDENTITY, *words, "--solver.tolerance=1e-15"))
    assert fit["crossing"] == "separated"
    assert 0.035 < fit["midpoint_low"] <= 0.037 <= fit["midpoint_high"] < 0.039


def test_no_crossing_is_reported_and_ends_early(study):
    cases = "[case.always]\noperator.name = identity\nproblem.m = 40\n"
    cases += "[case.never]\nnoise.name = gaussian\nnoise.sigma = 1\n"
    result = study(OMP + cases)
    assert list(result.points["crossing"]) == ["none", "none"]
    assert np.isnan(result.points["midpoint"]).all()
    assert result.points["trials"].max() < 400
    assert result.attrs["complete"] == 1


def test_any_ranks_and_extensions_give_the_same_result(study, output):
    words = [OMP, "--problem.m=15, 30", "--transition.precision=0.03", "--trials=1500"]
    expected = study(*words, "--solver.name=omp, niht")
    assert_same_numbers(study(*words, "--solver.name=omp, niht", ranks=3), expected)

    earlier = []
    for changes, ranks in [
        (["--trials=21"], 1),
        (["--transition.precision=0.2"], 2),
        ([], 1),
        (["--solver.name=omp, niht"], 2),
    ]:
        result = study(*words, *changes, output=output, ranks=ranks)
        seconds = result.trials["seconds"].tolist()
        assert len(seconds) > len(earlier)
        assert set(earlier) <= set(seconds)
        earlier = seconds
    assert_same_numbers(result, expected)
    assert study(*words, "--solver.name=niht, omp", output=output).timings() == result.timings()


def test_a_stopped_search_resumes_to_the_same_result(cli, study, output):
    words = [OMP, "--transition.precision=0", "--checkpoint_seconds=0.01"]
    with cli.start_run(*words, "--trials=1e6", output=output, ranks=2) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(signal.SIGUSR1)
        assert job.wait().returncode == 75
    assert "stopped" in cli("status", output).stdout
    stored = stored_timings(output)
    cap = f"--trials={max(trial for _, trial in stored) + 100}"
    resumed = study(*words, cap, output=output)
    assert_kept(stored, resumed.timings())
    assert_same_numbers(resumed, study(*words, cap))


def test_plan_and_status_treat_trials_as_a_cap(cli, study, ini, output):
    words = ["--transition.precision=0.2", f"--output={output}"]
    assert "at most 400" in cli("plan", ini(OMP), *words).stdout
    assert not output.exists()
    done = len(study(OMP, words[0], output=output))
    assert done < 400
    assert f"complete, {done} of {done} trials" in cli("status", output).stdout


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("--problem.k=3", "problem.k"),
        ("--transition.along=noise.sigma --problem.k=3", "noise.sigma"),
        ("--transition.along=operator.name --problem.k=3", "operator.name"),
        ("--transition.low=9 --transition.high=3", "transition.low"),
        ("--transition.high=41", "transition.high"),
    ],
)
def test_a_search_that_cannot_run_is_refused(cli, output, words, phrase):
    assert_refused(cli.run(OMP, *words.split(), output=output, check=False), phrase)
