"""Each k* against HiGHS, and each certificate against NumPy, on replayed instances."""

import re

import numpy as np
import pytest
from scipy import sparse
from support.linear_programs import TIE_MARGIN, is_unique_minimiser, least_dual_height
from support.studies import DENSE_ENSEMBLES, TRANSITION, listed

OTHER_ENSEMBLES = [
    "dct",
    "fourier",
    "hadamard",
    "walsh",
    "circulant",
    "sparse",
    "gaussian_implicit",
]
# Those whose m follows from N = 32.
SIZED = {"inpainting": 14, "downsampling": 16, "blur": 32, "coded_diffraction": 32}


def is_one_sided(trial):
    return trial.settings["solver.nonnegative"] == "true"


def assert_proves_recovery(trial):
    support = trial.support_order[: trial.recovered_k]
    products = trial.A.T @ trial.recovery_certificate
    off = np.delete(products, support)
    assert products[support] == pytest.approx(trial.signs[support], abs=1e-10)
    assert np.all((off if is_one_sided(trial) else np.abs(off)) < 1 - TIE_MARGIN / 4)
    assert len(support) == 0 or np.linalg.matrix_rank(trial.A[:, support]) == len(support)


def assert_proves_failure(trial):
    support = trial.support_order[: trial.failed_k]
    h = trial.failure_certificate / np.abs(trial.failure_certificate).sum()
    off = np.delete(h, support)
    assert np.linalg.norm(trial.A @ h) <= 1e-10 * np.linalg.norm(trial.A, 2)
    assert trial.signs[support] @ h[support] + np.abs(off).sum() <= 2 * TIE_MARGIN
    assert not is_one_sided(trial) or np.all(off >= 0)


@pytest.fixture
def verify(replay):
    """Replays a row, checks everything about it, and returns it."""

    def check(result, row):
        trial = replay(result, row)
        if np.iscomplexobj(trial.A):  # a real signal's complex measurements are twice as many reals
            for name in ("A", "y", "recovery_certificate"):
                array = getattr(trial, name)
                setattr(trial, name, np.concatenate([array.real, array.imag]))
        k, N = result.trials["critical_k"][row], trial.A.shape[1]
        assert (trial.status, trial.critical_k) == ("ok", k)
        assert (trial.recovered_k, trial.failed_k) == (k, k + 1)
        assert sorted(trial.support_order) == list(range(N))
        assert set(np.flatnonzero(trial.x)) == set(trial.support_order[: k + 1])
        assert trial.y == pytest.approx(trial.A @ trial.x)

        def recovers(count):
            support = trial.support_order[:count]
            return is_unique_minimiser(trial.A, support, trial.signs, is_one_sided(trial))

        assert recovers(k)
        assert_proves_recovery(trial)
        if k < N:
            assert not recovers(k + 1)
            assert_proves_failure(trial)
        else:
            assert not hasattr(trial, "failure_certificate")
        return trial

    return check


def test_every_ensemble_is_covered(cli):
    names = re.findall(r"^  (\w+): ", cli("list", "operator").stdout, flags=re.MULTILINE)
    given = ["identity", "spikes_hadamard", "barrier", "file"]
    assert set(names) == {*given, *SIZED, *DENSE_ENSEMBLES, *OTHER_ENSEMBLES}


@pytest.mark.parametrize("method", ["walk", "search"])
def test_given_matrices_match_highs(study, verify, arrays, method):
    A = sparse.random_array((16, 32), density=0.4, rng=1)
    cases = "[case.spikes]\noperator.name = spikes_hadamard\n"
    cases += f"[case.own]\noperator.name = file\noperator.path = {arrays(A=A)}\n"
    words = ["--problem.N=32", "--problem.m=16", f"--transition.method={method}", "--trials=1"]
    result = study(TRANSITION + cases, *words)
    for row in range(2):
        verify(result, row)


@pytest.mark.parametrize("method", ["walk", "search"])
def test_the_barriers_matrix_matches_highs(study, verify, method):
    words = ["--operator.name=barrier", "--operator.digits=1", f"--transition.method={method}"]
    result = study(TRANSITION, *words, "--problem.N=12", "--problem.m=11", "--trials=2")
    for row in range(2):
        verify(result, row)


@pytest.mark.parametrize("operator", [*OTHER_ENSEMBLES, *SIZED])
def test_both_methods_match_highs_on_other_ensembles(study, verify, operator):
    axes = ["--signal.nonnegative=false, true", "--transition.method=walk, search"]
    sizes = ["--problem.N=32", f"--problem.m={SIZED.get(operator, 14)}", "--trials=1"]
    result = study(TRANSITION, f"--operator.name={operator}", *sizes, *axes)
    for row in range(len(result)):
        verify(result, row)


