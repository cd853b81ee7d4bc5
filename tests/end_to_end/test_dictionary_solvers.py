"""The dictionary solvers reach their programs' optima, alone and in groups."""

import h5py
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import Lasso
from support.dictionaries import (
    CONVOLUTIONAL,
    correlations,
    likeness,
    matrix_of,
    synthesis,
    unit_atoms,
    valid_activations,
)
from support.results import assert_same_numbers
from support.studies import assert_refused

SOLVE = "[operator]\nname = identity\n[data]\npath = data.h5\n[solver]\nname = csdl\n"
PENALISED = ["--solver.program=penalised", "--solver.lambda=0.2"]
EXACT = "--solver.tolerance=1e-10"


@pytest.fixture
def denoise(cli, ini, arrays, tmp_path):
    """Runs `phaseline solve` on a stack of signals or images, and returns the solution's arrays."""

    def run(y, *words, atoms=None, status="ok", exit_status=0, **options):
        arrays("data.h5", y=y)
        if atoms is not None:
            words = (*words, f"--solver.dictionary={arrays('atoms.h5', x=atoms)}")
        output = tmp_path / "solution.h5"
        arguments = ["solve", ini(SOLVE), f"--output={output}", "--overwrite", *words]
        done = cli(*arguments, check=False, **options)
        assert done.returncode == exit_status, done.stderr
        with h5py.File(output) as file:
            assert set(file["solves/status"].asstr()[:]) == {status}
            found = {name: file[name][:] for name in file if name != "solves"}
        return found | {"printed": done.stderr}

    return run


def planted(atoms, shape, rate, sigma, seed=5):
    random = np.random.default_rng(seed)
    sides = (len(atoms), *(side - n + 1 for side, n in zip(shape, atoms.shape[1:], strict=True)))
    maps = random.choice([-1, 1], sides) * random.uniform(1, 2, sides)
    x = synthesis(maps * (random.random(sides) < rate), atoms)
    return x + sigma * random.standard_normal(shape)


def lasso(matrix, y, penalty, positive=False):
    keys = {"fit_intercept": False, "tol": 1e-13, "max_iter": 100_000, "positive": positive}
    return Lasso(penalty / len(matrix), **keys).fit(matrix, y).coef_


@pytest.mark.parametrize(
    ("shape", "sides", "positive", "ranks"),
    [((200,), (3, 9), False, 1), ((60,), (2, 41), True, 3), ((14, 17), (2, 3, 4), False, 2)],
)
def test_coding_is_the_lasso_in_both_forms(denoise, shape, sides, positive, ranks):
    atoms = unit_atoms(1, *sides)
    y, matrix = planted(atoms, shape, 0.05, 0.1), matrix_of(atoms, shape)
    expected = lasso(matrix, y.ravel(), 0.2, positive)
    assert np.count_nonzero(expected) > 1
    for program in (PENALISED, [f"--solver.radius={abs(expected).sum()}"]):
        words = [*program, EXACT, f"--solver.nonnegative={positive}"]
        found = denoise(y[None], *words, atoms=3 * atoms, ranks=ranks)
        maps = valid_activations(found["activations"], atoms, shape)
        np.testing.assert_allclose(maps.ravel(), expected, atol=1e-6)
        np.testing.assert_allclose(found["estimate"], matrix @ expected, atol=1e-6)
        np.testing.assert_allclose(found["atoms"], atoms)


@pytest.mark.parametrize(
    ("shape", "sides", "rate", "ranks"),
    [((3000,), (1, 12), 0.05, 1), ((6000,), (4, 24), 0.003, 2), ((70, 80), (2, 5, 6), 0.004, 3)],
)
def test_planted_atoms_are_found_at_a_stationary_point(denoise, shape, sides, rate, ranks):
    atoms = unit_atoms(2, *sides)
    y = planted(atoms, shape, rate, 0.01)
    words = [f"--solver.atoms={sides[0]}", f"--solver.length={sides[-1]}"]
    words += [f"--solver.height={sides[1]}"] * (len(shape) == 2)
    words += ["--solver.program=penalised", "--solver.lambda=0.05", "--solver.tolerance=1e-8"]
    found = denoise(y[None], *words, ranks=ranks)
    assert likeness(atoms, found["atoms"]).min() > 0.999

    maps = valid_activations(found["activations"], atoms, shape)
    np.testing.assert_allclose(
        synthesis(maps, found["atoms"]).ravel(), found["estimate"], atol=1e-12
    )
    residual = y - found["estimate"].reshape(shape)
    push = correlations(residual, found["atoms"])
    assert abs(push).max() < 0.05 + 1e-6
    np.testing.assert_allclose(push[maps != 0], 0.05 * np.sign(maps[maps != 0]), atol=1e-6)
    for atom, descent in zip(found["atoms"], correlations(residual, maps), strict=True):
        np.testing.assert_allclose(descent / np.linalg.norm(descent), atom, atol=2e-3)


