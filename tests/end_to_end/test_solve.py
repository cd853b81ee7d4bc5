"""`phaseline solve` reconstructs from a user's own measurements."""

import numpy as np
import pytest
from scipy import sparse
from support.arrays import normal, sparse_rows, unit_columns
from support.duality import relative_gap
from support.external import external, solver_script
from support.results import read_solution
from support.studies import RECOVERY, SOLVE, assert_refused

LASSO = ["--solver.name=lasso", "--solver.lambda=0.1"]
A = unit_columns(np.random.default_rng(1), 15, 31)
Y = sparse_rows(np.random.default_rng(2), 3, 31, 2) @ A.T


@pytest.mark.parametrize(
    ("shape", "matrix_field", "data_field", "store", "ranks"),
    [
        ((15,), float, float, np.asarray, 1),
        ((15,), complex, complex, sparse.csc_array, 2),
        ((3, 15), complex, complex, np.asarray, 2),
        ((3, 15), float, complex, np.asarray, 1),
        ((3, 15), complex, float, np.asarray, 1),
    ],
)
def test_each_row_is_solved(arrays, solve, shape, matrix_field, data_field, store, ranks):
    random = np.random.default_rng(3)
    matrix, data = unit_columns(random, 15, 31, matrix_field), normal(random, shape, data_field)
    arrays(A=store(matrix), y=data)
    solution = solve(*LASSO, ranks=ranks)
    assert solution.estimate.shape == (*shape[:-1], 31)
    assert np.iscomplexobj(solution.estimate) or data_field is float
    assert set(solution.solves["status"]) == {"ok"}
    rows = np.atleast_2d(data), np.atleast_2d(solution.estimate), solution.solves["misfit"]
    for y, x, misfit in zip(*rows, strict=True):
        assert relative_gap("lasso", matrix, y, x, 0.1) < 1e-6
        assert misfit == pytest.approx(np.linalg.norm(matrix @ x - y) / np.linalg.norm(y))


def test_a_replay_can_be_solved_again(study, replay, solve, tmp_path):
    trial = replay(study(RECOVERY, *LASSO), 2)
    (tmp_path / "replay.h5").rename(tmp_path / "arrays.h5")
    np.testing.assert_allclose(solve(*LASSO).estimate, trial.estimate, atol=1e-9)


def test_only_the_same_solution_is_replaced_unasked(cli, ini, arrays, output):
    data = arrays(A=A, y=Y)
    words = ["solve", ini(SOLVE), f"--output={output}"]
    cli(*words)
    cli(*words)
    before = output.read_bytes()
    assert_refused(cli(*words, *LASSO, check=False), "--overwrite")
    assert output.read_bytes() == before
    cli(*words, *LASSO, "--overwrite")
    assert "0.1" in read_solution(output).objective

    before = data.read_bytes()
    assert_refused(cli(*words, f"--output={data}", "--overwrite", check=False), data.name)
    assert data.read_bytes() == before


@pytest.mark.parametrize(
    ("y", "words", "phrase"),
    [
        (Y.T, [], "arrays.h5"),
        (np.full(15, np.nan), [], "arrays.h5"),
        (Y, ["--solver.name=oracle"], "oracle"),
        (Y, ["--solver.name=omp"], "solver.k"),
        (Y, ["--solver.name=lasso", "--solver.lambda=1, 2"], "solver.lambda"),
    ],
)
def test_bad_input_is_refused(cli, ini, arrays, output, y, words, phrase):
    arrays(A=A, y=y)
    assert_refused(cli("solve", ini(SOLVE), f"--output={output}", *words, check=False), phrase)
    assert not output.exists()


def test_a_crashed_row_is_nan_and_the_rest_are_kept(cli, ini, arrays, output):
    arrays(A=A, y=Y)
    script = ini(solver_script("if call == 2: raise ValueError('no such luck')"), "solver.py")
    words = [f"--output={output}", *external(script), "--solver.k=2"]
    done = cli("solve", ini(SOLVE), *words, check=False)
    assert done.returncode == 1
    assert "no such luck" in done.stderr
    solution = read_solution(output)
    assert list(solution.solves["status"]) == ["ok", "crashed", "ok"]
    assert list(np.isnan(solution.estimate).all(axis=1)) == [False, True, False]
