"""Model files and solution files."""

import io

import numpy as np
import pandas as pd
import pytest
from analysis.drawn import draw, line, notes

import phaseline

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
TRAINING = "[problem]\nN = 4\nm = 3\nk = 1\n[network]\nwidth = 4\n[train]\nsteps = 50\n"


def make(cli, folder, command, text):
    (folder / "input.ini").write_text(text)
    cli(command, folder / "input.ini", f"--output={folder / 'made.h5'}", check=False)
    return folder / "made.h5"


def test_a_model_shows_its_losses(cli, tmp_path, analyze):
    path = make(cli, tmp_path, "train", TRAINING)
    history = pd.read_csv(io.StringIO(analyze("export", path)[1]))
    steps, losses = line(draw(path).axes[0], "Validation").get_data()
    assert steps[-1] == 50
    assert losses == pytest.approx(history["validation_loss"])
    assert "model, complete" in analyze("summary", path)[1]
    assert "choose from loss" in analyze("plot", path, "--kind=phase")[2]


def test_a_diverged_model_says_so(cli, tmp_path, analyze):
    path = make(cli, tmp_path, "train", TRAINING + "optimizer = sgd\nrate = 1e20\n")
    assert "Training diverged" in notes(draw(path))
    assert "warning: Training diverged" in analyze("summary", path)[1]


@pytest.mark.parametrize("size", ["N = 6", "shape = 2x3"])
def test_a_solution_shows_its_estimate(cli, tmp_path, analyze, size):
    y = np.array([[0, 2, 0, 0, -1, 0], [1, 0, 0, 0, 0, 3]], dtype=float)
    phaseline.save_arrays(tmp_path / "data.h5", y=y)
    text = f"[problem]\n{size}\nm = 6\n[operator]\nname = identity\n[data]\npath = data.h5\n"
    path = make(cli, tmp_path, "solve", text)
    second = draw(path).axes[1]
    if second.images:
        assert second.images[0].get_array().data == pytest.approx(y[1].reshape(2, 3))
    else:
        stems = np.array(second.collections[0].get_segments())
        assert stems[:, :, 1].sum(axis=1) == pytest.approx(y[1])
    assert bool(second.images) == size.startswith("shape")
    table = pd.read_csv(io.StringIO(analyze("export", path, "--table=estimate")[1]))
    assert list(table["value"]) == pytest.approx(y.ravel())
    assert "2 reconstructions" in analyze("summary", path)[1]
