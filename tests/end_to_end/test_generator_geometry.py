"""The landscape of a random generator's objective, and the concentration of its layers."""

import numpy as np
import pytest
from support.priors import GENERATIVE, LANDSCAPE
from support.studies import GEOMETRY

# For the depths 2 to 5, from the recursion of Hand and Voroninski (2018).
RHO = {
    "linear": [0.318310, 0.493731, 0.604826, 0.680954],
    "magnitude": [0.669152, 0.715920, 0.757081, 0.790939],
}


def generate(instance, z):
    """G(z), for z or each of its columns."""
    for layer in range(int(instance.settings["signal.depth"])):
        z = np.maximum(getattr(instance, f"weights_{layer}") @ z, 0)
    return z


@pytest.mark.parametrize("link", RHO)
def test_the_second_critical_point_lies_at_the_tabulated_place(study, link):
    sizes = "--problem.N=500 --problem.m=500 --signal.width=500 --trials=30 --geometry.grid=2"
    result = study(LANDSCAPE, *sizes.split(), "--signal.depth=2, 3, 4, 5", f"--link.name={link}")
    points = result.points
    np.testing.assert_allclose(points["spurious_ratio_theory"], RHO[link], atol=1e-6)
    margins = points["spurious_ratio_high"] - points["spurious_ratio"]
    assert (margins < 0.06).all()
    assert (abs(points["spurious_ratio"] - RHO[link]) < 1.5 * margins).all()
    assert (points["spurious_slope_median"] < 0.15).all()


@pytest.mark.parametrize("link", RHO)
def test_the_landscape_is_the_objective_along_the_true_latent(study, replay, link):
    result = study(LANDSCAPE, f"--link.name={link}")
    instance = replay(result, 0)
    places = np.linspace(-1.5, 1.5, 13)
    u = instance.A @ generate(instance, np.outer(instance.true_latent, places))
    misfits = ((abs(u) if link == "magnitude" else u).T - instance.y) ** 2
    expected = misfits.sum(axis=1) / (instance.y @ instance.y)
    np.testing.assert_allclose(
        result.images[0, "landscape"].reshape(13, 13)[6], expected, atol=1e-4
    )
    vertex = np.polyfit(places[:7], expected[:7], 2)
    assert result.trials["spurious_ratio"][0] == pytest.approx(vertex[1] / vertex[0] / 2, rel=1e-3)


@pytest.mark.parametrize("link", RHO)
def test_negation_escapes_where_plain_descent_is_trapped(study, replay, link):
    sizes = "--problem.k=2 --problem.N=1000 --problem.m=600 --signal.width=500 --trials=40"
    words = [*sizes.split(), f"--link.name={link}", "--solver.max_iterations=200"]
    result = study(GENERATIVE, *words, "--solver.negation=false, true")
    plain, negating = result.by_point("success")
    assert negating.all()
    assert (plain == 0).sum() >= 3
    # G(z) and G(-z) are equally long, and the cosine between them is the linear link's rho.
    rho, cosine = RHO[link][0], RHO["linear"][0]
    errors = result.by_point("error")[0][plain == 0]
    assert np.median(errors) == pytest.approx(np.sqrt(1 + rho**2 - 2 * rho * cosine), abs=0.03)
    trapped = replay(result, np.flatnonzero(plain == 0)[0])
    assert trapped.latent @ trapped.true_latent < 0


def test_the_weight_distribution_error_falls_as_the_root_of_the_rows(study):
    words = ["--geometry.name=weight_distribution", "--problem.k=4", "--trials=30"]
    points = study(GEOMETRY, *words, "--problem.N=64, 256, 1024, 4096, 16384").points
    slope = np.polyfit(np.log(points["N"]), np.log(points["deviation_lower_median"]), 1)[0]
    assert slope == pytest.approx(-0.5, abs=0.04)


def test_a_replay_holds_the_generator_and_its_latent(study, replay):
    instance = replay(study(GENERATIVE, "--signal.depth=3", "--trials=2"), 1)
    np.testing.assert_allclose(generate(instance, instance.true_latent), instance.x, atol=1e-6)
    np.testing.assert_allclose(generate(instance, instance.latent), instance.estimate, atol=1e-6)
    for weights in (instance.weights_1, instance.weights_2):
        assert weights.var() * len(weights) == pytest.approx(1, abs=0.05)
