"""AMP and VAMP on every combination of fields, and on rescaled matrices."""

import numpy as np
import pytest
from support.arrays import normal, sparse_rows

COMPLEX_SIGNAL = """\
experiment = recovery
trials = 10
[problem]
N = 512
m = 256
[signal]
complex = true
[solver]
name = amp, vamp
"""
OWN_DATA = """\
experiment = recovery
trials = 5
[signal]
name = file
path = arrays.h5
[operator]
name = file
path = arrays.h5
"""


@pytest.mark.parametrize("m", [48, 256])
def test_a_real_matrix_recovers_a_complex_signal(study, m):
    keys = [f"--problem.m={m}", "--problem.k=1, 5", "--operator.name=gaussian, dct"]
    assert study(COMPLEX_SIGNAL, *keys).trials["success"].all()


def test_a_real_matrix_has_the_complex_transition(study):
    # The complex l1 curve has rho = 0.456 at delta = 0.5, and the real one 0.386.
    keys = ["--problem.N=4096", "--problem.m=2048", "--problem.k=880, 990", "--trials=3"]
    result = study(COMPLEX_SIGNAL, *keys, "--solver.name=vamp", "--operator.name=hadamard")
    assert list(result.points["success_rate"]) == [1, 0]


def test_amp_under_a_real_matrix_follows_the_complex_state_evolution(study):
    keys = ["--problem.N=2000", "--problem.m=1000", "--problem.k=300", "--solver.name=amp"]
    points = study(COMPLEX_SIGNAL, *keys, "--solver.max_iterations=3, 10").points
    np.testing.assert_allclose(points["error_median"], points["error_theory"], rtol=0.1)


def test_a_complex_signal_gives_the_same_errors_on_three_ranks(study):
    keys = ["--problem.k=20", "--trials=2", "--solver.max_iterations=8", "--operator.name=dct"]
    shared = study(COMPLEX_SIGNAL, *keys, "--ranks_per_trial=3", ranks=3)
    expected = study(COMPLEX_SIGNAL, *keys)
    np.testing.assert_allclose(shared.trials["error"], expected.trials["error"], rtol=1e-3)


@pytest.mark.parametrize("phase", [1, np.exp(0.7j)])
def test_the_scales_of_the_matrix_and_its_rows_do_not_change_the_outcome(study, arrays, phase):
    random = np.random.default_rng(0)
    A, x = normal(random, (100, 200)), phase * sparse_rows(random, 5, 200, 15)
    for scales in (1e-9, 1e9, np.logspace(-6, 6, 100)[:, None]):
        path = arrays(A=scales * A, x=x)
        result = study(OWN_DATA.replace("arrays.h5", str(path)), "--solver.name=amp, vamp")
        assert result.trials["success"].all()


def test_sparse_phase_retrieval_does_not_depend_on_column_norms(study, arrays):
    random = np.random.default_rng(0)
    A, x = normal(random, (200, 100)), sparse_rows(random, 5, 100, 3)
    A /= np.linalg.norm(A, axis=0)
    keys = ["--link.name=magnitude", "--solver.k=3"]
    keys.append("--solver.name=sparta, copram, thresholded_wirtinger_flow")

    def run_scaled(scales):
        text = OWN_DATA.replace("arrays.h5", str(arrays(A=A * scales, x=x / scales)))
        return study(text, *keys).trials["success"]

    expected = run_scaled(1)
    assert expected.mean() > 0.8
    np.testing.assert_array_equal(run_scaled(random.permutation(np.logspace(-2, 2, 100))), expected)
