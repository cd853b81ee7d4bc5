"""The field, shape and exit status of `phaseline solve`, and line masks and padding in `run`."""

import numpy as np
import pytest
from numpy.fft import fftn, fftshift, ifftn, ifftshift
from scipy.optimize import linprog
from support.arrays import normal, unit_columns
from support.imaging import Wavelet, soft
from support.results import read_solution
from support.studies import SOLVE, assert_refused, listed

DATA = "[data]\npath = arrays.h5\n"
# One gradient step from 0 gives the zero-filled reconstruction.
ZERO_FILLING = """\
[operator]
name = fourier
mask = arrays.h5
[data]
kspace = arrays.h5
[solver]
name = ista
lambda = 1e-14
backtracking = false
max_iterations = 1
"""
SHRINKAGE = """\
[operator]
name = identity
[solver]
name = wavelet_shrinkage
threshold = 0.7
"""


@pytest.fixture
def solve_input(cli, ini, output):
    """Returns the finished process; the solution is in `output`."""
    return lambda text, *overrides, **options: cli(
        "solve", ini(text), f"--output={output}", "--overwrite", *overrides, **options
    )


def test_a_complex_matrix_gives_a_complex_estimate_for_real_data(arrays, solve):
    A = np.exp(-2j * np.pi * np.outer([0, 1, 2, 3, 5, 6], range(8)) / 8)
    x = np.zeros(8, complex)
    x[[1, 7]] = -0.5j, 0.5j
    arrays(A=A, y=(A @ x).real)
    np.testing.assert_allclose(solve().estimate, x, atol=1e-6)
    lasso = ["--solver.name=lasso", "--solver.lambda=0.1"]
    assert not np.iscomplexobj(solve(*lasso, "--signal.complex=false").estimate)


@pytest.mark.parametrize("operator", ["fourier", "gaussian\ncomplex = true"])
def test_any_complex_operator_treats_real_data_as_complex(arrays, solve_input, output, operator):
    text = f"[problem]\nN = 16\n[operator]\nname = {operator}\n{DATA}"
    y = normal(np.random.default_rng(0), 9, float)
    estimates = []
    for data in (y, y + 0j):
        arrays(y=data)
        solve_input(text, "--solver.name=lasso", "--solver.lambda=0.1")
        estimates.append(read_solution(output).estimate)
    assert np.abs(estimates[0].imag).max() > 0.1
    np.testing.assert_array_equal(*estimates)


@pytest.mark.parametrize("field", [float, complex])
def test_a_nonnegative_estimate_is_real_and_optimal(arrays, solve, solve_input, field):
    random = np.random.default_rng(1)
    A = unit_columns(random, 6, 30, field)
    y = A @ random.random(30)
    arrays(A=A, y=y)
    rows, data = np.vstack([A.real, A.imag]), np.r_[y.real, y.imag]
    expected = linprog(np.ones(30), A_eq=rows, b_eq=data).x
    estimate = solve("--solver.nonnegative=true").estimate
    assert not np.iscomplexobj(estimate)
    np.testing.assert_allclose(estimate, expected, atol=1e-4)
    process = solve_input(SOLVE, "--solver.nonnegative=true", "--signal.complex=true", check=False)
    assert_refused(process, "a nonnegative estimate is real")


def test_columns_are_vectors(arrays, solve):
    random = np.random.default_rng(2)
    A, y, weights = unit_columns(random, 6, 12), random.normal(size=6), 1 + random.random(12)
    overrides = ["--solver.name=lasso", "--solver.lambda=0.1"]
    overrides.append(f"--solver.weights={arrays(A=A, y=y, weights=weights)}")
    expected = solve(*overrides).estimate
    arrays(A=A, y=y[:, None], weights=weights[:, None])
    np.testing.assert_array_equal(solve(*overrides).estimate, expected)


@pytest.mark.parametrize(
    ("mask_shape", "kspace_shape", "given_shape", "signal_shape", "ranks"),
    [
        ((1, 8), (6, 8), "", (6, 8), 1),
        ((8, 1), (8, 8), "", (8, 8), 2),
        ((1, 7), (3, 5, 7), "", (5, 7), 2),
        ((1, 7), (2, 3, 5, 7), "", (5, 7), 1),
        ((1, 5, 7), (4, 5, 7), "", (4, 5, 7), 1),
        ((1, 5, 1), (2, 4, 5, 7), "", (4, 5, 7), 1),
        ((1, 5, 7), (5, 7), "", (5, 7), 1),
        ((8, 1), (8,), "", (8,), 1),
        ((8,), (8, 1), "", (8,), 1),
        ((8,), (3, 6, 8), "6x8", (6, 8), 1),
        ((8,), (6, 8), "8", (8,), 1),
        ((1, 5, 7), (4, 5, 7), "5x7", (5, 7), 1),
    ],
)
def test_a_mask_is_broadcast_over_kspace(
    arrays, solve_input, output, mask_shape, kspace_shape, given_shape, signal_shape, ranks
):
    random = np.random.default_rng(3)
    mask = (np.arange(np.prod(mask_shape)) % 3 != 0).reshape(mask_shape)
    kspace = normal(random, kspace_shape, complex)
    arrays(mask=mask * 1.0, kspace=kspace)
    overrides = [f"--problem.shape={given_shape}"] if given_shape else []
    solve_input(ZERO_FILLING, *overrides, ranks=ranks)
    mask = mask.reshape(signal_shape) if mask.size == np.prod(signal_shape) else mask
    expected = [
        fftshift(ifftn(ifftshift(mask * one), norm="ortho")).ravel()
        for one in kspace.reshape(-1, *signal_shape)
    ]
    np.testing.assert_allclose(np.atleast_2d(read_solution(output).estimate), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("mask_shape", "phrase"), [((8,), "set problem.shape = 6x8"), ((1, 6), "data.kspace has 6x8")]
)
def test_an_ambiguous_or_mismatched_mask_is_refused(arrays, solve_input, mask_shape, phrase):
    arrays(mask=np.ones(mask_shape), kspace=np.ones((6, 8), complex))
    assert_refused(solve_input(ZERO_FILLING, check=False), phrase)


