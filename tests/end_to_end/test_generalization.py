"""The `generalization` experiment, against norms and bounds recomputed from the trained model."""

import numpy as np
import pytest
from numpy.linalg import norm
from support.bounds import Regressor
from support.results import assert_close_trials
from support.studies import GENERALIZATION, SHARED

NO_NET = "--generalization.net_samples=0"
BOUNDS = ["bound", "bound_published", "bound_net"]


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
def test_norms_and_bounds_are_those_of_the_trained_model(study, train, replay, activation):
    choice = f"--network.activation={activation}"
    model, result = train(choice), study(GENERALIZATION, choice, NO_NET)
    trial = replay(result, 0)
    np.testing.assert_array_equal(trial.parameters, model.parameters())
    np.testing.assert_array_equal(trial.A_columns.reshape(8, 6).T, model.arrays["A"])

    gain, offset = norm(model.arrays["A"], 2), norm(model(np.zeros(6)))
    regressor = Regressor(8, 1, model.lipschitz_bound(), gain, eta=0.01, offset=offset)
    seen, fresh = (model.arrays[f"history/{kind}_loss"][-1] for kind in ("training", "validation"))
    expected = {
        "empirical_loss": seen,
        "expected_loss": fresh,
        "gap": abs(fresh - seen),
        "frobenius_product": model.norms("fro").prod(),
        "spectral_product": model.norms(2).prod(),
        "lipschitz_bound": regressor.lipschitz,
        "operator_norm": gain,
        "largest_loss": regressor.largest_loss,
        "bound": np.exp(regressor.log_bound(500)),
        "vacuous": int(np.exp(regressor.log_bound(500)) >= regressor.largest_loss),
        "log10_samples_needed": regressor.log10_samples_needed(),
    }
    assert {name: result.trials[name][0] for name in expected} == pytest.approx(expected)


def test_the_gap_is_under_bounds_that_are_not_vacuous(study):
    words = ["--operator.name=haar", "--train.constraint=spectral", "--train.samples=2e5"]
    result = study(GENERALIZATION, *words, "--train.validation=5e4")
    trials = result.trials
    assert not trials["vacuous"].any()
    for name in ["bound", "bound_net"]:
        assert (trials["gap_high"] < trials[name]).all()
        assert (trials[name] < 0.6).all()
    assert result.points["violations"][0] == 0


def test_no_sampled_pair_beats_the_lipschitz_bound(study):
    kinds = "--network.activation=linear, relu, tanh, sigmoid, softmax, softplus"
    words = ["--network.hidden=", "--network.depth=0, 1, 3", "--network.width=8", NO_NET]
    result = study(GENERALIZATION, kinds, *words)
    share = result.trials["lipschitz_sampled"] / result.trials["lipschitz_bound"]
    assert ((share > 0) & (share <= 1 + 1e-9)).all()
    # A single linear layer attains its bound.
    assert share[result.by_trial("network.depth") == 0].min() > 0.97


def test_few_samples_overfit(study):
    words = ["--train.samples=8, 1e4", "--train.steps=1000", "--train.validation=5000", NO_NET]
    result = study(GENERALIZATION, *words)
    assert result.by_point("gap_low")[0].min() > result.by_point("gap_high")[1].max()


def test_unbounded_noise_or_signals_have_no_bound(study):
    cases = "[case.noise]\nnoise.name = gaussian\nnoise.sigma = 0.01\n"
    cases += "[case.signal]\nsignal.name = sparse\nsignal.amplitude = gaussian\n"
    trials = study(GENERALIZATION + cases).trials
    assert np.isfinite(trials["gap"]).all()
    assert np.isnan([trials[name] for name in BOUNDS]).all()


def test_a_diverged_trial_is_shown_and_has_no_numbers(cli, study):
    result = study(GENERALIZATION, "--train.rate=0.003, 1e9", NO_NET)
    assert list(result.points["diverged"]) == [0, 2]
    assert list(np.isnan(result.points["gap_median"])) == [False, True]
    assert "diverged: 2 trials" in cli("status", result.path).stdout


def test_shared_trials_agree(study):
    words = [GENERALIZATION, "--network.activation=tanh", "--train.loss=squared"]
    words += ["--generalization.net_samples=2001"]
    columns = ["empirical_loss", "expected_loss", "lipschitz_bound", "net_centres", *BOUNDS]
    assert_close_trials(study(*words, SHARED, ranks=2), study(*words), *columns, rtol=1e-3)


def test_lipschitz_constant_is_in_the_units_of_y(study, replay):
    """Downsampling shrinks y, so training rescales it. The slope must be that of the whole map."""
    linear = [
        "--network.hidden=",
        "--network.depth=0",
        "--train.loss=squared",
        "--train.steps=2000",
    ]
    sizes = ["--operator.name=downsampling", "--problem.m=4", "--noise.eta=1e-6"]
    result = study(GENERALIZATION, *linear, *sizes, NO_NET, "--train.samples=5000")
    # For uncorrelated entries, the best linear map is the pseudo-inverse.
    best = norm(np.linalg.pinv(replay(result, 0).A_columns.reshape(8, 4).T), 2)
    assert best > 1.4
    assert result.trials["lipschitz_bound"] == pytest.approx(best, rel=0.05)
    assert result.trials["lipschitz_sampled"] == pytest.approx(best, rel=0.05)