def test_an_atom_off_the_centre_of_its_frame_is_moved_back(denoise):
    atoms = unit_atoms(3, 1, 16)
    y = planted(atoms, (2000,), 0.01, 0.01)
    start = np.pad(atoms[:, 5:], [(0, 0), (0, 5)])
    found = denoise(y, *PENALISED, "--solver.learn=true", "--solver.restarts=0", atoms=start)
    assert abs(np.vdot(found["atoms"], atoms)) > 0.999


def test_a_useless_atom_is_replaced(denoise):
    atoms = unit_atoms(4, 3, 32)
    y = planted(atoms, (5000,), 0.002, 0.01)
    words = ["--solver.program=penalised", "--solver.lambda=0.9", "--solver.learn=true"]
    start = np.array([*atoms[:2], np.ones(32)])
    stuck = denoise(y, *words, "--solver.restarts=0", atoms=start)
    assert likeness(atoms, stuck["atoms"]).min() < 0.9
    assert likeness(atoms, denoise(y, *words, atoms=start)["atoms"]).min() > 0.99


@pytest.mark.parametrize(
    "words",
    ["", "--solver.nonnegative=true", "--solver.max_iterations=1", "--solver.method=plain"],
)
def test_constraints_hold_at_exit(study, replay, words):
    trial = replay(study(CONVOLUTIONAL, "--signal.atoms=2", "--solver.radius=3", *words.split()), 0)
    atoms = trial.atoms.reshape(2, 10)
    maps = valid_activations(trial.activations, atoms, (600,))
    assert 2.9 < abs(maps).sum() <= 3 * (1 + 1e-12)
    assert np.linalg.norm(atoms, axis=1).max() <= 1 + 1e-12
    assert maps.min() >= 0 or "nonnegative" not in words
    np.testing.assert_allclose(synthesis(maps, atoms), trial.estimate, atol=1e-12)
    misfits = [np.linalg.norm(trial.y - x) for x in (trial.estimate, trial.x)]
    assert trial.fits_as_well == (misfits[0] <= misfits[1])


def test_plain_takes_projected_gradient_steps(denoise):
    atoms = unit_atoms(5, 2, 6)
    y = planted(atoms, (80,), 0.05, 0.1)
    D, R = unit_atoms(6, 2, 6), np.zeros((2, 75))
    words = ["--solver.method=plain", "--solver.learn=true", "--solver.max_iterations=30"]
    found = denoise(y, *words, "--solver.radius=2", atoms=D, ranks=2)
    for t in range(1, 31):
        D = D + 0.02 / np.sqrt(t) * correlations(y - synthesis(R, D), R)
        D /= np.maximum(np.linalg.norm(D, axis=1, keepdims=True), 1)
        R = R + 0.02 / np.sqrt(t) * correlations(y - synthesis(R, D), D)
        sums = np.cumsum(np.sort(abs(R).ravel())[::-1])
        threshold = max(((sums - 2) / np.arange(1, R.size + 1)).max(), 0)
        R = np.sign(R) * np.maximum(abs(R) - threshold, 0)
    assert threshold > 0
    np.testing.assert_allclose(found["atoms"], D, atol=1e-12)
    np.testing.assert_allclose(found["estimate"], synthesis(R, D), atol=1e-12)


@pytest.mark.parametrize(("shape", "stride", "ranks"), [((47,), None, 1), ((11, 13), 2, 3)])
def test_patches_are_coded_alone_and_averaged(denoise, shape, stride, ranks):
    sides = (4,) * len(shape)
    atoms, y = unit_atoms(7, 5, *sides), np.random.default_rng(8).standard_normal(shape)
    words = ["--solver.name=patch_sdl", *PENALISED, EXACT, f"--solver.stride={stride or ''}"]
    found = denoise(y[None], *words, atoms=atoms, ranks=ranks)
    total, count, matrix = np.zeros(shape), np.zeros(shape), atoms.reshape(5, -1).T
    patches = sliding_window_view(y, sides)
    for corner in np.ndindex(patches.shape[: len(shape)]):
        if all(
            i % (stride or 4) == 0 or i + 4 == side for i, side in zip(corner, shape, strict=True)
        ):
            frame = tuple(slice(i, i + 4) for i in corner)
            total[frame] += (matrix @ lasso(matrix, patches[corner].ravel(), 0.2)).reshape(sides)
            count[frame] += 1
    np.testing.assert_allclose(found["estimate"], (total / count).ravel(), atol=1e-6)


