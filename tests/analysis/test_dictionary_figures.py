"""The risk with its slopes, and a solution's atoms."""

import numpy as np
import pandas as pd
import pytest
from analysis.drawn import assert_no_text_collides, draw, legend, line, notes
from PIL import Image
from scipy import stats
from support.cli import REPOSITORY

import phaseline
from phaseline.risk import fit_slope

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
SOLVE = """[operator]
name = identity
[data]
path = y.h5
[solver]
name = csdl
atoms = 2
length = 4
program = penalised
lambda = 0.5
"""


@pytest.fixture
def ready(cli, tmp_path):
    def run(name, *words):
        cli.run(REPOSITORY / "inputs" / f"{name}.ini", *words, output=tmp_path / "result.h5")
        return tmp_path / "result.h5"

    return run


def test_rates_have_a_panel_and_a_slope_for_each_law_of_k(ready, analyze):
    path = ready("csdl_rates", "--trials=6", "--problem.N=100,200,400")
    figure, points = draw(path), phaseline.load(path).points.set_index(["N", "k"])
    assert_no_text_collides(figure)
    assert "48 trials that they apply to" in notes(figure)
    printed = analyze("summary", path)[1]
    laws = {"k = 5": [5, 5, 5], "k = sqrt(N)": [10, 14, 20], "k = N/10": [10, 20, 40]}
    for axes, (title, k) in zip(figure.axes, laws.items(), strict=True):
        own = points.loc[list(zip([100, 200, 400], k, strict=True))]
        assert axes.get_title() == title
        np.testing.assert_array_equal(line(axes, "Measured").get_ydata(), own["risk_mean"])
        np.testing.assert_array_equal(line(axes, "Minimax").get_ydata(), own["bound_minimax"])
        slope = np.polyfit(np.log([100, 200, 400]), np.log(own["risk_mean"]), 1)[0]
        assert f"{title}, a = {slope:.3f} [" in printed
        assert f"{slope:.3f} [".replace("-", "−") in axes.texts[0].get_text()


def test_bounds_are_drawn_only_where_they_apply(ready):
    figure = draw(ready("csdl_tuning", "--trials=2", "--solver.radius=10, 31, 50"))
    (axes,) = figure.axes
    assert {"zero", "unchanged", "csdl"} <= set(legend(figure))
    assert np.isfinite(line(axes, "Upper bound, any").get_ydata()).tolist() == [False, True, True]


def test_the_slopes_interval_covers():
    random, N, trials = np.random.default_rng(1), np.array([1e2, 1e3, 1e4]), 20
    covered = []
    for _ in range(400):
        risks = random.gamma([[3], [6], [30]], [[1 / 3], [1 / 6], [1 / 30]], (3, trials))
        risks *= N[:, None] ** -0.5
        mean = risks.mean(axis=1)
        low, high = stats.t.interval(0.95, trials - 1, mean, stats.sem(risks, axis=1))
        ends = {"risk_mean": mean, "risk_mean_low": low, "risk_mean_high": high}
        slope = fit_slope(
            pd.DataFrame({"N": N, "trials": trials, "undecided": 0, "crashed": 0} | ends)
        )
        covered.append(slope.low < -0.5 < slope.high)
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("is_image", [False, True])
def test_a_solution_shows_its_atoms_and_activations(cli, analyze, tmp_path, is_image):
    levels = np.random.default_rng(2).integers(256, size=(12, 15), dtype=np.uint8)
    if is_image:
        Image.fromarray(levels).save(source := tmp_path / "y.png")
    else:
        np.save(source := tmp_path / "y.npy", levels.reshape(2, -1) / 255)
    assert analyze("import", source, "--as", "y", "--output", tmp_path / "y.h5")[0] == 0
    (tmp_path / "solve.ini").write_text(SOLVE)
    cli("solve", tmp_path / "solve.ini", f"--output={tmp_path / 'solution.h5'}")
    solution = phaseline.load(tmp_path / "solution.h5")
    assert solution.shape == ((12, 15) if is_image else (90,))
    assert solution.part("atoms").shape == ((2, 4, 4) if is_image else (2, 4))

    figure = phaseline.plot(solution)
    assert_no_text_collides(figure)
    panels = {axes.get_title(): axes for axes in figure.axes}
    (marks,) = panels["Activations"].collections
    positions = np.nonzero(solution.part("activations"))[0]
    if is_image:
        assert sorted(marks.get_offsets() @ [1, 15]) == positions.tolist()
        drawn = panels["Atoms"].images[0].get_array()[:4, :4]
    else:
        assert sorted(segment[0, 0] for segment in marks.get_segments()) == positions.tolist()
        drawn = panels["Atoms"].lines[0].get_ydata()
    assert any(np.array_equal(drawn, atom) for atom in solution.part("atoms"))
