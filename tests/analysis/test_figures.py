import io
import tracemalloc

import h5py
import numpy as np
import pytest
from analysis.drawn import assert_no_text_collides, draw, legend, line, shade_at
from matplotlib.text import Text
from support.results import edit_file

import phaseline
from phaseline.kinds import choose_kind

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
TRANSITION_KINDS = ["phase", "universality", "scaling", "curve"]


def read(path, table):
    with h5py.File(path) as file:
        return {name: column[:] for name, column in file[table].items()}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("phase", "phase"),
        ("grid", "phase"),
        ("ensembles", "universality"),
        ("scaling", "scaling"),
        ("single", "curve"),
        ("budgets", "curve"),
        ("traced", "trace"),
        ("brackets", "scaling"),
    ],
)
def test_the_kind_follows_the_axes_and_no_text_collides(study, name, kind):
    assert choose_kind(phaseline.load(study(name))) == kind
    assert_no_text_collides(draw(study(name)))


def test_the_heat_map_counts_decided_trials(troubled):
    points, trials = read(troubled, "points"), read(troubled, "trials")
    figure = draw(troubled)
    for point, (N, m) in enumerate(zip(points["N"][:-1], points["m"][:-1], strict=True)):
        axes = figure.axes[int(N == 60)]
        critical = trials["critical_k"][(trials["point"] == point) & (trials["status"] == 0)]
        shades = [shade_at(axes, m / N, k / m) for k in range(m + 1)]
        assert shades == pytest.approx([np.mean(critical >= k) for k in range(m + 1)])
    assert shade_at(figure.axes[1], 0.8, 0.5) is np.ma.masked

    first = figure.axes[0]
    for label, name in (("Measured", "midpoint"), ("Exact", "midpoint_theory")):
        assert line(first, label).get_ydata() == pytest.approx((points[name] / points["m"])[:4])
    assert line(first, "Has undecided").get_xdata() == pytest.approx([0.4])
    assert "No decided trials" in legend(figure)
    notes = " ".join(text.get_text() for text in figure.texts)
    assert all(words in notes for words in ("Partial", "2 trials undecided", "1 trial crashed"))


def test_brackets_at_huge_sizes_take_little_memory(copy_of):
    path, factor = copy_of("single"), 10**6
    critical = read(path, "trials")["critical_k"]
    with edit_file(path) as file:
        for name in ("N", "m", "midpoint", "midpoint_low", "midpoint_high"):
            file["points"][name][0] *= factor
        file["trials/critical_k"][:] = -1
        file["trials/recovered_k"][:] = critical * factor - 100
        file["trials/failed_k"][:] = critical * factor + 101
    draw(path)  # Imports and fonts are not the figure's memory.
    tracemalloc.start()
    phase, curve = draw(path, "phase"), draw(path, "curve")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert shade_at(phase.axes[0], 0.5, 11.5 / 30) == pytest.approx(np.mean(critical >= 12))
    k, rates = line(curve.axes[0], "Measured").get_data()
    thresholds = critical[:, None] * factor + np.arange(-100, 101)  # uniform in each bracket
    assert rates == pytest.approx([np.mean(thresholds >= each) for each in k])


def test_the_heat_map_of_a_recovery_grid(study):
    points, trials = read(study("grid"), "points"), read(study("grid"), "trials")
    axes = draw(study("grid")).axes[0]
    rates = np.bincount(trials["point"], trials["success"]) / np.bincount(trials["point"])
    shades = [shade_at(axes, *place) for place in zip(points["delta"], points["rho"], strict=True)]
    assert shades == pytest.approx(rates)
    assert axes.get_ylim()[1] >= 2.4
    for m, rho in zip((10, 20), line(axes, "Measured").get_ydata(), strict=True):
        rows = points["m"] == m
        assert np.interp(rho, points["rho"][rows], rates[rows]) == pytest.approx(0.5)


def test_a_curve_that_does_not_apply_is_called_a_reference(study):
    for kind in TRANSITION_KINDS:
        labels = " ".join(legend(draw(study("reference"), kind)))
        assert "Gaussian reference" in labels
        assert "Asymptotic" not in labels
        assert "Exact" not in labels


def test_each_ensemble_is_measured_against_its_own_curve(study):
    points = read(study("ensembles"), "points")
    figure = draw(study("ensembles"))
    assert legend(figure)[:4] == [
        "gaussian, N = 40",
        "gaussian, nonnegative, N = 40",
        "rademacher, N = 40",
        "student_t, N = 48 *",
    ]
    deviations = np.concatenate([line.get_ydata() for line in figure.axes[1].lines[:4]])
    for row, deviation in enumerate(deviations):
        curve = read(study("ensembles"), f"theory/{points['curve'][row].decode()}")
        theory = np.interp(points["delta"][row], curve["delta"], curve["rho"])
        measured = points["midpoint"][row] / points["m"][row]
        assert deviation == pytest.approx(measured - theory, abs=1e-4)


