"""Replayed operators against SciPy's transforms, and replays written by several ranks."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg

RECOVERY = """
experiment = recovery
trials = 1
[problem]
N = 64
delta = 0.5
k = 2
[solver]
max_iterations = 2
"""


def cosine(x):
    return scipy.fft.dctn(x, norm="ortho")


def fourier(x):
    return scipy.fft.fftn(x, norm="ortho")


def hadamard(x):
    return scipy.linalg.hadamard(x.size) @ x.ravel() / np.sqrt(x.size)


ANY_SHAPE = "7, 45, 90, 1000, 9x14, 5x6x7, 150000, 300x501"


@pytest.mark.parametrize(
    ("name", "transform", "shapes"),
    [
        ("dct", cosine, ANY_SHAPE),
        ("fourier", fourier, ANY_SHAPE),
        ("hadamard", hadamard, "8, 2048"),
    ],
)
def test_measurements_are_rows_of_the_named_transform(study, replay, name, transform, shapes):
    result = study(
        RECOVERY, f"--operator.name={name}", f"--problem.shape={shapes}", "--problem.k=N"
    )
    for row in range(len(result)):
        trial = replay(result, row)
        shape = [int(side) for side in trial.settings["problem.shape"].split("x")]
        assert len(set(trial.rows)) == int(trial.settings["problem.m"])
        expected = transform(trial.x.reshape(shape)).ravel()[trial.rows]
        np.testing.assert_allclose(trial.y, expected, atol=1e-12)


@pytest.mark.parametrize("is_complex", ["false", "true"])
def test_circulant_rows_are_shifts_of_one_kernel(study, replay, is_complex):
    result = study(RECOVERY, "--operator.name=circulant", f"--signal.complex={is_complex}")
    trial = replay(result, 0)
    kernel = trial.A[0, (trial.rows[0] - np.arange(64)) % 64]
    np.testing.assert_allclose(trial.A, scipy.linalg.circulant(kernel)[trial.rows], atol=1e-14)
    assert np.iscomplexobj(kernel) == (is_complex == "true")
    assert np.sum(np.abs(kernel) ** 2) == pytest.approx(2, rel=0.6)


def test_an_expander_has_its_degree_in_every_column(study, replay):
    matrix = replay(study(RECOVERY, "--operator.name=sparse", "--operator.degree=4"), 0).A
    assert set(matrix.ravel()) == {0, 0.5}
    assert (np.count_nonzero(matrix, axis=0) == 4).all()


def test_random_signs_flip_whole_columns(study, replay):
    result = study(RECOVERY, "--operator.name=hadamard", "--operator.signs=false,true")
    flips = replay(result, 1).A / replay(result, 0).A
    assert (flips == flips[0]).all()
    assert set(flips[0]) == {-1, 1}


def test_sizes_that_a_transform_cannot_take_are_refused(cli, output):
    for words, reason in [
        (["--operator.name=hadamard", "--problem.N=100"], "power of two"),
        (["--operator.name=dct", "--problem.N=1000003", "--ranks_per_trial=2"], "too long"),
    ]:
        done = cli.run(RECOVERY, *words, output=output, check=False)
        assert done.returncode == 2
        assert reason in done.stderr
