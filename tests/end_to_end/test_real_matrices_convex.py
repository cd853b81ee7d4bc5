"""Every registered convex solver, on tall, correlated, positive and badly scaled matrices."""

import os
import re

import numpy as np
import pytest
from numpy.linalg import norm
from scipy.optimize import nnls
from sklearn.linear_model import lars_path
from support.arrays import normal, relative_errors, sparse_rows, unit_columns
from support.duality import Penalty, relative_gap
from support.linear_programs import least_l1_norm
from support.real_matrices import (
    DATA_SETS,
    FAMILIES,
    draw_matrix,
    draw_scales,
    load_data_set,
    to_stored,
)
from support.registry import read_registry
from support.results import read_solution
from support.studies import SOLVE

RATIO = 1e-3


@pytest.fixture
def list_methods(cli):
    """Returns each solver with a program, as (program, arguments).

    A solver of several programs gets one, which changes with `rotation`, unless
    PHASELINE_COMBINATIONS is set.
    """
    solvers = read_registry(cli)["solver"]

    def select(programs, rotation):
        methods = []
        for index, (name, keys) in enumerate(solvers.items()):
            offered = re.findall(r"\w+", keys.get("program", name))
            offered = [program for program in programs if program in offered]
            if offered and not os.environ.get("PHASELINE_COMBINATIONS"):
                offered = [offered[(index + rotation) % len(offered)]]
            for program in offered:
                choice = [f"--solver.program={program}"] * ("program" in keys)
                methods.append((program, [f"--solver.name={name}", *choice]))
        return methods

    return select


@pytest.fixture
def try_solve(cli, ini, tmp_path):
    """Like `solve`, but returns the process too, and allows any exit status."""

    def run(*arguments, **options):
        path = tmp_path / "solution.h5"
        done = cli(
            "solve",
            ini(SOLVE),
            f"--output={path}",
            "--overwrite",
            *arguments,
            check=False,
            **options,
        )
        assert done.returncode in {0, 1}, done.stderr
        return done, read_solution(path)

    return run


def find_suboptimal_methods(try_solve, list_methods, problem, rotation, arguments=(), ranks=1):
    """`problem` is (A, y, penalty, lambda, x), where x solves the LASSO. With matching parameters,
    x solves the other three programs too."""
    A, y, penalty, weight, optimum = problem
    misfit, radius = norm(y - A @ optimum), penalty(optimum)
    programs = {
        "lasso": (f"lambda={weight}", lambda r, size: (r**2 / 2 + weight * size, 0)),
        "square_root_lasso": (
            f"lambda={weight / misfit}",
            lambda r, size: (r + weight / misfit * size, 0),
        ),
        "constrained_lasso": (f"radius={radius}", lambda r, size: (r**2, size / radius - 1)),
        "bpdn": (f"epsilon={misfit}", lambda r, size: (size, (r - misfit) / norm(y))),
    }
    failures = []
    for program, method in list_methods(programs, rotation):
        key, evaluate = programs[program]
        _, solution = try_solve(*method, f"--solver.{key}", *arguments, ranks=ranks)
        x, (status,) = solution.estimate, solution.solves["status"]
        objective, excess = evaluate(norm(y - A @ x), penalty(x))
        gap = objective / evaluate(misfit, radius)[0] - 1
        if not (status == "ok" and gap < 1e-6 and excess < 2e-8):
            failures.append((method, status, gap, excess))
    return failures


def certify_lasso(solve, A, y, penalty, arguments=()):
    """Returns the `problem` of `find_suboptimal_methods`, with x checked by weak duality."""
    weight = RATIO * penalty.dual(A.conj().T @ y)
    x = solve("--solver.name=lasso", f"--solver.lambda={weight}", *arguments).estimate
    assert relative_gap("lasso", A, y, x, weight, penalty) < 1e-7
    return A, y, penalty, weight, x


def draw_noisy_problem(family, field=float):
    random = np.random.default_rng(FAMILIES.index(family))
    A = draw_matrix(family, random, field)
    clean = A @ (normal(random, A.shape[1], field) / np.maximum(norm(A, axis=0), 1e-9))
    return A, clean * (1 + 0.05 * random.standard_normal(len(A)))