def test_scaling_shows_widths_in_rho(study):
    points = read(study("scaling"), "points")
    right = draw(study("scaling")).axes[1]
    assert (right.get_xscale(), right.get_yscale()) == ("log", "log")
    assert list(right.lines[0].get_xdata()) == [21, 40, 80]
    assert right.lines[0].get_ydata() == pytest.approx(points["width"] / points["m"])
    assert line(right, "Exact").get_ydata() == pytest.approx(points["width_theory"] / points["m"])


def test_few_trials_give_certified_ranges_and_no_width(study, analyze):
    points, trials = (read(study("brackets"), "points"), read(study("brackets"), "trials"))
    (axes,) = draw(study("brackets")).axes
    assert line(axes, "δ = 0.5").get_ydata() == pytest.approx(points["midpoint"] / points["m"])
    band = next(item for item in axes.collections if item.get_label().startswith("Certified"))
    ends = np.array(band.get_segments())[:, :, 1] * points["m"][:, None]
    assert ends[:, 0] == pytest.approx(trials["recovered_k"].reshape(3, 2).min(axis=1))
    assert ends[:, 1] == pytest.approx(trials["failed_k"].reshape(3, 2).max(axis=1))
    assert "Fit" not in analyze("summary", study("brackets"))[1]


def test_keys_that_follow_their_defaults_split_no_series(study):
    assert phaseline.load(study("defaults")).settings["operator.degree"].nunique() > 1
    assert len(line(draw(study("defaults")).axes[0], "sparse").get_xdata()) == 3


def test_traces_end_at_the_error_and_follow_state_evolution(study, analyze):
    path = study("traced")
    (axes,) = draw(path).axes
    measured = [item.get_ydata() for item in axes.lines[:4]]
    assert [errors[-1] for errors in measured] == pytest.approx(read(path, "trials")["error"])
    assert len({item.get_color() for item in axes.lines[:4]}) == 2
    theory = [item.get_ydata() for item in axes.lines if item.get_label() == "State evolution"]
    assert np.array(measured) == pytest.approx(np.repeat(theory, 2, axis=0), rel=0.5)

    exported = analyze("export", path, "--table=traces")[1].splitlines()
    assert exported[:2] == ["row,iteration,error", f"0,1,{measured[0][0]}"]
    assert len(exported) == 1 + 4 * 8
    assert f"{theory[1][-1]:.3g}" in analyze("summary", path)[1]
    assert analyze("plot", study("grid"), "--kind=trace")[0] == 2


def test_recovery_has_a_series_for_each_other_key(study):
    points = read(study("budgets"), "points")
    left, right = draw(study("budgets")).axes
    for budget in (6, 1000):
        rows = points["solver.max_iterations"] == budget
        k, rates = line(left, f"max_iterations = {budget}").get_data()
        assert list(k) == [0, 4, 8, 12]
        assert rates == pytest.approx(points["success_rate"][rows])
    assert right.lines[0].get_ydata() == pytest.approx(points["error_median"][:4])
    limited = points["k"][points["iteration_limit"] > 0]
    assert list(line(left, "Has unconverged").get_xdata()) == list(limited)
    assert line(left, "Asymptotic").get_xdata()[0] == pytest.approx(20 * 0.3857, abs=0.01)


@pytest.mark.parametrize(
    ("name", "kind"),
    [*(("extremes", kind) for kind in TRANSITION_KINDS), ("lone", "phase"), ("lone", None)],
)
def test_extreme_points_draw_without_warnings(study, name, kind):
    figure = draw(study(name), kind)
    figure.savefig(io.BytesIO(), dpi=40)
    assert all(np.ptp(axes.get_xlim()) > 1e-3 for axes in figure.axes)


@pytest.mark.parametrize(
    ("experiment", "sizes"), [("transition", "m = 5, 10"), ("recovery", "m = 5\nk = 1, 2")]
)
def test_a_result_with_no_trials_yet_says_so(cli, tmp_path, experiment, sizes):
    path = tmp_path / "empty.h5"
    text = f"experiment = {experiment}\n[problem]\nN = 20\n{sizes}\n"
    cli.run(text, "--max_seconds=1e-9", output=path, check=False)
    figure = draw(path)
    figure.draw_without_rendering()
    assert "Partial result: 0 of 200" in figure.texts[0].get_text()


def test_plot_writes_beside_the_result_with_truetype_fonts(copy_of, analyze):
    path = copy_of("single")
    png, pdf = path.with_suffix(".png"), path.with_suffix(".pdf")
    assert analyze("plot", path) == (0, f"{png}\n{pdf}\n", "")
    assert png.read_bytes().startswith(b"\x89PNG")
    assert b"/FontFile2" in pdf.read_bytes()
    assert b"/Type3" not in pdf.read_bytes()


def test_an_impossible_kind_is_refused(study, analyze):
    status, _, err = analyze("plot", study("grid"), "--kind=scaling")
    assert status == 2
    assert "choose from phase" in err


@pytest.mark.parametrize("kind", TRANSITION_KINDS)
def test_points_that_name_no_curve_get_no_reference(copy_of, analyze, kind):
    path = copy_of("reference")
    with edit_file(path) as file:
        del file["points/curve"], file["theory"]
    figure = phaseline.plot(phaseline.load(path), kind)
    assert not any("reference" in text.get_text() for text in figure.findobj(Text))
    assert "Gaussian reference" not in analyze("summary", path)[1]
