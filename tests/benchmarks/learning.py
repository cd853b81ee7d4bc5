"""Training steps, nets and widths, on one core."""

import itertools
import statistics

import numpy as np
from harness import Study, command, duration, kernel_seconds, record, report, timed

import phaseline

REPEATS = 3


def our_step_seconds(folder, widths, batch, steps, k):
    """From two runs of `phaseline train`, so that only steps, with their sampling, remain."""
    (folder / "empty.ini").touch()

    def run(count):
        keys = {
            "output": folder / "model.h5",
            "problem.m": widths[0],
            "problem.N": widths[-1],
            "problem.k": k,
            "signal.name": "sparse_ball",
            "network.hidden": "x".join(map(str, widths[1:-1])),
            "train.batch": batch,
            "train.samples": 10**6 * batch,
            "train.steps": count,
            "train.rate": 1e-3,
            "train.loss": "squared",
            "train.validation": 2,
        }
        words = [f"--{key}={value}" for key, value in keys.items()]
        return timed(command, "train", folder / "empty.ini", "--overwrite", *words)[0]

    return (run(steps + 20) - run(20)) / steps


def torch_step_seconds(widths, batch, steps):
    """Its batches are made beforehand."""
    import torch  # noqa: PLC0415 (slow to import, and only this benchmark needs it)

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    layers = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU(inplace=True)]
    model = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
    batches = [(torch.randn(batch, widths[0]), torch.randn(batch, widths[-1])) for _ in range(8)]

    def run(count):
        for y, x in itertools.islice(itertools.cycle(batches), count):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(y), x).backward()
            optimizer.step()

    run(20)
    return timed(run, steps)[0] / steps


def training(folder):
    sgemm_rate = 2 * 1024**3 / kernel_seconds("sgemm/1024")
    for widths, batch, steps in (
        ((32, 128, 128, 64), 128, 5000),
        ((784, 500, 500, 784), 100, 300),
        ((16, 32, 24), 32, 10_000),
        ((256, 1024, 1024, 512), 256, 80),
    ):
        # The peer draws no batches. Ours cost least for k = 1, and the note has k = m/8.
        runs = [
            [our_step_seconds(folder, widths, batch, steps, k) for k in (1, widths[0] // 8)]
            + [torch_step_seconds(widths, batch, steps)]
            for _ in range(REPEATS)
        ]
        ours, denser, theirs = map(statistics.median, zip(*runs, strict=True))
        weights = [a * b for a, b in itertools.pairwise(widths)]
        share = 2 * batch * (3 * sum(weights) - weights[0]) / ours / sgemm_rate
        note = f"{share:.0%} of sgemm's {sgemm_rate / 1e9:.0f} GFLOP/s; {duration(denser)} at k=m/8"
        name = "-".join(map(str, widths))
        report(f"Training step, {name}, batch {batch}", ours, "PyTorch", theirs, note)


def numpy_net_radius(points, centres):
    """Single precision, with one matrix-vector product a centre, and nothing allocated."""
    halves = (points * points).sum(axis=1) / 2
    nearest = np.full(len(points), np.inf, dtype=np.float32)
    work = np.empty_like(nearest)
    latest = 0
    for _ in range(centres):
        np.matmul(points, points[latest], out=work)
        np.subtract(halves, work, out=work)
        work += halves[latest]
        np.minimum(nearest, work, out=nearest)
        latest = nearest.argmax()
    return np.sqrt(2 * nearest[latest])


def nets(folder):
    random = np.random.default_rng(1)
    for count, dimension, rank, centres in (
        (10**6, 32, 32, 2000),
        (10**6, 32, 4, 2000),
        (2 * 10**4, 8, 8, 200),
        (2 * 10**5, 2, 2, 10_000),
    ):
        basis = np.linalg.qr(random.standard_normal((dimension, rank)))[0]
        points = random.uniform(-1, 1, (count, rank)) @ basis.T
        (folder / "cloud.h5").unlink(missing_ok=True)
        phaseline.save_arrays(folder / "cloud.h5", x=points)
        study = Study(
            folder,
            experiment="geometry",
            trials=REPEATS,
            signal__name="file",
            signal__path=folder / "cloud.h5",
            geometry__name="covering",
            geometry__radius=1e-9,
            geometry__samples=count,
            geometry__fresh=0,
            geometry__max_centres=centres,
        )
        theirs, radius = min(
            timed(numpy_net_radius, points.astype(np.float32, order=order), centres)
            for order in "CF"
        )
        report(
            f"A net of {centres:,} centres on {count:,} points, {rank} dimensions in {dimension}",
            np.median(study.trials["seconds"]),
            "NumPy",
            theirs,
            f"radius {study.trials['radius_reached'].mean():.4g} against {radius:.4g}",
        )


def widths(folder):
    for size in (2e3, 1e6, 1e12):
        study = Study(
            folder,
            experiment="geometry",
            trials=20,
            problem__N=int(size),
            problem__k=1000,
            signal__name="sparse_ball",
            geometry__name="width",
        )
        margin = study.points["gaussian_width_high"][0] / study.points["gaussian_width"][0] - 1
        note = f"the whole command; 95% within {margin:.5%}"
        record(f"The width at N={size:.0e}, k=1000", study.wall_seconds, note)
