"""The `geometry` experiment, against closed forms and brute force."""

import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats
from support.arrays import unit_columns
from support.reference_values import ASYMPTOTIC_CURVES
from support.results import assert_close_trials
from support.studies import GEOMETRY, SHARED

WIDTH = [GEOMETRY, "--geometry.name=width", "--trials=40", "--geometry.draws=200"]


def assert_mean(result, name, expected, slack=0.005):
    """Within the interval, doubled to make chance failures rare, and a share for the reference."""
    reach = result.points[f"{name}_high"] - result.points[f"{name}_low"]
    expected = np.asarray(expected)
    assert (reach < 0.1 * expected).all()
    np.testing.assert_array_less(np.abs(result.points[name] - expected), reach + slack * expected)


def own(role, path):
    return [f"--{role}.name=file", f"--{role}.path={path}"]


def test_width_of_a_ball_and_of_the_axes(study):
    cases = "[case.ball]\nproblem.N = 5\nproblem.k = 5\n[case.axes]\nproblem.N = 10, 1e12\n"
    result = study(GEOMETRY + cases + "problem.k = 1\n", *WIDTH[1:], "--signal.name=sparse_ball")

    def largest_modulus(N):
        def survival(t):
            return -np.expm1(N * np.log1p(-special.erfc(t / np.sqrt(2))))

        return integrate.quad(survival, 0, 12, points=[7])[0]

    expected = [stats.chi(5).mean(), largest_modulus(10), largest_modulus(1e12)]
    assert_mean(result, "gaussian_width", expected, slack=0)


@pytest.mark.parametrize(
    ("words", "supremum"),
    [
        ("sparse_ball", lambda g: np.linalg.norm(np.sort(abs(g[0]))[:, -4:], axis=1)),
        ("sparse", lambda g: np.sort(abs(g[0]))[:, -4:].sum(axis=1)),
        ("sparse --signal.nonnegative=true", lambda g: np.sort(g[0])[:, -4:].sum(axis=1)),
        (
            "sparse_ball --signal.nonnegative=true",
            lambda g: np.linalg.norm(np.sort(g[0].clip(0))[:, -4:], axis=1),
        ),
        (
            "sparse_ball --signal.complex=true --signal.scale=3",
            lambda g: 3 * np.linalg.norm(np.sort(np.hypot(*g))[:, -4:], axis=1),
        ),
    ],
    ids=["ball", "signs", "ones", "nonnegative_ball", "complex_ball"],
)
def test_width_of_sparse_sets_by_brute_force(study, words, supremum):
    result = study(*WIDTH, "--problem.N=8", "--problem.k=4", *f"--signal.name={words}".split())
    g = np.random.default_rng(1).standard_normal((2, 200000, 8))
    assert_mean(result, "gaussian_width", supremum(g).mean())


def test_width_of_a_distant_cloud(study, arrays):
    random = np.random.default_rng(2)
    cloud = random.random((30, 4))
    result = study(*WIDTH, *own("signal", arrays(x=cloud + 1000)), "--geometry.radius=0.5")
    width = ((cloud - 0.5) @ random.standard_normal((4, 100000))).max(axis=0).mean()
    assert_mean(result, "gaussian_width", width)
    sudakov = 2 * np.pi * np.log(2) * (result.points["gaussian_width_high"] / 0.5) ** 2
    np.testing.assert_allclose(result.points["log_sudakov"], sudakov)


def test_descent_cones_meet_the_curves(study):
    N, cases = 100000, ""
    for kind, curve in ASYMPTOTIC_CURVES.items():
        cases += f"[case.{kind}]\nproblem.k = {round(curve[0.1] * 0.1 * N)}\n"
        cases += "" if kind == "signed" else f"signal.{kind} = true\n"
    words = [f"--problem.N={N}", "--geometry.set=descent_cone", "--geometry.draws=2", "--trials=10"]
    result = study(GEOMETRY + cases, "--geometry.name=width", *words)
    expected = np.where(result.setting("signal.complex") == "true", 0.2 * N, 0.1 * N)
    assert_mean(result, "statistical_dimension", expected)
    np.testing.assert_allclose(result.points["statistical_dimension_theory"], expected, rtol=1e-3)


@pytest.mark.parametrize("field", [float, complex])
def test_coherence_and_isometry_by_brute_force(study, arrays, field):
    A = unit_columns(np.random.default_rng(3), 6, 9, field) * np.linspace(1, 2, 9)
    operator = own("operator", arrays(A=A))
    lengths = np.linalg.norm(A, axis=0)
    cosines = np.abs(A.conj().T @ A) / np.outer(lengths, lengths) - np.eye(9)
    result = study(GEOMETRY, "--geometry.name=coherence", *operator)
    np.testing.assert_allclose(result.trials["coherence"], cosines.max())
    assert result.points["coherence_welch"][0] == pytest.approx(0.25)

    parts = (A[:, list(support)] for support in itertools.combinations(range(9), 3))
    gains = np.array([np.linalg.svd(part)[1] for part in parts]) ** 2 / np.mean(lengths**2)
    words = ["--problem.k=3", f"--signal.complex={field is complex}", "--geometry.samples=2000"]
    result = study(
        GEOMETRY, "--geometry.name=isometry", "--geometry.over=supports, differences",
        *operator, *words,
    )  # fmt: skip
    exact = result.by_trial("geometry.over") == "supports"
    for name, expected in [
        ("least_gain", gains.min()),
        ("largest_gain", gains.max()),
        ("isometry_lower", np.abs(gains - 1).max()),
    ]:
        np.testing.assert_allclose(result.trials[name][exact], expected, rtol=1e-5, err_msg=name)
    largest = np.linalg.norm(A, 2) ** 2 / np.mean(lengths**2)
    assert (result.trials["largest_gain"][~exact] <= largest).all()


def test_coherence_of_spikes_and_hadamard(study):
    words = ["--operator.name=spikes_hadamard", "--problem.N=128", "--problem.m=64"]
    trials = study(GEOMETRY, "--geometry.name=coherence", *words).trials
    np.testing.assert_allclose(trials["coherence"], 1 / 8)
    assert set(trials["guaranteed_k"]) == {4}


def test_covering_counts_the_clusters_of_a_cloud(study, arrays):
    random = np.random.default_rng(4)
    cloud = np.repeat(np.eye(7), 100, axis=0) + 0.01 * random.standard_normal((700, 7))
    words = ["--geometry.name=covering", "--geometry.radius=1e-4, 0.2, 2"]
    result = study(GEOMETRY, *words, *own("signal", arrays(x=cloud)))
    assert list(result.points["covering_lower"]) == [560, 7, 1]
    assert list(result.points["centres_median"]) == [560, 7, 1]
    assert list(result.points["uncovered_mass"]) == [1, 0, 0]
    assert list(result.points["saturated"]) == [3, 0, 0]


@pytest.mark.parametrize(
    ("words", "columns"),
    [
        ("covering --geometry.radius=0.3 --geometry.samples=3001", "centres uncovered dimension"),
        ("width --signal.name=sparse,block_sparse --geometry.draws=5", "gaussian_width"),
        ("isometry --problem.m=5 --geometry.samples=7", "least_gain largest_gain"),
        ("coherence --problem.m=5 --problem.k= --signal.name=", "coherence"),
    ],
)
def test_shared_trials_agree(study, words, columns):
    text = GEOMETRY + "[problem]\nN = 8\nk = 2\n[signal]\nname = sparse_ball\n"
    words = [text, *f"--geometry.name={words}".split()]
    assert_close_trials(study(*words, SHARED, ranks=2), study(*words), *columns.split())
