"""Latent solvers beside PyTorch, on the same instances and weights, and one large generator."""

import numpy as np
from harness import Study, duration, record, report, timed
from trained import HELD_OUT, model_path

REPEATS = 3
ERROR = 1e-4
PUBLISHED = {
    "experiment": "recovery",
    "problem__N": 1000,
    "problem__m": 150,
    "problem__k": 10,
    "signal__name": "generator",
    "signal__fixed": "false",
    "link__name": "magnitude",
}


def peer():
    import torch_generator  # noqa: PLC0415 (slow to import, and most benchmarks do without)

    return torch_generator


def latent_gradient(folder):
    """Ours is the slope of the time against the iterations, with a step too short to converge."""
    keys = {"solver__name": "latent_descent", "solver__negation": "false", "solver__step": 0.003}
    study = Study(folder, trials=15, solver__max_iterations="20, 520", **keys, **PUBLISHED)
    seconds, steps = (study.trials[n].reshape(2, -1) for n in ("solver_seconds", "iterations"))
    ours = np.median(np.diff(seconds, axis=0) / np.diff(steps, axis=0))
    instance = peer().Instance(study.replay(0), 0)
    theirs = np.median([timed(instance.gradients, 500)[0] / 500 for _ in range(5)])
    report("One gradient, 10-500-1000, m=150", ours, "PyTorch", theirs)


def latent_recovery(folder, trials=15):
    """The peer is told its best rate, and when to stop. Failures count as infinitely slow."""
    solvers = {"solver__name": "latent_descent, gauss_newton", "solver__tolerance": 0.7 * ERROR}
    study = Study(folder, trials=trials, **solvers, **PUBLISHED)
    instances = [peer().Instance(study.replay(row), row) for row in range(trials)]

    def seconds(instance, rate):
        steps = instance.descend(rate, 300, ERROR)
        if steps is None:
            return np.inf
        return min(timed(instance.descend, rate, steps)[0] for _ in range(REPEATS))

    by_rate = {rate: [seconds(i, rate) for i in instances] for rate in (2, 2.5, 3, 3.5, 4, 5)}
    rate = min(by_rate, key=lambda rate: np.median(by_rate[rate]))
    for point, name in enumerate(study.points["solver.name"]):
        own = {key: column[study.trials["point"] == point] for key, column in study.trials.items()}
        solved = own["error"] <= ERROR
        report(
            f"Phase retrieval to an error of {ERROR:g}, m=150, {name.decode()}",
            np.median(np.where(solved, own["solver_seconds"], np.inf)),
            f"PyTorch descent at the rate {rate}",
            np.median(by_rate[rate]),
            f"{solved.sum()} and {np.isfinite(by_rate[rate]).sum()} of {trials} solved; "
            f"ours ends at {np.median(own['error']):.1g}",
        )


def vae_images(folder, images=64, steps=300):
    """One matrix measures all images, so that the peer can take them as one batch."""
    model = model_path("fashion_vae")
    method = {"restarts": 10, "steps": steps, "rate": 0.05, "beta": 0.1}
    study = Study(
        folder,
        trials=images,
        problem__m=100,
        operator__fixed="true",
        recovery__images=images,
        solver__name="latent_adam",
        solver__model=model,
        **{f"solver__{key}": value for key, value in method.items()},
        **HELD_OUT,
    )
    A = study.replay(0)["A"]
    y = study.images("x") @ A.T
    peer().recover_images(model, A, y, **method | {"steps": 2})  # its first step imports modules
    theirs, values = timed(peer().recover_images, model, A, y, **method)
    report(
        f"{images} images with the VAE, m=100, ten starts of {steps} steps",
        study.trials["solver_seconds"].sum(),
        "batched PyTorch",
        theirs,
        f"mean objective {study.trials['objective_value'].mean():.4f} against {values.mean():.4f}",
    )


def large_generator(folder):
    study = Study(
        folder,
        ranks=2,
        ranks_per_trial=2,
        trials=1,
        operator__name="dct",
        operator__signs="true",
        signal__width=100,
        solver__name="gauss_newton",
        **PUBLISHED | {"problem__N": 2**20, "problem__m": 1000},
    )
    trial = {name: column[0] for name, column in study.trials.items()}
    record(
        "Phase retrieval, 10-100-2^20, 1,000 rows of a DCT, two ranks",
        trial["solver_seconds"],
        f"error {trial['error']:.1g} in {trial['iterations']} steps; "
        f"{duration(study.wall_seconds)} in all; {max(study.peak_bytes) / 2**20:.0f} MiB a rank",
    )
