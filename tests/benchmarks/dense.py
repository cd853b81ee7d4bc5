"""Thresholds, solves and random entries for stored matrices, on one core."""

import functools
import statistics

import numpy as np
import peers
from harness import Study, kernel_seconds, report, timed


def bisect_with_lars(instance, low, high, use_gram):
    matrix = np.asfortranarray(instance["A"])
    gram = matrix.T @ matrix if use_gram else None
    while high - low > 1:
        k = (low + high) // 2
        support = instance["support_order"][:k]
        x = np.zeros(matrix.shape[1])
        x[support] = instance["signs"][support]
        if peers.relative_error(peers.lars(matrix, matrix @ x, gram), x) < 1e-4:
            low = k
        else:
            high = k
    return low


def thresholds(folder):
    for size, rows, reach, matrices in (
        (200, 100, 16, 60),
        (1000, 500, 32, 12),
        (60, 45, 16, 30),
        (3000, 600, 32, 3),
    ):
        study = Study(
            folder, experiment="transition", trials=matrices, problem__N=size, problem__m=rows
        )
        centre = round(study.points["midpoint_theory"][0])
        seconds = {False: 0.0, True: 0.0}
        agreed = 0
        for row in range(matrices):
            instance = study.replay(row)
            for use_gram in seconds:
                spent, k = timed(
                    bisect_with_lars, instance, centre - reach, centre + reach, use_gram
                )
                seconds[use_gram] += spent
            agreed += k == study.trials["critical_k"][row]
        report(
            f"k* per matrix, N={size}, m={rows}",
            study.trials["seconds"].mean(),
            f"LARS, bisecting ±{reach}",
            min(seconds.values()) / matrices,
            f"same k* on {agreed} of {matrices}",
        )


def solves(folder):
    methods = {
        "LARS": peers.lars,
        "LARS with a Gram matrix": peers.lars_with_gram,
        "HiGHS": peers.highs,
        "spgl1": functools.partial(peers.spgl1_to, 1e-7, iterations=20_000),
    }
    for size, rows, k, trials in ((1000, 500, 190, 5), (100, 50, 19, 10), (2000, 400, 60, 2)):
        study = Study(
            folder,
            experiment="recovery",
            trials=trials,
            problem__N=size,
            problem__m=rows,
            problem__k=k,
        )
        seconds = dict.fromkeys(methods, 0.0)
        wrong = set()
        for row in range(trials):
            instance = study.replay(row)
            for name, method in methods.items():
                spent, x = timed(method, np.asfortranarray(instance["A"]), instance["y"])
                seconds[name] += spent / trials
                if peers.relative_error(x, instance["estimate"]) > 1e-4:
                    wrong.add(name)
        best = min(seconds.keys() - wrong, key=seconds.get)
        others = [
            f"{name} {spent:.2g} s{' (wrong)' if name in wrong else ''}"
            for name, spent in seconds.items()
            if name != best
        ]
        report(
            f"One basis pursuit solve, N={size}, m={rows}, k={k}",
            study.trials["seconds"].mean(),
            best,
            seconds[best],
            ", ".join(others),
        )


def entries(_folder):
    for count in (20_000, 20_000_000):
        out = np.empty(count)
        draw = np.random.default_rng(1).standard_normal
        theirs = statistics.median(timed(draw, out=out)[0] for _ in range(5 + 10**7 // count))
        ours = kernel_seconds(f"normal_entries/{count}")
        report(f"A Gaussian entry, {count:,} at a time", ours / count, "NumPy", theirs / count)
