"""Measured thresholds and printed theory against reference values."""

import csv

import numpy as np
import pytest
from scipy.stats import binomtest
from support.reference_values import ASYMPTOTIC_CURVES, EXACT_LAW, MIDPOINT_100_50
from support.studies import RECOVERY, TRANSITION, assert_refused, listed

SIGNIFICANCE = 1e-4


def theory(cli, *words):
    return list(csv.DictReader(cli("theory", *words).stdout.splitlines()))


@pytest.mark.parametrize("operator", ["gaussian", "haar"])
@pytest.mark.parametrize(("N", "m", "trials"), [(20, 10, 20000), (100, 50, 4000), (200, 100, 600)])
def test_thresholds_follow_the_exact_law(study, operator, N, m, trials):
    sizes = [f"--problem.N={N}", f"--problem.m={m}", f"--trials={trials}"]
    result = study(TRANSITION, *sizes, f"--operator.name={operator}")
    assert set(result.trials["status"]) == {"ok"}
    for k, probability in EXACT_LAW[N, m].items():
        recovered = np.count_nonzero(result.trials["critical_k"] >= k)
        assert binomtest(recovered, trials, probability).pvalue > SIGNIFICANCE, k


def test_solver_succeeds_as_the_exact_law_says(study):
    law = EXACT_LAW[20, 10]
    sizes = ["--problem.N=20", "--problem.m=10", f"--problem.k={listed(law)}", "--trials=4000"]
    result = study(RECOVERY, *sizes, "--signal.amplitude=gaussian")
    successes = result.by_point("success").sum(axis=1)
    for count, probability in zip(successes, law.values(), strict=True):
        assert binomtest(int(count), 4000, probability).pvalue > SIGNIFICANCE
    assert result.points["success_rate"] == pytest.approx(successes / 4000)
    assert result.points["success_theory"] == pytest.approx(list(law.values()), abs=1e-6)


def test_point_statistics_follow_from_the_trials(study):
    result = study(TRANSITION, "--problem.N=100", "--problem.m=50", "--trials=1000")
    thresholds = result.trials["critical_k"]
    point = {name: column[0] for name, column in result.points.items()}
    rate = np.array([np.mean(thresholds >= k) for k in range(51)])
    k = np.flatnonzero(rate > 0.5)[-1]
    assert point["midpoint"] == pytest.approx(k + (rate[k] - 0.5) / (rate[k] - rate[k + 1]))
    assert point["midpoint_low"] < point["midpoint"] < point["midpoint_high"]
    assert point["width"] == pytest.approx(thresholds.std(ddof=1))
    assert point["midpoint_theory"] == pytest.approx(MIDPOINT_100_50, abs=1e-4)
    stored = result.theory["l1_exact"]
    law = EXACT_LAW[100, 50]
    assert np.interp(list(law), stored["k"], stored["success"]) == pytest.approx(
        list(law.values()), abs=1e-6
    )


def test_nonnegative_thresholds_lie_near_their_curve(study):
    sizes = ["--problem.N=200", "--problem.m=100", "--trials=200"]
    points = study(TRANSITION, *sizes, "--signal.nonnegative=true").points
    expected = 100 * ASYMPTOTIC_CURVES["nonnegative"][0.5]
    assert points["midpoint_theory"][0] == pytest.approx(expected, abs=1e-3)
    assert points["midpoint"][0] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(
    ("override", "kind"),
    [
        ("--operator.name=spherical", "asymptotic"),
        ("--operator.name=haar", "exact"),
        ("--signal.nonnegative=true", "asymptotic"),
        ("--operator.correlation=0.5", "none"),
    ],
)
def test_theory_is_given_only_where_it_holds(study, override, kind):
    points = study(TRANSITION, override).points
    assert points["theory"][0] == kind
    assert np.isnan(points["midpoint_theory"][0]) == (kind == "none")


@pytest.mark.parametrize(("N", "m"), EXACT_LAW)
def test_theory_prints_the_exact_law(cli, N, m):
    law = EXACT_LAW[N, m]
    rows = theory(cli, "l1_exact", f"--N={N}", f"--m={m}", f"--k={listed(law)}")
    assert {int(row["k"]): float(row["success"]) for row in rows} == pytest.approx(law, abs=1e-6)


@pytest.mark.parametrize("signal", ASYMPTOTIC_CURVES)
def test_theory_prints_the_asymptotic_curve(cli, signal):
    curve = ASYMPTOTIC_CURVES[signal]
    rows = theory(cli, "l1_curve", f"--signal={signal}", f"--delta={listed(curve)}")
    printed = {float(row["delta"]): float(row["rho"]) for row in rows}
    assert printed == pytest.approx(curve, abs=1e-5)


def test_theory_prints_the_midpoint(cli):
    (row,) = theory(cli, "l1_midpoint", "--N=100", "--m=50")
    assert float(row["midpoint"]) == pytest.approx(MIDPOINT_100_50, abs=1e-4)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("l1_curv", "l1_curve"),
        ("l1_curve --delta=1.5", "delta"),
        ("l1_exact --N=20 --m=10", "--k="),
        ("l1_exact --N=20 --m=10 --k=21", "exceeds N"),
    ],
)
def test_theory_refuses_bad_arguments(cli, words, phrase):
    done = cli("theory", *words.split(), check=False)
    assert_refused(done, phrase)
    assert done.stdout == ""
