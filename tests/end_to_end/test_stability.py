"""The search for the worst perturbation, on methods whose worst case is known."""

import numpy as np
import pytest
from support.cli import REPOSITORY
from support.external import external
from support.studies import IMAGING, TRAINING

STABILITY = """\
experiment = stability
trials = 1
[problem]
N = 24
m = 12
k = 3
[stability]
steps = 200
"""
LINEAR = """\
import sys
import numpy as np
import phaseline

@phaseline.solver
def solve(A, y):
    B = np.random.default_rng(1).standard_normal(A.shape[::-1])
    return phaseline.Answer(B @ y, pullback=(lambda g: B.T @ g) if sys.argv[1:] else None)
"""
B = np.random.default_rng(1).standard_normal((24, 12))
ON_IMAGES = ["--experiment=stability", "--problem.shape=16x16", "--stability.steps=6"]


@pytest.fixture
def linear(ini):
    return lambda *arguments: external(ini(LINEAR, "linear.py"), *arguments)


def test_the_attack_on_a_linear_solver_reaches_its_top_singular_value(study, replay, linear):
    result = study(STABILITY, *linear("pullback"), "--stability.controls=200")
    trial = replay(result, 0, "--run-command")
    measured = {name: column[0] for name, column in result.trials.items()}
    gain, size = B @ trial.A, np.linalg.norm(trial.x)
    assert 0.99 <= measured["amplification"] / np.linalg.norm(gain, 2) <= 1 + 1e-9
    typical = np.linalg.norm(gain) / np.sqrt(24)
    assert measured["random_amplification"] == pytest.approx(typical, rel=0.1)
    assert np.linalg.norm(trial.perturbation) / size == pytest.approx(0.01)
    assert measured["perturbation_norm"] == pytest.approx(0.01)
    moved = trial.x + trial.perturbation
    np.testing.assert_allclose(trial.perturbed_estimate, gain @ moved, atol=1e-12)
    assert measured["error"] == pytest.approx(np.linalg.norm(gain @ trial.x - trial.x) / size)
    assert measured["perturbed_error"] == pytest.approx(np.linalg.norm(gain @ moved - moved) / size)
    assert (measured["gradient_free"], result.points["search"][0]) == (0, "projected")


def test_so_does_the_attack_on_a_network_with_no_hidden_layer(study, replay, train):
    model = train("--network.hidden=", "--network.depth=0")
    text = "experiment = stability\ntrials = 1\n" + TRAINING.partition("[network]")[0]
    words = ["--solver.name=network", f"--solver.model={model.path}", "--operator.fixed=true"]
    result = study(text, *words)
    A = replay(result, 0).A
    gain = model(A.T) - model(np.zeros(6))
    assert result.trials["amplification"][0] == pytest.approx(np.linalg.norm(gain, 2), rel=0.01)


def test_a_solver_with_no_gradient_gets_a_search_that_is_labelled_so(study, replay, linear):
    result = study(STABILITY, *linear())
    assert (result.trials["gradient_free"][0], result.points["search"][0]) == (1, "gradient_free")
    top = np.linalg.norm(B @ replay(result, 0, "--run-command").A, 2)
    assert 0.9 * top < result.trials["amplification"][0] <= top * (1 + 1e-9)
    assert result.trials["solves"][0] <= 201
    built_in = study(STABILITY, "--solver.name=omp, fista", "--stability.steps=2")
    searches = dict(zip(built_in.points["solver.name"], built_in.points["search"], strict=True))
    assert searches == {"omp": "gradient_free", "fista": "projected"}


def test_momentum_ascent_follows_the_papers_rule(study, replay, linear):
    words = ["--stability.method=momentum", "--stability.rate=1e-3", "--stability.penalty=0.5"]
    result = study(STABILITY, *linear("pullback"), *words, "--stability.steps=0, 7, 500")
    start, later, last = (replay(result, row, "--run-command") for row in range(3))
    gain, r, velocity = B @ start.A, start.perturbation, 0
    assert np.linalg.norm(r) == pytest.approx(1e-4 * np.linalg.norm(start.x))
    for _ in range(7):
        velocity = 0.9 * velocity + 1e-3 * (gain.T @ gain @ r - 0.5 * r)
        r = r + velocity
    np.testing.assert_allclose(later.perturbation, r, rtol=1e-6)
    assert list(result.trials["status"]) == ["iteration_limit", "iteration_limit", "ok"]
    assert "did not reach" in result.messages[0]
    assert np.linalg.norm(last.perturbation) == pytest.approx(0.01 * np.linalg.norm(last.x))
    assert result.trials["solves"][2] < 100


def test_the_attack_depends_on_neither_ranks_nor_the_tape(study):
    words = [*ON_IMAGES, "--solver.name=firenet, fista, chambolle_pock"]
    words.append("--solver.max_iterations=20")
    whole = study(IMAGING, *words).trials
    assert (whole["amplification"] > 1.2 * whole["random_amplification"]).all()
    assert not whole["gradient_free"].any()
    for more, ranks in (("--stability.tape=1e-5", 1), ("--ranks_per_trial=3", 3)):
        other = study(IMAGING, *words, more, ranks=ranks).trials
        np.testing.assert_allclose(other["amplification"], whole["amplification"], rtol=1e-6)


def test_the_pytorch_example_is_attacked_through_its_pullback(study):
    pytest.importorskip("torch")
    solver = external(REPOSITORY / "examples" / "torch_solver.py")
    result = study(IMAGING, *ON_IMAGES, *solver, "--signal.complex=false, true")
    assert list(result.trials["status"]) == ["ok", "ok"]
    assert list(result.points["search"]) == ["projected", "projected"]
    assert (result.trials["amplification"] > 1.3 * result.trials["random_amplification"]).all()