@pytest.mark.parametrize("operator", DENSE_ENSEMBLES)
def test_extreme_thresholds_match_highs(study, verify, operator):
    axes = ["--signal.nonnegative=false, true", "--operator.correlation=0, 0.8"]
    result = study(TRANSITION, f"--operator.name={operator}", "--trials=200", *axes)
    assert set(result.trials["status"]) == {"ok"}
    # The walk starts from a guess, so an error would show first far from it.
    for point, thresholds in enumerate(result.by_point("critical_k")):
        for trial in (thresholds.argmin(), thresholds.argmax()):
            verify(result, 200 * point + trial)


@pytest.mark.parametrize(
    "overrides",
    [
        "--problem.N=200 --problem.m=100",
        "--problem.N=300 --problem.m=15",
        "--problem.m=39",
        "--operator.name=student_t --operator.dof=1",
        "--operator.correlation=-0.99",
        "--signal.nonnegative=true --solver.nonnegative=false",
    ],
)
def test_harder_thresholds_match_highs(study, verify, overrides):
    result = study(TRANSITION, "--trials=2", *overrides.split())
    for row in range(len(result)):
        verify(result, row)


@pytest.mark.parametrize("nonnegative", ["false", "true"])
def test_ties_and_repeated_columns_are_failures(study, verify, nonnegative):
    sizes = ["--problem.N=6, 10", "--problem.m=3, 5", "--trials=500"]
    signs = ["--operator.name=rademacher", f"--signal.nonnegative={nonnegative}"]
    result = study(TRANSITION, *sizes, *signs)
    assert set(result.trials["status"]) == {"ok"}

    # One trial for each value of k* at each point.
    kinds = np.c_[result.trials["point"], result.trials["critical_k"]]
    seen = set()
    for row in np.unique(kinds, axis=0, return_index=True)[1]:
        trial = verify(result, row)
        support = trial.support_order[: trial.failed_k]
        height = least_dual_height(trial.A, support, trial.signs, is_one_sided(trial))
        happened = {
            "k* = 0": trial.critical_k == 0,
            "tie": abs(height - 1) < TIE_MARGIN,
            "rank loss": np.isinf(height),
            "repeated column": np.unique(trial.A, axis=1).shape != trial.A.shape,
        }
        seen |= {name for name, holds in happened.items() if holds}
    assert seen == set(happened)


def test_one_measurement_recovers_only_the_longest_column(study, verify):
    result = study(TRANSITION, "--problem.N=3", "--problem.m=1", "--trials=8")
    assert set(result.trials["critical_k"]) == {0, 1}
    for row in range(len(result)):
        trial = verify(result, row)
        assert trial.critical_k == (np.abs(trial.A).argmax() == trial.support_order[0])


def test_one_measurement_with_equal_columns_recovers_nothing(study):
    names = "--operator.name=rademacher, spherical"
    result = study(TRANSITION, "--problem.N=2, 9", "--problem.m=1", names)
    assert set(result.trials["critical_k"]) == {0}


def test_full_column_rank_recovers_everything(study, verify):
    continuous = [name for name in DENSE_ENSEMBLES if name != "rademacher"]
    text = f"""
        experiment = transition
        trials = 20
        problem.N = 1, 12
        signal.nonnegative = false, true
        [case.square]
        problem.delta = 1
        operator.name = identity, {listed(continuous)}
        [case.tall]
        problem.m = 30
        """
    result = study(text)
    assert np.array_equal(result.trials["critical_k"], result.by_trial("N"))
    assert np.isnan(result.points["midpoint"]).all()
    verify(result, np.flatnonzero(result.by_trial("operator.name") == "identity")[-1])
    for row in np.flatnonzero(result.by_trial("m") == 30)[::20]:
        verify(result, row)


def test_tall_matrix_can_lose_rank(study, verify):
    sizes = ["--problem.N=4", "--problem.m=5", "--trials=200"]
    result = study(TRANSITION, *sizes, "--operator.name=rademacher")
    thresholds, rows = np.unique(result.trials["critical_k"], return_index=True)
    assert (thresholds[0], thresholds[-1]) == (0, 4)
    for row in rows:
        trial = verify(result, row)
        assert (trial.critical_k == 4) == (np.linalg.matrix_rank(trial.A) == 4)