def test_a_background_is_set_aside_and_put_back(denoise):
    atoms, shape = unit_atoms(12, 2, 3, 3), (9, 20)
    y = planted(atoms, shape, 0.05, 0.1) + np.linspace(5, 8, 20)
    found = denoise(y[None], *PENALISED, EXACT, "--solver.background=6", atoms=atoms, ranks=2)
    windows = matrix_of(np.ones((1, 6, 6)), shape)
    background = windows @ (y.ravel() @ windows / 36) / windows.sum(axis=1)
    np.testing.assert_allclose(found["background"], background)
    matrix = matrix_of(atoms, shape)
    detail = matrix @ lasso(matrix, y.ravel() - background, 0.2)
    np.testing.assert_allclose(found["estimate"], background + detail, atol=1e-6)


def test_scale_changes_nothing_and_rows_are_solved_alone(denoise):
    y = planted(unit_atoms(9, 1, 8), (500,), 0.02, 0.1)
    unit = denoise(y, "--solver.length=8", "--solver.radius=12")
    for scale in (1e-8, 1e8):
        words = ["--solver.length=8", f"--solver.radius={12 * scale}"]
        found = denoise(scale * np.array([0 * y, y]), *words)
        assert not found["estimate"][0].any()
        np.testing.assert_allclose(found["atoms"][1], unit["atoms"], atol=1e-7)
        np.testing.assert_allclose(found["activations"][1] / scale, unit["activations"], atol=1e-7)


def test_a_solution_serves_as_a_dictionary(denoise, tmp_path):
    y = planted(unit_atoms(10, 2, 4, 4), (30, 30), 0.01, 0.05)[None]
    learned = denoise(y, *PENALISED, "--solver.atoms=2", "--solver.length=4", EXACT)
    known = (tmp_path / "solution.h5").rename(tmp_path / "learned.h5")
    coded = denoise(y, *PENALISED, f"--solver.dictionary={known}", EXACT)
    np.testing.assert_allclose(coded["estimate"], learned["estimate"], atol=1e-6)


def test_a_full_working_set_is_reported(denoise):
    atoms = unit_atoms(11, 1, 8)
    y = planted(atoms, (500,), 0.1, 0.1)
    found = denoise(
        y, *PENALISED, "--solver.working_set=5", atoms=atoms, status="stalled", exit_status=1
    )
    assert np.count_nonzero(found["activations"]) == 5
    assert "raise solver.working_set" in found["printed"]


def test_groups_agree_with_one_rank(study):
    words = ["--signal.length=10,250", "--solver.name=csdl,patch_sdl", "--solver.patch_sdl.atoms=2"]
    alone = study(CONVOLUTIONAL, *words)
    group = study(CONVOLUTIONAL, *words, "--ranks_per_trial=3", ranks=3)
    np.testing.assert_allclose(group.trials["risk"], alone.trials["risk"], rtol=1e-6)


def test_a_sweep_gives_the_same_bits_on_any_ranks(study):
    words = ["--trials=6", "--signal.length=9,101", "--solver.atoms=2"]
    assert_same_numbers(study(CONVOLUTIONAL, *words, ranks=2), study(CONVOLUTIONAL, *words))


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("--operator.name=gaussian", "needs the operator identity"),
        ("--solver.length=601", "do not fit"),
        ("--signal.height=2", "do not fit"),
        ("--problem.k=592", "591 places"),
        ("--problem.shape=12x12x12", "no volumes"),
        ("--problem.N=1e9 --solver.atoms=3", "at most 2147483647"),
        ("--solver.lambda=1", "the bound on |R|_1 is radius"),
        ("--solver.program=penalised", "solver.lambda"),
        ("--solver.method=plain --solver.program=penalised --solver.lambda=1", "constrained"),
        ("--solver.name=patch_sdl --solver.stride=11", "gaps"),
        ("--signal.name=sparse", "solver.length"),
        ("--signal.name=sparse --signal.complex=true --solver.length=4", "real signal"),
        ("--noise.name=pareto --noise.sigma= --noise.snr=10", "no expected energy"),
        ("--problem.N=1e9 --memory_per_rank=8", "needs"),
    ],
)
def test_what_makes_no_sense_is_refused(cli, output, words, phrase):
    assert_refused(cli.run(CONVOLUTIONAL, *words.split(), output=output, check=False), phrase)


def test_a_zero_atom_is_refused(cli, arrays, output):
    word = f"--solver.dictionary={arrays(x=np.array([[1.0, 2], [0, 0]]))}"
    assert_refused(cli.run(CONVOLUTIONAL, word, output=output, check=False), "atoms is zero")
