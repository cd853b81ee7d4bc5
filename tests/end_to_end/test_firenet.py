"""FIRENET against the paper's algorithm, its rates, and the barrier that it attains."""

import numpy as np
import pytest
from support.cli import REPOSITORY
from support.imaging import Wavelet, firenet, shape_of
from support.studies import IMAGING

BARRIER = (REPOSITORY / "inputs" / "accuracy_barrier.ini").read_text().partition("[case.network")[0]


@pytest.mark.parametrize(
    ("words", "ranks"),
    [
        ("--signal.complex=true --solver.restarts=6", 1),
        ("--solver.restarts=0 --solver.inner=20 --problem.shape=15x22", 1),
        ("--operator.name=walsh --noise.name=gaussian --noise.snr=30", 3),
    ],
)
def test_it_is_the_papers_algorithm(study, replay, words, ranks):
    fixed = ["--problem.shape=16x32"] * ("shape" not in words) + ["--problem.wavelet=db2"]
    fixed += ["--problem.sparsities=8x12x20", "--solver.lambda=0.01", f"--ranks_per_trial={ranks}"]
    trial = replay(study(IMAGING, *fixed, *words.split(), ranks=ranks), 0, ranks=ranks)
    wavelet = Wavelet("db2", shape_of(trial), 2)
    project = np.asarray if np.iscomplexobj(trial.x) else np.real
    c = firenet(
        lambda c: trial.A @ wavelet.synthesise(c),
        lambda u: wavelet.analyse(project(trial.A.conj().T @ u)),
        trial.y,
        0.01 * wavelet.weights([8, 12, 20]),
        *(int(trial.settings[f"solver.{key}"]) for key in ("restarts", "inner")),
    )
    np.testing.assert_allclose(trial.estimate, wavelet.synthesise(c), atol=1e-11)


def test_restarts_turn_1_over_n_into_an_exponential_rate(study):
    words = ["--problem.shape=64x64", "--problem.sparsities=8x12x16x20x24", "--solver.lambda=0.01"]
    words += ["--signal.name=sparse_in_levels", "--recovery.trace=true"]
    restarted = study(IMAGING, *words, "--solver.restarts=16", "--solver.inner=30")
    rounds = restarted.traces["error"][29::30]
    assert len(rounds) == 16
    assert (rounds[1:] < 0.6 * rounds[:-1]).all()
    assert np.polyfit(np.arange(16), np.log(rounds), 1)[0] == pytest.approx(-1, abs=0.1)
    plain = study(IMAGING, *words, "--solver.restarts=0", "--solver.inner=480").traces["error"]
    assert plain[119] / plain[479] == pytest.approx(4, rel=0.1)
    assert rounds[-1] < 1e-3 * plain[-1]


def test_the_barrier_stops_it_at_one_digit_less_than_K(study):
    result = study(BARRIER)
    worst = np.sqrt(22 * result.by_point("risk").max(axis=1))
    digits = result.points["operator.digits"]
    assert set(digits) == {1, 3, 6}
    np.testing.assert_allclose(worst, 1.5 * 10.0**-digits, rtol=2e-4)


def test_the_barriers_two_signals_are_far_apart_with_the_same_data(study, replay):
    result = study(BARRIER, "--signal.bits=30", "--case.firenet.operator.digits=3")
    first, second = replay(result, 0), replay(result, 1)
    assert np.linalg.norm(first.x - second.x) == pytest.approx(3e-3)
    np.testing.assert_allclose(first.y, second.y, atol=1e-15)
