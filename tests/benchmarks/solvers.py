"""The classical solvers beside their peers, on one core and the same instances."""

import functools
import statistics
import sys
import warnings

import celer
import numpy as np
import peers
import spgl1
from harness import Study, record, report, timed
from sklearn import config_context
from sklearn.linear_model import lasso_path, orthogonal_mp, orthogonal_mp_gram

SIZES = ((200, 20), (1000, 9), (4000, 3))
#: m/N and k/m.
SHAPES = ((0.5, 0.2), (0.25, 0.1))


def run_ours(folder, size, trials, shape, **keys):
    """Returns the last study, and the median over its instances of the best of three runs."""
    sizes = {"problem__N": size, "problem__delta": shape[0], "problem__rho": shape[1]}
    keys |= {"experiment": "recovery", "trials": trials, "signal__amplitude": "gaussian"}
    studies = [Study(folder, **sizes, **keys) for _ in range(3)]
    assert not studies[-1].trials["status"].any()
    best = np.min([study.trials["solver_seconds"] for study in studies], axis=0)
    return studies[-1], np.median(best)


def instances(folder, size, trials, shape, **keys):
    """Returns our time, and each trial's arrays."""
    study, seconds = run_ours(folder, size, trials, shape, **keys)
    arrays = [study.replay(row) for row in range(trials)]
    for instance in arrays:
        instance["A"] = np.asfortranarray(instance["A"])
    return seconds, arrays


