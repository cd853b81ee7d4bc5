"""Fitted transitions, comparisons of solvers, geometry and generalization."""

import numpy as np
import pytest
from analysis.drawn import assert_no_text_collides, draw, legend, line, marked, notes, shade_at
from support.results import edit_file

import phaseline
from phaseline.kinds import choose_kind, possible_kinds

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
OWN_LABEL = "_a $x^$"


def points_of(path):
    return phaseline.load(path).points


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("solvers", "phase"),
        ("along_noise", "midpoint"),
        ("along_m", "measurements"),
        ("noisy", "curve"),
        ("race", "map"),
        ("nets", "geometry"),
        ("estimators", "geometry"),
        ("samples", "bounds"),
        ("widths", "architecture"),
        ("floor", "noise"),
        ("diverged", "bounds"),
        ("sampled", "quality"),
        ("methods", "quality"),
        ("volumes", "quality"),
        ("restarts", "convergence"),
        ("attacked", "stability"),
        ("attacked_line", "stability"),
        ("barrier", "barrier"),
    ],
)
def test_each_study_has_its_figure_summary_and_tables(study, analyze, name, kind):
    assert choose_kind(phaseline.load(study(name))) == kind
    assert_no_text_collides(draw(study(name)))
    for words in (["summary"], ["export"], ["export", "--table=trials"]):
        assert analyze(*words, study(name))[0] == 0


@pytest.mark.parametrize("name", ["along_m", "nets", "floor", "methods", "attacked", "barrier"])
def test_a_study_with_no_trials_yet_draws_in_every_kind(study, cli, analyze, tmp_path, name):
    path = tmp_path / "empty.h5"
    text = phaseline.load(study(name)).attributes["input"]
    cli.run(text, "--max_seconds=1e-9", output=path, check=False)
    for kind in possible_kinds(phaseline.load(path)):
        assert "Partial result: 0 of" in notes(draw(path, kind))
    assert "Partial result" in analyze("summary", path)[1]


def test_each_solver_has_a_curve_and_theory_keeps_to_its_own(study, analyze):
    points, figure = points_of(study("solvers")), draw(study("solvers"))
    (axes,) = figure.axes
    for name in ("basis_pursuit", "omp"):
        own = points[points["solver.name"] == name]
        assert line(axes, name).get_ydata() == pytest.approx(own["midpoint"] / own["m"])
    assert "Theory applies to: basis_pursuit." in notes(figure)
    # Least squares on the support works up to k = m, where the default range ends.
    assert line(axes, "oracle").get_ydata() == pytest.approx([10.5 / 10, 20.5 / 20])
    assert any(text.endswith(r"_a \$x^\$") for text in legend(figure))
    assert f"\n{OWN_LABEL}\n" in analyze("summary", study("solvers"))[1]


@pytest.mark.parametrize(("name", "sign"), [("along_m", 1), ("along_noise", -1)])
def test_the_fitted_curve_is_the_stored_logistic_beside_its_trials(study, name, sign):
    result = phaseline.load(study(name))
    point, (axes,) = result.points.iloc[0], draw(study(name), "curve").axes
    x, success = axes.lines[0].get_data()
    place = x - point["midpoint"]
    if name == "along_noise":
        assert axes.get_xscale() == "log"
        place = np.log(x / point["midpoint"]) * point["midpoint"]
    logits = np.log(success / (1 - success))
    assert logits == pytest.approx(sign * np.pi / 3**0.5 * place / point["width"], abs=1e-6)
    colour = axes.lines[0].get_color()
    bins = [
        item for item in axes.lines if item.get_label() == "_bin" and item.get_color() == colour
    ]
    rates = [item.get_ydata()[0] for item in bins]
    assert (rates[0], rates[-1]) == ((0, 1) if sign > 0 else (1, 0))
    bar = next(
        item for item in axes.lines if item.get_marker() == "|" and item.get_color() == colour
    )
    assert bar.get_xdata() == pytest.approx([point["midpoint_low"], point["midpoint_high"]])


def test_midpoints_along_noise_and_a_point_that_never_succeeds(study):
    (axes,) = draw(study("along_noise")).axes
    midpoints = points_of(study("along_noise"))["midpoint"].to_numpy()
    assert line(axes, "Measured").get_ydata() == pytest.approx(midpoints, nan_ok=True)
    (mark,) = marked(axes, "No crossing: fails")
    assert mark.get_xdata()[0] == 19 < axes.get_xlim()[1]
    assert mark.get_ydata()[0] < 0.5


def test_predictions_reach_far_beyond_the_measurements(study):
    result, (axes,) = phaseline.load(study("along_m")), draw(study("along_m")).axes
    table = result.theory["measurements"].query("point == 0")
    assert line(axes, "From covering").get_ydata() == pytest.approx(table["m_covering"])
    assert line(axes, "Exact").get_ydata() == pytest.approx(result.points["midpoint_theory"])
    assert axes.get_xlim()[1] > 1e12
    assert np.array_equal(*line(axes, "$m = N$").get_data())


def test_a_key_that_follows_the_noise_splits_no_curve(study):
    figure = draw(study("noisy"))
    errors = figure.axes[1]
    assert legend(figure)[:3] == ["lasso", "omp", "Success threshold"]
    assert (errors.get_xscale(), errors.get_yscale()) == ("log", "log")
    assert list(line(errors, "lasso").get_xdata()) == [1e-4, 1e-3, 1e-2]