@pytest.mark.parametrize("family", FAMILIES)
def test_noisy_programs_reach_the_optimum(arrays, solve, try_solve, list_methods, family):
    A, y = draw_noisy_problem(family)
    arrays(A=to_stored(family, A), y=y)
    problem = certify_lasso(solve, A, y, Penalty())
    assert find_suboptimal_methods(try_solve, list_methods, problem, FAMILIES.index(family)) == []


VARIANTS = {
    "complex": ("columns", complex, Penalty(), []),
    "complex_sparse": ("sparse", complex, Penalty(), []),
    "nonnegative": ("positive", float, Penalty(nonnegative=True), ["--solver.nonnegative=true"]),
    "blocks": ("tall", float, Penalty(block=4), ["--solver.block=4"]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_other_penalties_reach_the_optimum(arrays, solve, try_solve, list_methods, variant):
    family, field, penalty, arguments = VARIANTS[variant]
    A, y = draw_noisy_problem(family, field)
    arrays(A=to_stored(family, A), y=y)
    problem = certify_lasso(solve, A, y, penalty, arguments)
    rotation = list(VARIANTS).index(variant)
    assert find_suboptimal_methods(try_solve, list_methods, problem, rotation, arguments) == []


def solve_by_lars(A, y, weight):
    return lars_path(A, y, method="lasso", alpha_min=weight / len(A))[2][:, -1]


@pytest.mark.parametrize("name", DATA_SETS)
def test_bundled_data_give_the_optimum_of_scikit_learn(arrays, try_solve, list_methods, name):
    A, y = load_data_set(name)
    arrays(A=A, y=y)
    weight = 1e-4 * np.abs(A.T @ y).max()
    x = solve_by_lars(A, y, weight)
    assert relative_gap("lasso", A, y, x, weight) < 1e-6
    problem = A, y, Penalty(), weight, x
    assert find_suboptimal_methods(try_solve, list_methods, problem, DATA_SETS.index(name)) == []


@pytest.mark.parametrize("matrix", ["gaussian", "diabetes"])
def test_zero_weights_leave_entries_unpenalized(arrays, solve, try_solve, list_methods, matrix):
    random = np.random.default_rng(5)
    A, y = (
        load_data_set(matrix)
        if matrix in DATA_SETS
        else (unit_columns(random, 16, 32), normal(random, 16))
    )
    weights = np.r_[0, 0, 0, random.uniform(0.5, 2, A.shape[1] - 3)]
    path = arrays(A=A, y=y, weights=weights)
    # Eliminating the unpenalized entries leaves a plain LASSO.
    free, rest = A[:, :3], A[:, 3:] / weights[3:]
    projector = np.eye(len(A)) - free @ np.linalg.pinv(free)
    weight = 0.01 * np.abs(rest.T @ projector @ y).max()
    z = solve_by_lars(projector @ rest, projector @ y, weight)
    x = np.r_[np.linalg.lstsq(free, y - rest @ z)[0], z / weights[3:]]
    arguments = [f"--solver.weights={path}"]
    problem = A, y, Penalty(weights=weights), weight, x
    assert find_suboptimal_methods(try_solve, list_methods, problem, len(A), arguments) == []
    # The default lambda is 0.01 of the least one that leaves only the unpenalized entries.
    assert norm(solve("--solver.name=lasso", *arguments).estimate - x) < 1e-4 * norm(x)


def list_equality_methods(list_methods):
    methods = [method for _, method in list_methods(["basis_pursuit"], 0)]
    return [*methods, ["--solver.method=first_order"], ["--solver.name=irls", "--solver.p=1"]]


@pytest.mark.parametrize("family", FAMILIES)
def test_basis_pursuit_reaches_the_optimum_of_highs(arrays, try_solve, list_methods, family):
    random = np.random.default_rng(FAMILIES.index(family))
    A = draw_matrix(family, random)
    (x,) = sparse_rows(random, 1, A.shape[1], 6)
    y = A @ x
    arrays(A=to_stored(family, A), y=y)
    # HiGHS has absolute tolerances, so it gets the same constraints with orthonormal rows.
    rows = A / np.maximum(norm(A, axis=1, keepdims=True), 1e-300)
    order = np.argsort(-norm(rows, axis=0))
    if family == "deficient":
        optimum = least_l1_norm(A, y, nonnegative=False)
    else:
        basis = np.linalg.qr(rows.T[order])[0].T
        optimum = least_l1_norm(basis, basis @ x[order], nonnegative=False)
    failures = []
    for method in list_equality_methods(list_methods):
        _, solution = try_solve(*method)
        estimate, (status,) = solution.estimate, solution.solves["status"]
        gap = norm(estimate, 1) / optimum - 1
        misfit = norm(rows @ (estimate - x)) / norm(rows @ x)
        # The rounding of y alone moves the entry of the shortest column by about 1e-4.
        allowed = 1e-4 if family == "tall_columns" or "--solver.p=1" in method else 1e-6
        if not (status == "ok" and abs(gap) < allowed and misfit < 1e-7):
            failures.append((method, status, gap, misfit))
    assert failures == []


@pytest.mark.parametrize("nonnegative", [False, True])
def test_an_infeasible_program_names_its_least_residual(
    arrays, try_solve, list_methods, nonnegative
):
    A, y = load_data_set("wine", row_count=30)
    arrays(A=A, y=y)
    least = nnls(A, y)[1] if nonnegative else norm(y - A @ np.linalg.lstsq(A, y)[0])
    methods = [
        [*method, f"--solver.epsilon={0.99 * least}"] for _, method in list_methods(["bpdn"], 0)
    ]
    methods += list_equality_methods(list_methods)
    if nonnegative:
        methods = [[*method, "--solver.nonnegative=true"] for method in methods[:-1]]
    else:
        methods.append(["--solver.name=irls"])
    for method in methods:
        done, solution = try_solve(*method)
        assert (done.returncode, *solution.solves["status"]) == (1, "infeasible"), method
        reported = re.search(r"least residual norm.*? is ([\d.e+-]+)", done.stderr)
        assert float(reported[1]) == pytest.approx(least, rel=1e-5), method


def test_a_tall_complex_system_over_twelve_decades_is_solved(arrays, solve):
    random = np.random.default_rng(6)
    A = draw_scales(random, 30)[:, None] * draw_matrix("tall_columns", random, complex)
    signals = sparse_rows(random, 4, 12, 6, complex)
    arrays(A=A, y=signals @ A.T)
    solution = solve("--solver.name=basis_pursuit")
    assert set(solution.solves["status"]) == {"ok"}
    # The rounding of y alone moves the entry of the shortest column by about 1e-4.
    assert relative_errors(solution.estimate, signals).max() < 1e-3


def test_ranks_share_the_active_set_method(arrays, solve):
    A, y = draw_noisy_problem("tall", complex)
    arrays(A=A, y=y)
    penalty = Penalty(block=4)  # The second block lies on both ranks.
    weight = RATIO * penalty.dual(A.conj().T @ y)
    x = solve(
        "--solver.name=ista", "--solver.block=4", f"--solver.lambda={weight}", ranks=2
    ).estimate
    assert relative_gap("lasso", A, y, x, weight, penalty) < 1e-7


def test_small_tall_problems_have_their_closed_forms(arrays, solve):
    A, y = np.array([[5.0, 5], [7, 9], [1, 2], [8, 9]]), np.array([3.0, 3, 8, 4])
    arrays(A=A, y=y)
    # Only the second entry is nonzero, at the lesser root of |y - t a| = epsilon.
    a = A[:, 1]
    expected = [0, np.roots([a @ a, -2 * a @ y, y @ y - 7.3**2]).min()]
    solution = solve("--solver.name=bpdn", "--solver.epsilon=7.3")
    assert list(solution.solves["status"]) == ["ok"]
    np.testing.assert_allclose(solution.estimate, expected, atol=1e-9)


def test_solve_takes_a_nonnegativity_constraint(arrays, solve):
    # Without the constraint, x = (-0.5, 0, 0) has the least l1 norm.
    arrays(A=np.array([[-2.0, 1, 0], [0, 0, 1]]), y=np.array([1.0, 0]))
    np.testing.assert_allclose(solve("--solver.nonnegative=true").estimate, [0, 1, 0], atol=1e-12)
