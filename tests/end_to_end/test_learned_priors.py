"""Generators and flows that are trained or imported, and the rows that they may be tested on."""

import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy import optimize, stats
from support.networks import ACTIVATIONS, Model, assert_same_model
from support.priors import DENOISING, ROWS, normal_law
from support.studies import assert_refused

SPLITS = {"test": 60, "validation": 60, "train": 480}
SENSING = "experiment = recovery\ntrials = 4\n[problem]\nm = 24\n[solver]\nname = gauss_newton\n"


def decode(model, z):
    layers = zip(model.weights, model.biases, model.activations, strict=True)
    for weight, bias, name in list(layers)[: model.attrs["used_layers"]]:
        z = ACTIVATIONS[name][0](z @ weight.T + bias)
    return z


@pytest.fixture
def split(study, priors):
    """The numbers of the images that a split draws."""

    def rows(name):
        words = [f"--signal.split={name}", f"--trials={SPLITS[name]}", f"--recovery.images={ROWS}"]
        words += ["--solver.name=fista", "--solver.max_iterations=1"]
        images = study(DENOISING, *priors.held_out, *words).images
        numbers = {image.astype(np.float32).tobytes(): i for i, image in enumerate(priors.images)}
        return [numbers[images[row, "x"].tobytes()] for row in range(SPLITS[name])]

    return rows


def test_splits_share_out_every_row_once(split):
    assert sorted(row for name in SPLITS for row in split(name)) == list(range(ROWS))


def test_an_affine_flow_is_the_normal_law_of_the_training_rows(priors, split):
    x = priors.images[split("train")]
    cell = np.eye(64) / 255**2 / 12
    covariance = np.cov(x.T, bias=True) + cell
    mean, precision = normal_law(priors["affine"])
    np.testing.assert_allclose(mean, x.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(np.linalg.inv(precision), covariance, atol=1e-6)
    law = stats.multivariate_normal(x.mean(axis=0), covariance)
    nats = -law.logpdf(priors.images[split("validation")]).mean() + np.sum(precision * cell) / 2
    bits = priors["affine"].arrays["history/validation_loss"][-1]
    assert bits == pytest.approx(nats / 64 / np.log(2) + np.log2(255), abs=0.005)


def test_a_flow_learns_more_than_independent_pixels(priors):
    independent = np.log2(255 * priors.images.std(axis=0) * np.sqrt(2 * np.pi * np.e)).mean()
    grain = np.log2(255 * 0.02 * np.sqrt(2 * np.pi * np.e))
    assert grain < priors["flow"].arrays["history/validation_loss"][-1] < independent - 1


def test_a_stopped_flow_resumes_bit_for_bit(cli, priors, output):
    words = priors.training("flow", output)
    for seconds in (0.02, 0.05, 0.2, 1, 5):  # a slow machine may stop before the first step
        assert cli(*words, f"--max_seconds={seconds}", check=False).returncode == 75
        if output.exists():
            break
    assert Model(output).attrs["step"] < 400
    cli(*words)
    assert_same_model(Model(output), priors["flow"])


@pytest.mark.parametrize("name", ["vae", "gan", "flow"])
def test_a_trained_prior_beats_the_mean_image(study, priors, name):
    words = ["--solver.name=flow_map", "--solver.sigma=0.03", "--trials=10"]
    restarts = ["--solver.restarts=5", "--solver.rate=0.1"] * (name != "flow")
    result = study(SENSING, *priors.solving_with(name), *words, *restarts)
    assert result.points["risk_mean"][0] < priors.images.var(axis=0).mean() / 2


def test_representation_error_is_the_distance_to_the_range(study, replay, priors):
    result = study(SENSING, *priors.solving_with("vae"), "--problem.m=4")
    instance, model = replay(result, 0), priors["vae"]
    starts = np.random.default_rng(0).standard_normal((8, 3))
    fits = [optimize.least_squares(lambda z: decode(model, z) - instance.x, z) for z in starts]
    nearest = instance.x + min(fits, key=lambda fit: fit.cost).fun
    distances = np.linalg.norm([instance.x - nearest, instance.estimate - nearest], axis=1)
    np.testing.assert_allclose(
        [instance.representation_error, instance.optimization_error],
        distances / np.linalg.norm(instance.x),
        rtol=0.02,
    )
    assert (result.trials["representation_error"] <= result.trials["error"]).all()


def test_an_imported_generator_is_a_signal_and_a_prior(study, replay, arrays, tmp_path):
    random = np.random.default_rng(0)
    shapes = {"0.weight": (20, 3), "0.bias": 20, "2.weight": (48, 20), "2.bias": 48}
    state = {name: random.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()}

    def generate(z):
        hidden = np.tanh(z @ state["0.weight"].T + state["0.bias"])
        return hidden @ state["2.weight"].T + state["2.bias"]

    z = random.standard_normal((4, 3))
    save_file(state, tmp_path / "g.safetensors")
    np.savez(tmp_path / "pairs.npz", z=z, x=generate(z))
    words = "import g.safetensors --as generator --hidden-activation tanh --check pairs.npz"
    words += " --output-activation linear --output g.h5"
    subprocess.run([sys.executable, "-m", "phaseline", *words.split()], check=True, cwd=tmp_path)

    drawn = study(SENSING, "--signal.name=generator", f"--signal.model={tmp_path / 'g.h5'}")
    instance = replay(drawn, 0)
    np.testing.assert_allclose(generate(instance.true_latent), instance.x, atol=1e-5)
    assert drawn.trials["success"].all()
    own = ["--signal.name=file", f"--signal.path={arrays(x=generate(z))}"]
    solved = study(SENSING, *own, f"--solver.model={tmp_path / 'g.h5'}")
    assert solved.trials["success"].all()
    assert solved.trials["representation_error"].max() < 1e-4


@pytest.mark.parametrize("word", ["--signal.name=file", "--signal.held_out=0.3"])
def test_a_test_on_training_rows_is_refused(cli, priors, output, word):
    words = [f"--signal.path={priors.path}", f"--solver.model={priors['vae'].path}", word]
    done = cli.run(SENSING + "[signal]\nname = dataset\n", *words, output=output, check=False)
    assert_refused(done, "solver.model was trained on", "held_out = 0.1")
