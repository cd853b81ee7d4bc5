"""Bounds for a finite data set, which is a sample, and the counts of every bound's violations."""

import numpy as np
import pytest
from numpy.linalg import norm
from scipy import stats
from support.results import assert_close_trials, edit_file
from support.studies import GENERALIZATION, SHARED

import phaseline
from phaseline.bound_checks import check_bounds
from phaseline.summarising.text import summary

# A linear network, so that its losses can be computed from its parameters.
DATA_SET = """\
experiment = generalization
trials = 1
[problem]
m = 3
[signal]
name = dataset
[operator]
name = haar
[network]
depth = 0
[train]
samples = 1e5
steps = 200
"""
ROWS = np.random.default_rng(0).normal(size=(50, 6))


def test_losses_and_bounds_count_each_row_once(arrays, study, replay):
    path = f"--signal.path={arrays(x=ROWS)}"
    result = study(DATA_SET, path, "--train.samples=1e5, 1e6")
    trials = result.trials
    assert list(trials["training_pairs"]) == [40, 40]
    assert list(trials["validation_pairs"]) == [5, 5]
    # No bound from n rows is below this multiple of M, however often the rows are repeated.
    floor = np.sqrt((2 * np.log(2) + 2 * np.log(20)) / 40) * trials["largest_loss"]
    assert (np.minimum(trials["bound"], trials["bound_net"]) > floor).all()
    assert (trials["net_centres"] <= 5).all()

    recovery = "experiment = recovery\n[problem]\nm = 6\n[operator]\nname = identity\n"
    recovery += "[signal]\nname = dataset\n[recovery]\nimages = 50\n"
    trial = replay(result, 0)
    A = trial.A_columns.reshape(6, 3).T
    weights, bias = trial.parameters[:18].reshape(6, 3), trial.scale * trial.parameters[18:]
    losses = {}
    for split, count in (("train", 40), ("validation", 5)):
        images = study(recovery, path, f"--signal.split={split}").images
        x = np.array([images[row, "x"].ravel() for row in range(count)], float)
        losses[split] = norm(x @ A.T @ weights.T + bias - x, axis=1)
    assert trials["empirical_loss"][0] == pytest.approx(losses["train"].mean(), rel=1e-5)
    interval = stats.ttest_1samp(losses["validation"], 0).confidence_interval()
    assert (trials["expected_loss_low"][0], trials["expected_loss_high"][0]) == pytest.approx(
        interval, rel=1e-4
    )


def test_a_short_training_set_counts_only_the_rows_that_it_drew(arrays, study):
    overrides = [f"--signal.path={arrays(x=ROWS)}", "--train.samples=40", "--train.steps=1"]
    counts = study(DATA_SET, *overrides, "--trials=30").trials["training_pairs"]
    assert counts.mean() == pytest.approx(40 * (1 - (39 / 40) ** 40), abs=1.2)


def test_a_file_is_split_as_a_data_set_is(arrays, study):
    path = f"--signal.path={arrays(x=ROWS)}"
    from_file = study(DATA_SET, path, "--signal.name=file", SHARED, ranks=2)
    columns = ["training_pairs", "empirical_loss", "expected_loss", "bound", "bound_net"]
    assert_close_trials(from_file, study(DATA_SET, path), *columns, rtol=1e-3)


def test_a_data_set_of_noise_is_a_sample_too(arrays, study):
    noise = ["--noise.name=dataset", "--noise.eta=", f"--noise.path={arrays(x=ROWS / 100)}"]
    trials = study(GENERALIZATION, *noise, "--train.samples=1e4").trials
    assert list(trials["training_pairs"]) == [40, 40]
    assert list(trials["validation_pairs"]) == [5, 5]


@pytest.mark.parametrize("name", ["bound", "bound_net", "bound_published"])
def test_a_violation_of_any_bound_is_counted_and_shown(cli, study, output, name):
    overrides = ["--train.samples=8", "--train.steps=1000", "--generalization.net_samples=100"]
    assert study(GENERALIZATION, *overrides, output=output).trials["gap_low"].min() > 0
    with edit_file(output) as file:
        file["trials"][name][0] = 0
    process = cli.run(GENERALIZATION, *overrides, "--trials=3", output=output)
    assert f"{name}_median" in process.stdout
    result = phaseline.load(output)
    expected = {key: int(key == name) for key in ("bound", "bound_net", "bound_published")}
    assert {key: result.points[f"{key}_violations"][0] for key in expected} == expected
    assert result.points["violations"][0] == (name != "bound_published")
    counts = {check.bound: check.violation_count for check in check_bounds(result)}
    assert counts == {**expected, "lipschitz_bound": 0}
    assert [name, "gap", "3", "trials", "1"] in [
        line.split()[:5] for line in summary(result).splitlines()
    ]


def test_the_coherence_bound_is_only_for_a_converged_solve(study):
    text = "experiment = recovery\ntrials = 4\n[problem]\nN = 128\nm = 64\nk = 2\n"
    text += "[operator]\nname = spikes_hadamard\n[noise]\nname = bounded\neta = 1e-3\n"
    result = study(text, "--solver.name=bpdn", "--solver.max_iterations=1, 1e5")
    bounds = result.by_point("error_bound")
    assert np.isnan(bounds[0]).all()
    assert (result.by_point("error")[1] < bounds[1]).all()
    np.testing.assert_array_equal(result.points["error_bound_violations"], [np.nan, 0])
    (check,) = check_bounds(phaseline.load(result.path))
    assert (check.checked_count, check.violation_count) == (4, 0)


def test_the_published_dictionary_bound_is_counted_as_violated(study):
    text = "experiment = recovery\ntrials = 4\n[problem]\nN = 1000\ndelta = 1\nk = 0\n"
    text += (
        "[signal]\nname = convolutional\natoms = 1\nlength = 1000\n[operator]\nname = identity\n"
    )
    text += "[noise]\nname = gaussian\nsigma = 0.1\n[solver]\nname = csdl\nradius = 3.16\n"
    checks = check_bounds(phaseline.load(study(text).path))
    assert {check.bound: check.violation_count for check in checks} == {
        "bound_dependent": 0,
        "bound_independent": 0,
        "bound_independent_published": 1,
    }
