"""`phaseline train`: on any ranks, through stops, and within its constraints."""

import signal

import numpy as np
import pytest
from support.arrays import sparse_rows
from support.networks import Model, assert_same_model
from support.studies import TRAINING, assert_refused


def test_one_and_two_ranks_agree(train):
    words = ["--network.activation=tanh", "--train.loss=squared", "--train.batch=33"]
    alone, shared = train(*words), train(*words, ranks=2)
    np.testing.assert_allclose(shared.parameters(), alone.parameters(), atol=1e-4)
    losses = alone.arrays["history/validation_loss"]
    np.testing.assert_allclose(shared.arrays["history/validation_loss"], losses, rtol=1e-4)
    assert losses[-1] < 0.8 * losses[0]


def test_the_validation_loss_is_that_of_fresh_numpy_samples(train):
    model = train("--train.validation=2e4", "--noise.eta=0")
    random = np.random.default_rng(1)
    x = np.sign(sparse_rows(random, 20000, 8, 1)) * random.random((20000, 1))
    loss = np.linalg.norm(model(x @ model.arrays["A"].T) - x, axis=1).mean()
    assert model.arrays["history/validation_loss"][-1] == pytest.approx(loss, rel=0.03)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_a_stopped_training_resumes_bit_for_bit(cli, train, ini, output, optimizer):
    words = ["--train.steps=8000", f"--train.optimizer={optimizer}", "--train.weight_decay=0.01"]
    stopping = ["train", ini(TRAINING), f"--output={output}", *words, "--max_seconds=0.02"]
    assert cli(*stopping, check=False).returncode == 75
    assert Model(output).attrs["status"] == "stopped"
    assert_same_model(train(*words, output=output), train(*words))


def test_a_signal_stops_an_endless_training_that_needs_no_memory(cli, ini, output):
    words = ["train", ini(TRAINING), f"--output={output}", "--train.samples=1e8"]
    words += ["--train.steps=1e12", "--checkpoint_seconds=0.01", "--memory_per_rank=0.01"]
    with cli.start(*words) as job:
        job.wait_until(output.exists)
        assert job.peak_bytes() < 2**28
        job.signal(signal.SIGUSR1)
        assert job.wait().returncode == 75
    assert Model(output).attrs["step"] > 0


def test_a_constant_rate_can_take_more_steps(train, output):
    train("--train.schedule=constant", "--train.steps=77", output=output)
    extended = train("--train.schedule=constant", output=output)
    expected = train("--train.schedule=constant")
    np.testing.assert_array_equal(extended.parameters(), expected.parameters())


def test_changed_settings_are_refused(cli, train, ini, output):
    model = train(output=output)
    words = ["train", ini(TRAINING), f"--output={output}"]
    for key, value in [("train.steps", 300), ("noise.eta", 0.1), ("seed", 2)]:
        assert_refused(cli(*words, f"--{key}={value}", check=False), key, "--overwrite")
    assert_same_model(train(output=output), model)
    assert train("--train.steps=300", "--overwrite", output=output).attrs["step"] == 300


@pytest.mark.parametrize("words", ["sgd --train.rate=1e6", "adam --train.rate=1e3"])
def test_divergence_is_reported_every_time(cli, ini, output, words):
    command = ["train", ini(TRAINING), f"--output={output}", *f"--train.optimizer={words}".split()]
    for _ in range(2):
        done = cli(*command, check=False)
        assert done.returncode == 1
        assert "diverged" in done.stdout
    assert Model(output).attrs["status"] == "diverged"


@pytest.mark.parametrize(("constraint", "order"), [("frobenius", "fro"), ("spectral", 2)])
def test_stored_weights_lie_on_their_ball(train, constraint, order):
    norms = train(f"--train.constraint={constraint}", "--train.radius=0.8").norms(order)
    assert (norms <= 0.8 * (1 + 1e-5)).all()
    assert (norms > 0.75).all()


def test_a_file_that_is_all_trained_on_gives_no_validation_loss(train, arrays):
    path = f"--signal.path={arrays(x=np.random.default_rng(0).standard_normal((40, 8)))}"
    whole, split = (train(f"--signal.name={name}", path) for name in ("file", "dataset"))
    assert np.isnan(whole.arrays["history/validation_loss"]).all()
    assert np.isfinite(whole.arrays["history/training_loss"]).all()
    assert np.isfinite(split.arrays["history/validation_loss"]).all()
