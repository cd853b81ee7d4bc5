"""Every convex solver on every program: certified optimal, and equal to other people's solvers."""

import numpy as np
import pytest
from numpy.linalg import norm
from sklearn.linear_model import Lasso
from spgl1 import spgl1
from support.arrays import normal, relative_errors, sparse_rows, unit_columns
from support.duality import Penalty, adjoint, relative_gap
from support.linear_programs import least_l1_norm
from support.results import assert_close_trials
from support.studies import OWN_DATA, SHARED

RADIUS, EPSILON, RATIO = 1.5, 0.4, 0.7
ALL_PROGRAMS = "lasso, constrained_lasso, square_root_lasso, bpdn, basis_pursuit"
SOLVERS = f"""
[solver]
name = lasso, bpdn, ista, fista, chambolle_pock, admm
radius = {RADIUS}
epsilon = {EPSILON}
tolerance = 1e-10
[solver.ista]
program = lasso, constrained_lasso
[solver.fista]
program = lasso, constrained_lasso
[solver.chambolle_pock]
program = {ALL_PROGRAMS}
[solver.admm]
program = {ALL_PROGRAMS}
"""
STUDY = f"""
experiment = recovery
trials = 3
[problem]
N = 48
m = 24
k = 8
[noise]
name = gaussian
sigma = 0.03
{SOLVERS}
"""
WEIGHTS = np.linspace(0.5, 2, 48)
VARIANTS = {
    "weights": ("--solver.weights={weights}", Penalty(weights=WEIGHTS)),
    "nonnegative": ("--signal.nonnegative=true --problem.m=16", Penalty(nonnegative=True)),
    "blocks": ("--signal.name=block_sparse --signal.block=4", Penalty(block=4)),
    "complex": ("--signal.complex=true", Penalty()),
    "real_under_fourier": ("--operator.name=fourier --problem.m=12 --noise.sigma=0", Penalty()),
}


def programs_of(result):
    program = result.setting("solver.program")
    return np.where(program == "", result.points["solver.name"], program)


def assert_errors(result, expected, atol):
    """Each point's errors are the `expected` ones of its program."""
    assert set(result.trials["status"]) == {"ok"}
    points = zip(result.points["solver.name"], programs_of(result), strict=True)
    for (name, program), errors in zip(points, result.by_point("error"), strict=True):
        np.testing.assert_allclose(errors, expected[program], 0, atol, err_msg=f"{name} {program}")


@pytest.mark.parametrize("variant", VARIANTS)
def test_all_methods_reach_one_certified_optimum(study, replay, arrays, variant):
    overrides, penalty = VARIANTS[variant]
    overrides = overrides.format(weights=arrays(weights=WEIGHTS)).split()
    result = study(STUDY, f"--solver.lambda_ratio={RATIO}", *overrides)
    last_point = {program: point for point, program in enumerate(programs_of(result))}
    errors = result.by_point("error")
    assert_errors(result, {program: errors[point] for program, point in last_point.items()}, 1e-4)
    for program, point in last_point.items():
        trial = replay(result, point * errors.shape[1])
        A, y, x = trial.A, trial.y, trial.estimate
        if program == "basis_pursuit":
            assert norm(A @ x - y) <= 1e-9 * norm(y)
            if variant in {"weights", "nonnegative"}:
                optimum = least_l1_norm(A / penalty.weights, y, penalty.nonnegative)
                assert penalty(x) == pytest.approx(optimum, rel=1e-7)
            continue
        lam = RATIO * penalty.dual(adjoint(A, y, x))
        parameter = {"lasso": lam, "square_root_lasso": lam / norm(y), "bpdn": EPSILON}
        assert relative_gap(program, A, y, x, parameter.get(program, RADIUS), penalty) < 1e-5


