"""Training and MAP with the shipped RealNVP, beside the same flow in PyTorch."""

import h5py
import numpy as np
from harness import Study, command, duration, report, timed
from trained import HELD_OUT, IMAGES, model_path

REPEATS = 3
BATCH = 32


def peer():
    import torch_flow  # noqa: PLC0415 (slow to import, and most benchmarks do without)

    return torch_flow


def flow_training(folder, steps=100):
    """Ours is the difference of two runs, and includes drawing the batches."""
    with h5py.File(IMAGES) as file:
        theirs = peer().trainer(model_path("fashion_flow"), file["x"][: 8 * BATCH], BATCH)
    (folder / "empty.ini").touch()
    words = ["train", folder / "empty.ini", "--overwrite", f"--output={folder / 'model.h5'}"]
    words += ["--signal.name=dataset", f"--signal.path={IMAGES}", "--network.name=flow"]
    words += [f"--train.batch={BATCH}", "--train.clip=1", "--train.validation=2"]

    def ours(count):
        return timed(command, *words, f"--train.steps={count}")[0]

    theirs(5)
    runs = [
        ((ours(3 * steps + 20) - ours(20)) / (3 * steps), timed(theirs, steps)[0] / steps)
        for _ in range(REPEATS)
    ]
    our_seconds, their_seconds = np.median(runs, axis=0)
    report(f"Training step, RealNVP on 28x28, batch {BATCH}", our_seconds, "PyTorch", their_seconds)


def flow_map(folder, images=4, steps=300, sigma=0.1, beta=0.5, rate=0.03):
    """Both take the same start and the same steps of Adam, one image at a time."""
    model = model_path("fashion_flow")
    study = Study(
        folder,
        trials=images,
        problem__m=784,
        operator__name="identity",
        noise__name="gaussian",
        noise__sigma=sigma,
        recovery__images=images,
        solver__name="flow_map",
        solver__model=model,
        solver__beta=beta,
        solver__steps=steps,
        solver__rate=rate,
        **HELD_OUT,
    )
    denoiser = peer().Denoiser(model, sigma, beta)
    y, ours = study.images("back_projection"), study.trials["objective_value"]
    # The two flows must have the same log-density.
    np.testing.assert_allclose(denoiser.objective(study.images("estimate"), y), ours, atol=0.02)
    denoiser.solve(y[:1], 5, rate)
    seconds, values = zip(
        *(timed(denoiser.solve, row[None], steps, rate) for row in y), strict=True
    )
    batched = timed(denoiser.solve, np.tile(y, (BATCH // images, 1)), steps, rate)[0] / BATCH
    report(
        f"MAP denoising of a 28x28 image, {steps} steps of Adam",
        np.median(study.trials["solver_seconds"]),
        "PyTorch",
        np.median(seconds),
        f"mean objective {ours.mean():.1f} against {np.mean(values):.1f}; "
        f"PyTorch takes {duration(batched)} an image in a batch of {BATCH}",
    )