def first_accurate(method, tolerances, is_accurate):
    """The time at the loosest tolerance that gives the accuracy; the best of three runs."""
    with (
        warnings.catch_warnings(action="ignore"),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        for tolerance in tolerances:
            if is_accurate(method(tolerance)):
                return min(timed(method, tolerance)[0] for _ in range(3))
    return np.inf


def report_fastest(work, ours, seconds):
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    best = min(medians, key=medians.get)
    others = [f"{name} {spent / ours:.1f}" for name, spent in medians.items() if name != best]
    report(work, ours, best, medians[best], ", ".join(others))


def lasso_gap(matrix, y, lam, x):
    r = y - matrix @ x
    v = r * min(1, lam / np.abs(matrix.T @ r).max())
    primal = r @ r / 2 + lam * np.abs(x).sum()
    return 1 - (v @ y - v @ v / 2) / primal


def lasso_peers(matrix, y, lam):
    alphas = np.array([lam / len(y)])

    def scikit_learn(tolerance, precompute):
        options = {"tol": tolerance, "max_iter": 10**6, "check_input": False, "copy_X": False}
        return lasso_path(matrix, y, alphas=alphas, precompute=precompute, **options)[1][:, 0]

    def with_celer(tolerance, prune):
        options = {"tol": tolerance, "max_iter": 100, "p0": len(y) // 5, "prune": prune}
        return celer.celer_path(matrix, y, "lasso", alphas=alphas, **options)[1][:, 0]

    return {
        "scikit-learn": functools.partial(scikit_learn, precompute=False),
        "celer": functools.partial(with_celer, prune=1),
        "celer unpruned": functools.partial(with_celer, prune=0),
    }


def lasso(folder):
    for size, trials in SIZES:
        for shape, ratio in zip(SHAPES, (0.01, 0.05), strict=True):
            keys = {"noise__name": "gaussian", "noise__snr": 30, "solver__lambda_ratio": ratio}
            ours, arrays = instances(folder, size, trials, shape, solver__name="lasso", **keys)
            seconds = {}
            for instance in arrays:
                matrix, y = instance["A"], instance["y"]
                lam = ratio * np.abs(matrix.T @ y).max()

                def is_accurate(x, problem=(matrix, y, lam)):
                    return lasso_gap(*problem, x) <= 1e-8

                assert is_accurate(instance["estimate"])
                for name, method in lasso_peers(matrix, y, lam).items():
                    spent = first_accurate(method, np.geomspace(1e-7, 1e-13, 13), is_accurate)
                    seconds.setdefault(name, []).append(spent)
            work = f"lasso, N={size}, delta={shape[0]}, rho={shape[1]}, lambda_ratio={ratio}"
            report_fastest(work, ours, seconds)


def omp(folder):
    for size, trials in SIZES:
        for shape in SHAPES:
            keys = {"operator__name": "spherical", "solver__name": "omp"}
            ours, arrays = instances(folder, size, trials, shape, **keys)
            seconds = {}
            for instance in arrays:
                matrix, y, k = instance["A"], instance["y"], np.count_nonzero(instance["x"])
                methods = {
                    "scikit-learn": lambda k, a=matrix, y=y: orthogonal_mp(a, y, n_nonzero_coefs=k),
                    "scikit-learn with a Gram matrix": lambda k, a=matrix, y=y: orthogonal_mp_gram(
                        (a.T @ a).T, a.T @ y, n_nonzero_coefs=k, copy_Gram=False
                    ),
                }

                def is_ours(x, ours=instance["estimate"]):
                    return peers.relative_error(x, ours) < 1e-6

                for name, method in methods.items():
                    seconds.setdefault(name, []).append(first_accurate(method, [k], is_ours))
            report_fastest(f"omp, N={size}, delta={shape[0]}, rho={shape[1]}", ours, seconds)


def bpdn(folder):
    """Both must come within 1e-4 of the solution, which is ours at a gap of 1e-8."""
    for size, trials in SIZES:
        for shape, eta in zip(SHAPES, (0.01, 0.03), strict=True):
            epsilon = eta * np.sqrt(size * shape[0] * shape[1])
            keys = {"noise__name": "bounded", "noise__eta": epsilon, "solver__name": "bpdn"}
            exact, arrays = instances(folder, size, trials, shape, **keys)
            for gap in np.geomspace(1e-2, 1e-8, 7):
                ours, rough = instances(folder, size, trials, shape, solver__tolerance=gap, **keys)
                pairs = zip(rough, arrays, strict=True)
                if all(peers.relative_error(a["estimate"], b["estimate"]) < 1e-4 for a, b in pairs):
                    break
            seconds = []
            for instance in arrays:

                def method(tolerance, a=instance["A"], y=instance["y"], epsilon=epsilon):
                    return spgl1.spg_bpdn(a, y, epsilon, opt_tol=tolerance, iter_lim=20_000)[0]

                def is_near(x, ours=instance["estimate"]):
                    return peers.relative_error(x, ours) < 1e-4

                seconds.append(first_accurate(method, np.geomspace(1e-2, 1e-9, 8), is_near))
            work = f"bpdn, N={size}, delta={shape[0]}, rho={shape[1]}, noise {eta:.0%}"
            theirs = statistics.median(seconds)
            report(work, ours, "spgl1", theirs, f"{theirs / exact:.1f} with ours at a gap of 1e-8")


def numpy_niht(matrix, y, k):
    """The same steps and stopping rule. Columns are contiguous, and kept while the support is."""
    x, r = np.zeros(matrix.shape[1]), y
    support = np.sort(np.argpartition(-np.abs(matrix.T @ y), k)[:k])
    columns, y_norm = matrix[:, support], np.linalg.norm(y)
    for _ in range(3000):
        gradient = matrix.T @ r
        image = columns @ gradient[support]
        step = (gradient[support] @ gradient[support]) / (image @ image)
        while True:
            moved = x + step * gradient
            chosen = np.sort(np.argpartition(-np.abs(moved), k)[:k])
            next_x = np.zeros_like(x)
            next_x[chosen] = moved[chosen]
            change = np.linalg.norm(next_x - x)
            if np.array_equal(chosen, support):
                next_r = r - step * image
                break
            next_columns = matrix[:, chosen]
            next_r = y - next_columns @ next_x[chosen]
            if step <= 0.99 * (change / np.linalg.norm(next_r - r)) ** 2:
                support, columns = chosen, next_columns
                break
            step /= 1.98
        x, r = next_x, next_r
        if min(np.linalg.norm(r) / y_norm, change / np.linalg.norm(x)) <= 1e-8:
            break
    return x


def numpy_sweep(size, ks, trials):
    random = np.random.default_rng(1)
    rows, successes = size // 2, 0
    for k in np.repeat(ks, trials):
        matrix = random.standard_normal((size, rows)).T
        matrix /= np.sqrt(rows)
        x = np.zeros(size)
        x[random.choice(size, k, replace=False)] = random.standard_normal(k)
        y, norms = matrix @ x, np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
        matrix /= norms
        successes += peers.relative_error(numpy_niht(matrix, y, k) / norms, x) <= 1e-4
    return successes


def niht_sweep(folder):
    for size, trials in ((200, 200), (1000, 60), (4000, 3)):
        ks = [round(rho * size / 2) for rho in (0.05, 0.15, 0.25, 0.35, 0.45)]
        study = Study(
            folder,
            experiment="recovery",
            trials=trials,
            problem__N=size,
            problem__delta=0.5,
            problem__k=", ".join(map(str, ks)),
            signal__amplitude="gaussian",
            solver__name="niht",
        )
        theirs, successes = timed(numpy_sweep, size, ks, trials)
        note = f"{study.trials['success'].sum()} successes against {successes}"
        report(
            f"A NIHT sweep of {5 * trials} trials, N={size}",
            study.wall_seconds,
            "NumPy",
            theirs,
            note,
        )


def external_overhead(folder):
    script = folder / "nothing.py"
    script.write_text("import phaseline\n@phaseline.solver\ndef zero(A, y):\n    return 0 * A[0]\n")
    study = Study(
        folder,
        experiment="recovery",
        trials=5000,
        problem__N=200,
        problem__m=100,
        problem__k=10,
        solver__name="external",
        solver__command=f"{sys.executable} {script}",
    )
    record(
        "An external solver that does nothing, N=200, m=100",
        study.trials["solver_seconds"].mean(),
        "the mean of 5000",
    )