@pytest.mark.parametrize("operator", ["fourier", "inpainting"])
@pytest.mark.parametrize("mask_shape", [(6, 1), (8,)])
def test_a_study_broadcasts_a_line_mask(arrays, study, replay, operator, mask_shape):
    mask = (np.arange(np.prod(mask_shape)) % 3 != 1).reshape(mask_shape)
    images = np.random.default_rng(4).random((1, 6, 8))
    path = arrays(mask=mask * 1.0, x=images)
    text = f"experiment = recovery\ntrials = 1\n[signal]\nname = file\npath = {path}\n"
    text += f"[operator]\nname = {operator}\nmask = {path}\n"
    text += "layout = plain\n" * (operator == "fourier")
    trial = replay(study(text, "--solver.name=ista", "--solver.max_iterations=1"), 0)
    measured = fftn(images[0], norm="ortho") if operator == "fourier" else images[0]
    assert sorted(trial.rows) == list(np.flatnonzero(np.broadcast_to(mask, (6, 8))))
    np.testing.assert_allclose(trial.y, measured.ravel()[trial.rows], atol=1e-12)


@pytest.mark.parametrize(("shape", "ranks"), [((9,), 3), ((13, 22), 2), ((9, 11, 10), 1)])
def test_shrinkage_extends_an_image_symmetrically(arrays, study, shape, ranks):
    signals = np.stack([np.full(shape, 100.0), np.random.default_rng(5).normal(size=shape)])
    text = f"experiment = recovery\n[signal]\nname = file\npath = {arrays(x=signals)}\n{SHRINKAGE}"
    names, level_counts = ["haar", "db2", "db5", "db8"], [1, 2, 3]
    overrides = [f"--problem.wavelet={listed(names)}", f"--problem.levels={listed(level_counts)}"]
    overrides += ["--problem.delta=1", "--recovery.images=2", f"--ranks_per_trial={ranks}"]
    result = study(text, *overrides, ranks=ranks)
    keys = zip(*(result.by_trial(f"problem.{key}") for key in ("wavelet", "levels")), strict=True)
    assert len(result.trials["error"]) == 24
    for row, (name, level_count) in enumerate(keys):
        if result.trials["trial"][row] == 0:
            assert result.trials["error"][row] < 1e-12
            continue
        wavelet = Wavelet(name, shape, int(level_count))
        c = wavelet.decompose(signals[1], "symmetric")
        expected = wavelet.reconstruct(np.where(wavelet.level == 0, c, soft(c, 0.7)))
        np.testing.assert_allclose(result.images[row, "estimate"].ravel(), expected, atol=2e-6)


@pytest.mark.parametrize(("shape", "ranks"), [((17,), 2), ((9, 11), 1), ((9, 10, 11), 1)])
def test_a_padded_constant_stays_constant_in_iterative_solvers(arrays, study, shape, ranks):
    path = arrays(x=np.full((1, *shape), 60 + 80j))
    text = (
        f"experiment = recovery\n[signal]\nname = file\npath = {path}\n[operator]\nname = identity"
    )
    overrides = ["--problem.wavelet=haar, db4", "--problem.levels=1, 3", "--problem.delta=1"]
    overrides += ["--solver.name=lasso, fista", "--solver.lambda=15", "--recovery.images=1"]
    overrides += ["--solver.tolerance=1e-13", f"--ranks_per_trial={ranks}"]
    result = study(text, *overrides, ranks=ranks)
    for row, level_count in enumerate(result.by_trial("problem.levels").astype(int)):
        # Each scaling coefficient is shrunk by lambda.
        scaling_count = np.prod(np.ceil(np.array(shape) / 2**level_count))
        expected = 100 - 15 * np.sqrt(scaling_count / np.prod(shape))
        np.testing.assert_allclose(result.images[row, "estimate"], expected, rtol=1e-5)


def test_a_row_without_a_solution_is_named_and_the_others_are_kept(arrays, solve_input, output):
    A = unit_columns(np.random.default_rng(6), 12, 4)
    x = np.array([1.0, 0, -2, 0])
    arrays(A=A, y=np.stack([A @ x, np.arange(12.0), -A @ x]))
    process = solve_input(SOLVE, "--solver.name=bpdn", "--solver.epsilon=1e-6", check=False)
    assert process.returncode == 1
    assert "row 1: infeasible" in process.stderr
    assert "Solved 2 of 3" in process.stdout
    np.testing.assert_allclose(read_solution(output).estimate[::2], [x, -x], atol=1e-4)


def test_a_budget_and_amp_under_noise_are_ordinary_ends(arrays, solve_input):
    random = np.random.default_rng(7)
    A = random.normal(size=(100, 200)) / 10
    arrays(A=A, y=A[:, :10].sum(axis=1) + 0.05 * random.normal(size=100))
    process = solve_input(SOLVE, "--solver.name=fista", "--solver.max_iterations=2")
    assert "row 0: iteration_limit after 2 iterations" in process.stderr
    assert "Solved 1 of 1" in solve_input(SOLVE, "--solver.name=amp").stdout
