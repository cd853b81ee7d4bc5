"""Studies on a user's own matrix and signals."""

import h5py
import numpy as np
import pytest
from scipy import sparse
from support import greedy
from support.arrays import relative_errors, sparse_rows, unit_columns
from support.results import Result, assert_kept, assert_same_numbers
from support.studies import OWN_DATA, SHARED, assert_refused

M, N = 15, 31
A = unit_columns(np.random.default_rng(1), M, N)
X = sparse_rows(np.random.default_rng(2), 10, N, 3)


def spoiled(array, value):
    array = array.copy()
    array[-1, -1] = value
    return array


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("field", [float, complex])
def test_trials_use_the_matrix_and_take_the_signals_in_turn(
    study, replay, ini, arrays, store, field
):
    random = np.random.default_rng(3)
    matrix = unit_columns(random, M, N, field) * (random.random((M, N)) < 0.6)
    signals = sparse_rows(random, 4, N, 8, field)
    arrays(A=store(matrix), x=signals)
    norms = np.linalg.norm(matrix, axis=0)
    estimates = [
        greedy.iterate(greedy.omp, matrix / norms, matrix @ x, 3, 3) / norms for x in signals
    ]
    expected = relative_errors(estimates, signals)
    words = [ini(OWN_DATA), "--solver.name=omp", "--solver.k=3"]
    for result in (study(*words), study(*words, SHARED, ranks=2)):
        np.testing.assert_allclose(result.trials["error"], expected)
    # With noise, no instance repeats, so the trials go round the signals again.
    trial = replay(study(*words, SHARED, "--noise.name=bounded", "--noise.eta=0.1", ranks=2), 5)
    np.testing.assert_array_equal(trial.A, matrix)
    np.testing.assert_array_equal(trial.x, signals[1])


def test_a_plain_hdf5_file_serves_random_signals(study, replay, ini, tmp_path):
    with h5py.File(tmp_path / "arrays.h5", "w") as file:
        file["Phi"] = A.astype(np.float32)
    words = ["--signal.name=sparse", "--signal.path=", "--experiment=transition"]
    result = study(ini(OWN_DATA), *words)
    assert set(result.trials["status"]) == {"ok"}
    assert result.points["theory"][0] == "none"
    np.testing.assert_array_equal(replay(result, 0).A, A.astype(np.float32))


def test_repeating_an_instance_does_not_narrow_the_interval(cli, ini, arrays, output):
    arrays(A=A, x=X[:4])
    done = cli.run(ini(OWN_DATA), "--trials=400", output=output, check=False)
    if done.returncode != 0:
        assert_refused(done, "trials")
        return
    points = Result(output).points
    # Even four successes of four leave the rate anywhere above 0.4.
    assert points["success_rate_high"][0] - points["success_rate_low"][0] > 0.5


BAD_ARRAYS = {
    "nan_in_A": {"A": spoiled(A, np.nan), "x": X},
    "nan_in_sparse_A": {"A": sparse.csc_array(spoiled(A, np.nan)), "x": X},
    "infinity_in_x": {"A": A, "x": spoiled(X, np.inf)},
    "transposed": {"A": A.T, "x": X},
    "vector_as_A": {"A": A[0], "x": X},
    "no_signals": {"A": A, "x": X[:0]},
    "no_x": {"A": A},
    "text": {"A": np.array([[b"a"]]), "x": X},
}


@pytest.mark.parametrize("fault", BAD_ARRAYS)
def test_bad_arrays_are_refused_by_name(cli, ini, arrays, output, fault):
    arrays(**BAD_ARRAYS[fault])
    assert_refused(cli.run(ini(OWN_DATA), output=output, check=False), "arrays.h5")
    assert not output.exists()


@pytest.mark.parametrize("fault", ["truncated", "foreign", "missing", "row_out_of_range"])
def test_bad_files_are_refused_by_name(cli, ini, arrays, output, fault):
    path = arrays(A=sparse.csc_array(A), x=X)
    if fault == "missing":
        path.unlink()
    elif fault == "row_out_of_range":
        with h5py.File(path, "r+") as file:
            file["A/rows"][-1] = M
    else:
        path.write_bytes(path.read_bytes()[:3000] if fault == "truncated" else b"1,2\n3,4\n")
    assert_refused(cli.run(ini(OWN_DATA), output=output, check=False), "arrays.h5")


def test_a_file_is_known_by_its_contents(cli, study, replay, ini, arrays, tmp_path, output):
    path = arrays(A=A, x=X)
    first = study(ini(OWN_DATA), output=output)

    (tmp_path / "moved").mkdir()
    path.rename(tmp_path / "moved" / path.name)
    assert "complete" in cli("status", output).stdout
    moved = ini(OWN_DATA, "moved/input.ini")
    extended = study(moved, "--trials=8", output=output)
    assert sorted(extended.trials["seconds"][:6]) == sorted(first.trials["seconds"])
    np.testing.assert_array_equal(replay(extended, 0).A, A)
    assert_same_numbers(extended, study(moved, "--trials=8"))

    arrays("moved/arrays.h5", A=spoiled(A, 0.5), x=X)
    assert_refused(cli.run(moved, "--trials=9", output=output, check=False), "operator.path")
    replaying = ["replay", output, "--row", 0, "--output", tmp_path / "replay.h5"]
    assert_refused(cli(*replaying, check=False), "arrays.h5")
    assert_kept(extended.timings(), Result(output).timings())


def test_a_path_on_the_command_line_is_relative_to_the_working_directory(
    study, ini, arrays, tmp_path
):
    arrays("here.h5", A=A, x=X)
    (tmp_path / "inputs").mkdir()
    words = ["--operator.path=here.h5", "--signal.path=here.h5"]
    assert len(study(ini(OWN_DATA, "inputs/input.ini"), *words, cwd=tmp_path)) == 6


def test_repeated_instances_are_not_trials_under_any_link(study, ini, arrays):
    arrays(A=np.random.default_rng(0).standard_normal((20, 8)), x=np.eye(8)[:3])
    one_bit = ["--link.name=sign", "--solver.name=binary_iht", "--solver.k=1"]
    assert len(study(ini(OWN_DATA), *one_bit)) == 3
