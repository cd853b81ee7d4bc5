"""Kept images, and the figures of studies on them."""

import io

import numpy as np
import pandas as pd
import pytest
from analysis.drawn import assert_no_text_collides, draw, legend, line, marked, notes
from support.results import Result as RawResult

import phaseline
from phaseline import grid

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def tiles(figure):
    return [axes for axes in figure.axes if axes.get_gid() == "tile"]


def shown(axes):
    return axes.images[0].get_array()


def test_images_come_in_their_shape(study, analyze):
    result, raw = phaseline.load(study("methods")), RawResult(study("methods"))
    assert result.images[["point", "trial"]].drop_duplicates().to_numpy().tolist() == [
        [point, trial] for point in (0, 1) for trial in (0, 1)
    ]
    for (row, name), pixels in raw.images.items():
        np.testing.assert_array_equal(result.image(row, name), pixels.reshape(16, 24), strict=True)
    table = pd.read_csv(io.StringIO(analyze("export", result.path, "--table=images")[1]))
    exported = table.query("row == 4 and name == 'estimate'")["value"]
    np.testing.assert_array_equal(np.float32(exported), raw.images[4, "estimate"])
    assert phaseline.load(study("attacked_line")).image(0, "perturbed_x").shape == (20,)


def test_an_image_that_was_not_kept_is_refused(study, analyze):
    with pytest.raises(phaseline.AnalysisError, match="no image noise, only x, estimate"):
        phaseline.load(study("methods")).image(0, "noise")
    plain = phaseline.load(study("lone"))
    assert plain.images.empty
    with pytest.raises(phaseline.AnalysisError, match="nor any other"):
        plain.image(0)
    assert analyze("export", plain.path, "--table=images")[1] == "row,name,entry,value\n"
    assert analyze("plot", plain.path, "--kind=images")[0] == 2


def test_each_pattern_has_its_curve_and_its_own_back_projection(study):
    result, figure = phaseline.load(study("sampled")), draw(study("sampled"))
    own = result.points[result.points["operator.pattern"] == "uniform"]
    x, psnr = line(figure.axes[0], "pattern = uniform").get_data()
    assert (list(x), list(psnr)) == (list(own["delta"]), list(own["psnr_mean"]))
    truth, _, estimate, _, back = tiles(figure)[:5]
    row = 3 * own.index[0]
    assert (truth.get_ylabel(), estimate.get_title()) == ("δ = 0.2", "pattern = uniform")
    assert estimate.get_xlabel() == f"{result.trials['psnr'][row]:.1f} dB"
    for axes, name in ((truth, "x"), (estimate, "estimate"), (back, "back_projection")):
        np.testing.assert_array_equal(shown(axes), result.image(row, name))
    alone = draw(study("sampled"), "images")
    assert len(tiles(alone)) == 15
    assert ["holds more images" in notes(page) for page in (figure, alone)] == [True, False]


def test_methods_with_no_axis_get_bars_and_a_row_for_each_trial(study):
    figure = draw(study("methods"))
    heights = [bar.get_height() for bar in figure.axes[0].patches]
    assert heights == list(phaseline.load(study("methods")).points["psnr_mean"])
    titles = [axes.get_title() for axes in tiles(figure)]
    assert titles == ["Truth", "Back-projection", "firenet", "fista"] * 2


def test_a_label_stands_for_the_keys_that_it_fixes(study):
    result = phaseline.load(study("sampled"))
    is_uniform = result.settings["operator.pattern"] == "uniform"
    result.settings["operator.pattern"] = "uniform"
    result.settings["solver.lambda"] = np.where(is_uniform, 0.1, 0.2)
    result.settings["solver.label"] = np.where(is_uniform, "Weak", "Strong")
    assert grid.swept_keys(result) == ["solver.name", "problem.delta"]
    assert legend(phaseline.plot(result)) == ["Strong", "Weak"]
    result.settings["solver.label"] = "Ours"
    assert legend(phaseline.plot(result)) == ["lambda = 0.2", "lambda = 0.1"]
    result.settings["solver.name"] = np.where(is_uniform, "ista", "fista")
    assert legend(phaseline.plot(result)) == ["Ours (fista)", "Ours (ista)"]


def test_the_stability_figure_names_a_gradient_free_search(study, analyze):
    result, figure = phaseline.load(study("attacked")), draw(study("attacked"))
    assert legend(figure)[:2] == ["firenet", "omp (gradient-free search)"]
    own = result.points[result.points["solver.name"] == "firenet"]
    x, gains = line(figure.axes[0], "firenet").get_data()
    assert x == pytest.approx([0.01, 0.1])
    assert list(gains) == list(own["amplification_median"])
    control = marked(figure.axes[0], "Random")[0]
    assert list(control.get_ydata()) == list(own["random_amplification_median"])
    row = 3 * own.index[-1]
    for axes, name in zip(
        tiles(figure)[1::2], ("estimate", "perturbed_x", "perturbed_estimate"), strict=True
    ):
        np.testing.assert_array_equal(shown(axes), result.image(row, name))
    assert "gradient_free" in analyze("summary", result.path)[1]
    alone = draw(result.path, "images")
    assert len(tiles(alone)) == 11
    assert_no_text_collides(alone)


def test_the_reference_slopes_are_rates_only(study):
    figure = draw(study("restarts"))
    assert {"No restarts", "4 restarts, p = 5"} < set(legend(figure))
    assert "rates only" in notes(figure)
    n, power = line(figure.axes[0], "$1/n$ (rate only)").get_data()
    assert n * power == pytest.approx(power[0])
    n, exponential = line(figure.axes[0], "$e^{-n/p}$ (rate only)").get_data()
    assert np.log(exponential) == pytest.approx(-n / 5)


def test_the_barriers_table_has_absolute_errors(study, analyze):
    rows = [row.split() for row in analyze("summary", study("barrier"))[1].splitlines()]
    assert ["3", "30", "1.5000e-03", "1.5000e-03"] in rows
    errors = line(draw(study("barrier")).axes[0], "Measured").get_ydata()
    assert errors == pytest.approx([0.15, 0.15, 1.5e-3, 1.5e-3], rel=1e-5)
