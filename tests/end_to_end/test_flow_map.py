"""With an affine flow, the most probable image and the bounds on its error have closed forms."""

import numpy as np
import pytest
from support.priors import DENOISING, normal_law

SOLVERS = """
[case.filter]
solver.name = wiener
[case.map]
solver.method = adam, lbfgs
solver.over = pixels, latent
solver.steps = 3000
"""
PLACES = np.arange(64)
# Overrides, and the covariance of the noise that they give.
NOISES = {
    "white": ("", 0.01 * np.eye(64)),
    "sensing": ("--operator.name=gaussian --problem.m=20", 0.01 * np.eye(20)),
    "rows": (
        "--noise.name=rows --noise.period=5",
        np.diag(0.01 * np.exp(2 * np.sin(2 * np.pi * (PLACES // 8) / 5))),
    ),
    "correlated": ("--noise.name=correlated", 0.01 * 0.9 ** abs(PLACES - PLACES[:, None])),
}


def assert_at_the_mode(result, instance, affine, noise_mean, noise_precision):
    """Every estimate is within a twentieth of a posterior deviation, over all pixels together."""
    mean, precision = normal_law(affine)
    weighted = instance.A.T @ noise_precision
    posterior = precision + weighted @ instance.A
    mode = mean + np.linalg.solve(
        posterior, weighted @ (instance.y - noise_mean - instance.A @ mean)
    )
    assert len(result) == 5
    for row in range(5):
        way = result.images[row, "estimate"] - mode
        assert np.sqrt(way @ posterior @ way) < 0.05


@pytest.mark.parametrize("noise", NOISES)
def test_every_method_finds_the_closed_form(study, replay, priors, noise):
    words, covariance = NOISES[noise]
    words = [*words.split(), "--trials=1", "--recovery.images=1", *priors.solving_with("affine")]
    result = study(DENOISING + SOLVERS, *words)
    precision = np.linalg.inv(covariance)
    assert_at_the_mode(result, replay(result, 0), priors["affine"], 0, precision)


def test_learned_noise_has_the_closed_form_too(study, replay, priors):
    affine = priors["affine"]
    text = DENOISING.replace("gaussian\nsigma = 0.1", f"flow\nmodel = {affine.path}") + SOLVERS
    result = study(text, "--trials=1", "--recovery.images=1", *priors.solving_with("affine"))
    assert_at_the_mode(result, replay(result, 0), affine, *normal_law(affine))


def test_only_the_corrected_bound_holds_away_from_the_mode(study, replay, priors):
    words = [*priors.solving_with("affine"), "--solver.method=lbfgs", "--trials=30"]
    result = study(DENOISING, *words, "--noise.sigma=0.3")
    trials = result.trials
    assert list(result.points["bound_kind"]) == ["exact"]
    assert trials["concave"].all()
    assert (trials["error"] <= trials["error_bound"]).all()
    assert (trials["error"] > trials["error_bound_published"]).mean() > 0.2

    instance, (mean, precision) = replay(result, 0), normal_law(priors["affine"])
    x, way, noise = instance.x, instance.estimate - instance.x, instance.y - instance.x
    mu = way @ precision @ way / (way @ way)
    lengths = np.linalg.norm([noise - 0.09 * precision @ (x - mean), noise], axis=1)
    np.testing.assert_allclose(
        [instance.concavity, instance.error_bound, instance.error_bound_published],
        [mu, *lengths / (1 + 0.09 * mu) / np.linalg.norm(x)],
        rtol=1e-2,
    )


def test_the_two_bounds_agree_at_the_mode(study, priors, arrays):
    mode = normal_law(priors["affine"])[0].reshape(1, 8, 8)
    words = ["--signal.name=file", f"--signal.path={arrays(x=mode)}", "--solver.method=lbfgs"]
    trials = study(
        DENOISING, *words, f"--solver.model={priors['affine'].path}", "--trials=1"
    ).trials
    np.testing.assert_allclose(trials["error_bound"], trials["error_bound_published"], rtol=1e-3)
    assert (trials["error"] <= trials["error_bound_published"]).all()


def test_the_bound_of_another_flow_is_called_a_heuristic(study, priors):
    result = study(DENOISING, *priors.solving_with("flow"), "--solver.steps=20")
    assert list(result.points["bound_kind"]) == ["heuristic"]
