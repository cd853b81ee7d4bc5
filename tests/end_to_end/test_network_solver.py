"""The solver `network` is the model file's function, for that model's operator alone."""

import numpy as np
import pytest
from support.results import assert_close_trials
from support.studies import SHARED, TRAINING, assert_refused

STUDY = "experiment = recovery\ntrials = 3\n" + TRAINING.partition("[network]")[0]
STUDY += "[operator]\nfixed = true\n[solver]\nname = network\n"


@pytest.mark.parametrize(
    ("hidden", "last", "problem"),
    [
        ("relu", "linear", "--signal.scale=1e-6 --noise.eta=1e-8"),
        ("softplus", "linear", "--signal.complex=true"),
        ("sigmoid", "tanh", "--operator.name=fourier"),
        ("softmax", "sigmoid", "--operator.name=sparse"),
    ],
)
def test_the_estimate_is_the_model_in_numpy(train, study, replay, hidden, last, problem):
    model = train(f"--network.activation={hidden}", f"--network.output={last}", *problem.split())
    trial = replay(study(STUDY, f"--solver.model={model.path}", *problem.split()), 2)
    assert model.activations == [hidden, hidden, last]
    np.testing.assert_array_equal(trial.A, model.arrays["A"])
    np.testing.assert_allclose(trial.estimate.view(float), model(trial.y), 0, 1e-5 * model.scale)


def test_only_the_operator_of_the_training_is_accepted(cli, train, study, output):
    words = [STUDY, f"--solver.model={train().path}"]
    for change, key in [
        ("--operator.name=haar", "operator.name"),
        ("--problem.m=5", "problem.m"),
        ("--seed=2", "operator.seed"),
        ("--operator.correlation=0.5", "operator.correlation"),
        ("--operator.fixed=false", "operator.fixed"),
    ]:
        assert_refused(cli.run(*words, change, output=output, check=False), key)
    words += ["--seed=2", "--operator.seed=1", "--problem.k=1, 2"]
    assert_close_trials(study(*words, SHARED, ranks=2), study(*words), "error", rtol=1e-5)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [("--train.steps=1e9 --max_seconds=0.05", "unfinished"), ("--train.rate=1e9", "diverged")],
)
def test_a_failed_training_is_refused(cli, train, output, words, phrase):
    model = train(*words.split(), check=False)
    done = cli.run(STUDY, f"--solver.model={model.path}", output=output, check=False)
    assert_refused(done, phrase, model.path.name)


def test_another_kind_of_file_is_refused(cli, train, arrays, output):
    cut = train().path
    cut.write_bytes(cut.read_bytes()[:5000])
    for path in (cut, arrays(A=np.eye(2))):
        done = cli.run(STUDY, f"--solver.model={path}", output=output, check=False)
        assert_refused(done, path.name, "model")