def test_shared_trials_reach_the_same_optimum(study, arrays):
    cases = f"""
[case.weights]
solver.weights = {arrays(weights=WEIGHTS)}
[case.blocks_across_ranks]
signal.name = block_sparse
signal.block = 16
problem.k = 16
operator.name = dct
[case.complex]
signal.complex = true
"""
    words = [STUDY + cases, f"--solver.lambda_ratio={RATIO}", "--trials=1"]
    words += ["--solver.admm.program=lasso, bpdn", "--solver.tolerance=1e-8"]
    alone = study(*words)
    assert set(alone.trials["status"]) == {"ok"}
    assert_close_trials(study(*words, SHARED, ranks=2), alone, "error", atol=1e-4)


def test_errors_are_those_of_scikit_learn_and_spgl1(study, ini, arrays):
    random = np.random.default_rng(1)
    A, signals, lam = unit_columns(random, 24, 48), sparse_rows(random, 6, 48, 9), 0.05
    arrays(A=A, x=signals)
    tight = {"opt_tol": 1e-10, "bp_tol": 1e-10, "ls_tol": 1e-10, "iter_lim": 20000}
    lasso = Lasso(alpha=lam / 24, fit_intercept=False, tol=1e-13, max_iter=100000)
    peers = {
        "lasso": lambda y: lasso.fit(A, y).coef_.copy(),
        "constrained_lasso": lambda y: spgl1(A, y, tau=RADIUS, **tight)[0],
        "bpdn": lambda y: spgl1(A, y, sigma=EPSILON, **tight)[0],
    }
    expected = {
        program: relative_errors([peer(A @ x) for x in signals], signals)
        for program, peer in peers.items()
    }
    plain = "[case.plain]\nsolver.restart = false\nsolver.backtracking = false\n"
    usual = "[case.usual]\nsolver.restart = true\n"
    text = OWN_DATA + SOLVERS.replace(ALL_PROGRAMS, ", ".join(peers)) + plain + usual
    assert_errors(study(ini(text), f"--solver.lambda={lam}"), expected, 1e-4)


@pytest.mark.parametrize("field", [float, complex])
def test_identity_gives_soft_thresholding(study, ini, arrays, field):
    x = normal(np.random.default_rng(2), 12, field)
    x[0] = 0
    arrays(x=x)
    sizes, level = np.abs(x), 0.3
    shrunk = np.maximum(sizes - level, 0)
    misfit = norm(sizes - shrunk)
    common = [ini(OWN_DATA + SOLVERS), "--operator.name=identity", "--operator.path="]
    common += ["--problem.m=12", "--trials=1", f"--solver.lambda={level}"]
    result = study(*common, f"--solver.radius={shrunk.sum()}", f"--solver.epsilon={misfit}")

    # The square-root LASSO thresholds at lambda times its own misfit.
    threshold = sizes.max()
    for _ in range(5000):
        threshold = level * norm(np.minimum(sizes, threshold))
    expected = dict.fromkeys(["lasso", "constrained_lasso", "bpdn"], misfit / norm(x))
    expected |= {"basis_pursuit": 0, "square_root_lasso": threshold / level / norm(x)}
    assert_errors(result, expected, 1e-5)


def test_coherence_bound_holds_and_has_its_constant(study, theory):
    (row,) = theory("coherence_bound", "--coherence=1/32", "--k=8", "--eta=0.01")
    assert row["factor"] == pytest.approx(5.657, abs=5e-4)
    sizes = ["--problem.N=2048", "--problem.m=1024", "--problem.k=8, 9"]
    words = ["--operator.name=spikes_hadamard", "--solver.name=bpdn", "--solver.epsilon=0.02"]
    words += ["--noise.name=bounded", "--noise.eta=0.01", "--noise.surface=true", "--trials=3"]
    result = study("experiment = recovery", *sizes, *words)
    (bounds, beyond), (errors, _) = result.by_point("error_bound"), result.by_point("error")
    np.testing.assert_allclose(bounds, row["factor"] * 0.03 / np.sqrt(8))
    assert (errors <= bounds).all()
    assert np.isnan(beyond).all()
