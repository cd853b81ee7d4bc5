"""SPORCO and alphacsc on one signal, with nonnegative activations, which alphacsc learns with.

Each peer is a set of variants. SPORCO convolves round a circle, so it is told to keep its atoms off
the boundary, and then has the same objective.
"""

import contextlib
import time
import warnings

import numpy as np
import sporco.fft
from alphacsc.learn_d_z_multi import learn_d_z_multi
from alphacsc.update_z_multi import update_z_multi
from harness import timed
from scipy.signal import oaconvolve
from sporco.admm.cbpdn import ConvBPDN as Admm
from sporco.dictlrn.cbpdndl import ConvBPDNDictLearn as Learner
from sporco.pgm.cbpdn import ConvBPDN as Pgm

sporco.fft.pyfftw_threads = 1


def objective(y, atoms, activations, penalty):
    """Activations have a row for each atom; those at which no atom fits are ignored."""
    valid = np.asarray(activations, float)[:, : y.size - atoms.shape[1] + 1]
    # An atom that is a little too long is shortened, and its activations pay for that.
    lengths = np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1)
    residual = y - oaconvolve(valid, np.asarray(atoms, float), axes=1).sum(axis=0)
    return residual @ residual / 2 + penalty * np.abs(lengths * valid).sum()


class Watch:
    """Records the processor time and the objective of each iterate, leaving out its own time."""

    def __init__(self, y, penalty, budget, target=-np.inf):
        self.y, self.penalty, self.budget, self.target = y, penalty, budget, target
        self.history = []
        self._start = time.process_time()

    def is_done(self, atoms, activations):
        now = time.process_time()
        seconds, value = now - self._start, objective(self.y, atoms, activations, self.penalty)
        self.history.append((seconds, value))
        self._start += time.process_time() - now
        return value <= self.target or seconds > self.budget

    def least(self):
        return min(value for _, value in self.history)

    def seconds_to(self, target):
        return next((seconds for seconds, value in self.history if value <= target), np.inf)


def _sporco_options(method, rho, dtype):
    options = {"NonNegCoef": True, "NoBndryCross": True, "DataType": dtype}
    if method == "pgm":
        return options | {"L": rho}
    return options | ({} if rho is None else {"rho": rho, "AutoRho": {"Enabled": False}})


def sporco_coding(y, atoms, penalty, target, budget):
    """The seconds of each variant, once its FFTs are planned."""
    curvature = (np.abs(np.fft.rfft(atoms, y.size)) ** 2).sum(axis=0).max()

    def run(method, rho, dtype, budget):
        solver, watch = {"admm": Admm, "pgm": Pgm}[method], Watch(y, penalty, budget, target)
        options = _sporco_options(method, rho, dtype) | {
            "MaxMainIter": 10_000,
            "RelStopTol": 0,
            "FastSolve": rho is not None,
            "Callback": lambda it: watch.is_done(atoms, it.getcoef().reshape(y.size, -1).T),
        }
        D = atoms.T.astype(dtype)
        solver(D, y.astype(dtype), penalty, solver.Options(options), dimK=0, dimN=1).solve()
        return watch.seconds_to(target)

    found = {}
    for method, rho in [*(("admm", rho) for rho in (4, 2, 8, 1, None)), ("pgm", curvature)]:
        run(method, rho, np.float32, 0)
        name = f"{method}, ρ={rho or 'auto'}" if method == "admm" else method
        found[name] = min(run(method, rho, np.float32, budget) for _ in range(2))
        budget = min(budget, found[name])
    return found


def alphacsc_coding(y, atoms, penalty, target):
    """Locally greedy coordinate descent, at the loosest tolerance that reaches the target."""

    def run(tolerance):
        keys = {"solver": "lgcd", "solver_kwargs": {"tol": tolerance}}
        return update_z_multi(y[None, None], atoms[:, None], penalty, **keys)[0][0]

    for tolerance in 4 * 0.5 ** np.arange(24):
        if objective(y, atoms, run(tolerance), penalty) <= target:
            return {"lgcd": min(timed(run, tolerance)[0] for _ in range(3))}
    return {"lgcd": np.inf}


def sporco_learning(y, start, penalty, budget):
    """The Watch of each variant."""

    def run(method, keys, budget):
        watch = Watch(y, penalty, budget)
        options = {
            "MaxMainIter": 10_000,
            "CBPDN": _sporco_options("admm", max(2, len(start) / 2), np.float32),
            "CCMOD": keys | {"DataType": np.float32},
            "Callback": lambda it: watch.is_done(
                it.getdict().reshape(start.shape[::-1]).T, it.getcoef().reshape(y.size, -1).T
            ),
        }
        methods = {"xmethod": "admm", "dmethod": method}
        D, data = start.T.astype(np.float32), y.astype(np.float32)
        options = Learner.Options(options, **methods)
        Learner(D, data, penalty, options, dimK=0, dimN=1, **methods).solve()
        return watch

    # The dictionary's curvature grows with the signal's energy, and so must these parameters.
    scale = y @ y / len(start)
    variants = {
        "admm and consensus": ("cns", {"rho": scale / 8, "AutoRho": {"Enabled": False}}),
        "admm and pgm": ("pgm", {"L": scale / 2}),
    }
    for method, keys in variants.values():
        run(method, keys, 0)
    return {name: run(method, keys, budget) for name, (method, keys) in variants.items()}


class _OutOfTimeError(Exception):
    pass


def alphacsc_learning(y, start, penalty, budget):
    """The Watch of each variant."""

    def run(y, tolerance, budget):
        watch = Watch(y, penalty, budget)

        def callback(encoder, _objectives):
            # It works on the signal over its deviation.
            if watch.is_done(encoder.D_hat[:, 0], y.std() * encoder.get_z_hat()[0]):
                raise _OutOfTimeError

        with warnings.catch_warnings(action="ignore"), contextlib.suppress(_OutOfTimeError):
            learn_d_z_multi(
                y[None, None].copy(),
                *start.shape,
                n_iter=10_000,
                reg=penalty / y.std(),
                rank1=False,
                solver_d="fista",
                solver_d_kwargs={"max_iter": 20},
                solver_z="lgcd",
                solver_z_kwargs={"tol": tolerance},
                D_init=start[:, None].copy(),
                eps=1e-6,
                raise_on_increase=False,
                verbose=0,
                callback=callback,
                random_state=0,
            )
        return watch

    run(y[:2000], 0.1, 0.5)  # compiles its kernels
    return {f"lgcd to {tolerance}": run(y, tolerance, budget) for tolerance in (0.3, 0.03)}
