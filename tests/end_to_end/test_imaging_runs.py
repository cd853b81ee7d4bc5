"""Studies on images: resuming them, training for them, and what they refuse."""

import signal

import numpy as np
import pytest
from support.networks import Model
from support.results import Result, checkpoints
from support.studies import IMAGING, assert_refused

MASKED = "[operator]\nname = fourier\nmask = arrays.h5\n[data]\nkspace = arrays.h5\n"


@pytest.mark.parametrize("experiment", ["recovery", "stability"])
def test_images_survive_a_stop_and_a_resume(cli, study, output, experiment):
    words = [f"--experiment={experiment}", f"--{experiment}.images=10000", "--problem.shape=8x8"]
    words += ["--problem.delta=0.3, 0.6", "--checkpoint_seconds=0.01"]
    words += ["--stability.steps=1", "--stability.controls=1"] * (experiment == "stability")
    with cli.start_run(IMAGING, *words, "--trials=1e6", output=output) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(signal.SIGTERM if experiment == "recovery" else signal.SIGKILL)
        job.wait()
    stored = [Result(path) for path in [output, *checkpoints(output)]]
    assert any(part.images for part in stored)
    trials = f"--trials={max(part.trials['trial'].max(initial=0) for part in stored) + 5}"
    resumed, fresh = study(IMAGING, *words, trials, output=output), study(IMAGING, *words, trials)
    assert list(resumed.images) == list(fresh.images)
    for ours, theirs in zip(resumed.images.values(), fresh.images.values(), strict=True):
        assert ours.tobytes() == theirs.tobytes()


@pytest.mark.parametrize(("network", "gain"), [("automap", 0.5), ("lista", 0.9)])
def test_a_network_for_images_beats_its_start(cli, ini, study, tmp_path, network, gain):
    problem = IMAGING.replace("32x32", "8x8").partition("trials = 1")[2].partition("[solver]")[0]
    path = tmp_path / "model.h5"
    words = ["--train.steps=200", "--train.batch=16", "--train.validation=200", "--train.rate=2e-3"]
    cli("train", ini(problem), f"--output={path}", f"--network.name={network}", *words)
    model = Model(path)
    losses = model.arrays["history/validation_loss"]
    assert losses[-1] < gain * losses[0]
    assert (model.attrs["kind"], model.attrs["loss"]) == ("regressor", "distance")
    words = ["--solver.name=network", f"--solver.model={path}", "--operator.fixed=true"]
    result = study("experiment = recovery\ntrials = 200\n" + problem, *words)
    assert np.sqrt(64 * result.trials["risk"]).mean() == pytest.approx(losses[-1], rel=0.15)


@pytest.mark.parametrize(
    ("words", "phrases"),
    [
        ("--problem.wavelet=db9", ["problem.wavelet", "db8"]),
        ("--problem.levels=6", ["problem.levels", "at most 5"]),
        ("--problem.sparsities=4x4 --problem.levels=3", ["problem.sparsities", "4 numbers"]),
        ("--problem.sparsities=65x4x4", ["problem.sparsities", "64 coefficients"]),
        ("--problem.wavelet=none --signal.name=sparse_in_levels", ["needs problem.wavelet"]),
        ("--signal.name=sparse_in_levels --problem.shape=31x32", ["problem.sparsities"]),
        (
            "--signal.name=sparse_in_levels --problem.shape=31x32 --problem.sparsities=4x4x4",
            ["multiple of"],
        ),
        ("--operator.name=walsh --problem.shape=24x32", ["power of two"]),
        ("--operator.layout=plain", ["operator.layout", "mask"]),
        ("--solver.nonnegative=true", ["solver.nonnegative"]),
        ("--solver.inner=0", ["solver.inner"]),
        ("--signal.name=barrier", ["operator barrier"]),
        ("--recovery.images=100 --problem.shape=1024x1024", ["recovery.images", "replay"]),
        ("--experiment=stability --solver.name=oracle", ["oracle"]),
        ("--experiment=stability --stability.norm=0", ["stability.norm"]),
    ],
)
def test_bad_studies_are_refused(cli, output, words, phrases):
    assert_refused(cli.run(IMAGING, *words.split(), output=output, check=False), *phrases)


@pytest.mark.parametrize(
    ("mask", "kspace", "phrase"),
    [
        (np.full((4, 6), 0.5), np.ones((4, 6)), "only 0 and 1"),
        (np.zeros((4, 6)), np.ones((4, 6)), "at least one 1"),
        (np.ones((4, 6)), np.ones((6, 4)), "the shape 4x6, but data.kspace has 6x4"),
        (np.ones((4, 6)), np.full((4, 6), np.nan), "kspace"),
        (np.eye(4, 6), np.ones((4, 6)), "operator.layout"),
    ],
)
def test_bad_scans_are_refused(cli, ini, arrays, output, mask, kspace, phrase):
    arrays(mask=mask, kspace=kspace + 0j)
    assert_refused(cli("solve", ini(MASKED), f"--output={output}", check=False), phrase)