def test_the_coherence_bound_ends_at_its_limit_and_open_ends_reach_the_frame(study):
    figure = draw(study("bounded"))
    errors, bounds = figure.axes[1], points_of(study("bounded"))["error_bound_median"]
    assert line(errors, "Coherence bound").get_ydata() == pytest.approx(
        [*bounds[:2], np.nan, np.nan], nan_ok=True
    )
    assert line(errors, "Coherence limit").get_xdata()[0] == 2
    errors.set_ylim(1e-9, 50)
    figure.draw_without_rendering()
    bars = [item for item in errors.collections if item.get_gid() == "open ends"]
    assert {item.get_segments()[0][1, 1] for item in bars} == {1e-9, 50}


def test_the_map_shows_the_fastest_solver_that_succeeds(copy_of):
    path = copy_of("race")
    with edit_file(path) as file:  # Six cells of basis_pursuit, then those of omp.
        file["points/success_rate"][:] = [1, 0.9, 0.8, 1, np.nan, 0, 1, 0.8, 0.8, 1, 0, 1]
        file["points/solver_seconds_median"][:] = [2, 2, 2, 1, 1, 1, 1, 1, 1, 2, 2, 2]
    figure = draw(path)
    shades = [shade_at(figure.axes[0], m / 40, k / m) for m in (10, 30) for k in (1, 4, 9)]
    assert shades.pop(4) is np.ma.masked
    assert shades == [1, 0, 2, 0, 1]
    assert legend(figure)[:3] == ["basis_pursuit", "omp", "None succeeds"]


def test_the_time_limit_is_flagged(study):
    figure = draw(study("timed"))
    assert "2 trials at the time limit" in notes(figure)
    assert "Has unconverged trials" in legend(figure)


def test_saturated_nets_are_not_drawn_as_estimates(study):
    own = points_of(study("nets")).query("k == 2")
    axes, saturated = draw(study("nets")).axes[1], own["saturated"].to_numpy() > 0
    assert saturated.any()
    x, sizes = line(axes, "k = 2").get_data()
    assert x == pytest.approx(1 / own["radius"])
    assert np.isnan(sizes[saturated]).all()
    assert 10 ** sizes[~saturated] == pytest.approx(own["centres_median"][~saturated])
    assert marked(axes, "saturated")[0].get_xdata() == pytest.approx(x[saturated])
    assert 10 ** marked(axes, "Upper")[0].get_ydata() == pytest.approx(np.exp(own["log_upper"]))
    assert 10 ** line(axes, "Certified").get_ydata() == pytest.approx(own["covering_lower"])


def test_the_bracket_stays_in_logarithms(study):
    points, axes = points_of(study("bracket")), draw(study("bracket")).axes[0]
    assert marked(axes, "Lower")[0].get_ydata() == pytest.approx(points["log_lower"])
    assert line(axes, "Measured").get_ydata() == pytest.approx(points["log_sudakov"])


def test_each_estimator_has_its_own_axis(study):
    coherence, isometry, width, _ = draw(study("estimators")).axes
    welch = points_of(study("estimators"))["coherence_welch"].dropna()
    assert line(coherence, "Welch").get_ydata() == pytest.approx(welch)
    assert list(line(coherence, "coherence").get_xdata()) == [8, 16]
    assert list(line(width, "width").get_xdata()) == [1, 2, 4]
    assert "lower estimate" in isometry.get_ylabel()


def test_an_unresolved_gap_is_an_upper_limit(copy_of):
    path = copy_of("samples")
    with edit_file(path) as file:
        file["trials/gap_low"][:] = [1e-3] * 5 + [0, 0, 0, 1e-3]
    result, (axes,) = phaseline.load(path), draw(path).axes
    gaps, limit = result.points["gap_median"], result.trials["gap_high"][6:].median()
    nan = np.nan
    assert line(axes, "Measured").get_ydata() == pytest.approx([*gaps[:2], nan], nan_ok=True)
    assert marked(axes, "limits")[0].get_ydata() == pytest.approx([nan, nan, limit], nan_ok=True)
    for label, name in (
        ("Corrected", "bound"),
        ("Bound as", "bound_published"),
        ("Bound from", "bound_net"),
    ):
        assert line(axes, label).get_ydata() == pytest.approx(result.points[f"{name}_median"])
    assert line(axes, "Largest").get_ydata()[1:-1] == pytest.approx(
        result.points["largest_loss_median"]
    )
    assert "samples" in axes.get_title()


def test_architecture_has_a_series_for_each_depth(study):
    own = points_of(study("widths")).query("`network.depth` == 2")
    widths, products = line(draw(study("widths")).axes[1], "depth = 2").get_data()
    assert list(widths) == [4, 8]
    assert products == pytest.approx(own["frobenius_product_median"])


def test_the_noise_floor_states_what_the_constraint_costs(study):
    figure = draw(study("floor"))
    eta, floor = line(figure.axes[0], "Published").get_data()
    assert floor == pytest.approx(4 * eta)
    own = points_of(study("floor")).query("`train.constraint` == 'spectral'")
    assert f"{own['empirical_loss_median'].min():.3g} with Λ ≤ 1" in notes(figure)


def test_diverged_training_is_marked(study):
    figure = draw(study("diverged"))
    assert "3 trials diverged (1 point): left out" in notes(figure)
    assert "Has unconverged trials" in legend(figure)
