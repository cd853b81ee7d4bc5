"""Figures and summaries of studies with generators and flows."""

import numpy as np
import pytest
from analysis.drawn import assert_no_text_collides, legend, line, marked, notes
from scipy import stats
from support.arrays import write_arrays
from support.priors import DENOISING, LANDSCAPE, blobs

import phaseline
from phaseline.paired import paired_psnr
from phaseline.power_law import fit_measurements
from phaseline.scenes import scenes
from phaseline.summarising.text import summary

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture
def run(cli, tmp_path):
    def result(text, *words):
        cli.run(text, *words, output=tmp_path / "result.h5")
        return phaseline.load(tmp_path / "result.h5")

    return result


def test_the_landscape_marks_both_critical_points(run):
    result = run(LANDSCAPE)
    plane = phaseline.plot(result).axes[0]
    assert line(plane, "True latent").get_xydata().tolist() == [[1, 0]]
    assert line(plane, r"$-\rho z$").get_xdata()[0] == -result.trials["spurious_ratio"][0]
    assert result.image(0, "landscape")[6, 10] < 1e-8


def test_the_measurements_get_an_exponent(run):
    text = "experiment = transition\ntrials = 200\n[problem]\nN = 64\nk = 2, 4, 8\n"
    result = run(text, "--transition.along=m", "--solver.name=omp")
    fit = fit_measurements(result.points)
    assert f"a = {fit}" in summary(result)
    assert f"a = {fit.exponent:.2f}" in legend(phaseline.plot(result))[0]
    exact = 3 * result.points["k"] ** 1.5
    points = result.points.assign(midpoint=exact, midpoint_low=exact / 2, midpoint_high=exact * 2)
    fit = fit_measurements(points)
    assert (fit.scale, fit.exponent) == pytest.approx((3, 1.5))
    assert fit.high - fit.exponent == pytest.approx(1 / np.sqrt(2))


def test_each_noise_gets_a_panel_and_paired_differences(run, priors):
    cases = "[case.a]\nsolver.label = Filter\nsolver.name = wiener\n"
    cases += "[case.b]\nsolver.label = Early\nsolver.steps = 2\n"
    words = [*priors.solving_with("affine"), "--noise.name=gaussian, rows", "--recovery.images=1"]
    result = run(DENOISING + cases, *words)
    figure = phaseline.plot(result)
    assert [axes.get_title() for axes in figure.axes[:2]] == ["gaussian noise", "rows noise"]
    assert legend(figure) == ["Early", "Filter"]
    assert_no_text_collides(figure)
    for scene in scenes(result):
        early, best = (result.trials.query(f"point == {p}") for p in scene.result.points.index)
        expected = stats.ttest_rel(best["psnr"], early["psnr"]).confidence_interval()
        (pair,) = paired_psnr(scene.result).itertuples()
        assert (pair.first, pair.second, pair.trials) == ("Filter", "Early", 4)
        assert (pair.dB_low, pair.dB_high) == pytest.approx(tuple(expected))
    assert summary(result).count("Filter - Early") == 2


def test_a_generator_shows_its_floor_and_foreign_images(run, tmp_path, priors):
    other = write_arrays(tmp_path / "other.h5", x=1 - blobs(40))
    text = "experiment = recovery\ntrials = 1\n[problem]\nm = 8, 16\n[recovery]\nimages = 1\n"
    words = [*priors.solving_with("vae"), "--solver.name=gauss_newton"]
    words.remove(f"--signal.path={priors.path}")
    cases = f"[case.a]\nsignal.path = {priors.path}\n[case.b]\nsignal.path = {other}\n"
    result = run(text + cases, *words)
    figure = phaseline.plot(result)
    own = next(axes for axes in figure.axes if axes.get_title() == "images")
    point = result.points.index[result.settings["signal.path"] == str(priors.path)][0]
    floor = (result.trials["representation_error"][point] ** 2) * (result.image(point, "x") ** 2)
    assert marked(own, "floor")[0].get_ydata()[0] == pytest.approx(floor.mean(), rel=1e-5)
    assert sum("†" in axes.get_title() for axes in figure.axes) == 2
    assert "Out of distribution" in notes(figure)


def test_trials_stand_against_both_bounds(run, priors):
    cases = "".join(
        f"[case.{name}]\nsolver.label = {name}\nsolver.model = {priors[name].path}\n"
        for name in ("affine", "flow")
    )
    result = run(DENOISING + cases, *priors.held_out, "--noise.sigma=0.3")
    panels = phaseline.plot(result).axes
    trials = result.trials[result.trials["point"].map(result.points["bound_kind"]) == "exact"]
    for axes, name in zip(panels, ["error_bound", "error_bound_published"], strict=True):
        np.testing.assert_array_equal(line(axes, "affine").get_xydata(), trials[[name, "error"]])
        assert line(axes, "affine").get_fillstyle() == "full"
        assert line(axes, "flow").get_fillstyle() == "none"
    assert "above_published" in summary(result)
