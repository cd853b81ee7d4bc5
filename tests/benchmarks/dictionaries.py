"""Convolutional coding and learning: against SPORCO and alphacsc, across ranks, and in N."""

import dictionary_peers as peers
import h5py
import numpy as np
from harness import Study, duration, record, report

PENALTY = 0.3
# N, K and n, and the seconds that each variant of a peer may learn for.
SIZES = [(4096, 2, 16, 1), (65536, 8, 64, 5)]
DENOISING = {
    "experiment": "recovery",
    "trials": 1,
    "problem__delta": 1,
    "signal__name": "convolutional",
    "operator__name": "identity",
    "noise__name": "gaussian",
    "noise__sigma": 0.1,
    "solver__name": "csdl",
}


def stored(path, atoms):
    with h5py.File(path, "w") as file:
        file["atoms"] = atoms
    return path


def unit_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Planted:
    """One signal with a spike in every hundred samples, and our solves of it."""

    def __init__(self, folder, N, K, n):
        self.folder, self.name = folder, f"N={N}, K={K}, n={n}"
        self.atoms = unit_rows(np.random.default_rng(1).standard_normal((K, n)))
        self.truth = stored(folder / "truth.h5", self.atoms)
        self.keys = DENOISING | {
            "problem__N": N,
            "problem__k": "N/100",
            "signal__dictionary": self.truth,
            "solver__program": "penalised",
            "solver__lambda": PENALTY,
            "solver__nonnegative": True,
        }
        self.y = Study(folder, **self.keys).replay(0)["y"]

    def solve(self, **keys):
        """The best of three times, and the objective, which is computed as for the peers."""
        runs = [Study(self.folder, **self.keys, **keys) for _ in range(3)]
        arrays = runs[-1].replay(0)
        atoms = arrays["atoms"].reshape(self.atoms.shape)
        activations = arrays["activations"].reshape(self.y.size, -1).T
        seconds = min(run.trials["solver_seconds"][0] for run in runs)
        return seconds, peers.objective(self.y, atoms, activations, PENALTY)


def csdl_coding(folder):
    for *size, _ in SIZES:
        signal = Planted(folder, *size)
        known = {"solver__dictionary": signal.truth}
        _, least = signal.solve(**known, solver__tolerance=1e-10)
        for excess in (1e-3, 1e-6):
            target = least * (1 + excess)
            tries = (signal.solve(**known, solver__tolerance=10.0**-d) for d in range(1, 11))
            ours = next(seconds for seconds, value in tries if value <= target)
            problem = signal.y, signal.atoms, PENALTY, target
            for peer, times in [
                ("SPORCO", peers.sporco_coding(*problem, budget=3)),
                ("alphacsc", peers.alphacsc_coding(*problem)),
            ]:
                best = min(times, key=times.get)
                report(f"Coding to {excess:.0e}, {signal.name}", ours, peer, times[best], best)


def _learning(folder, peer, learn):
    """The peer starts from windows of the data, and stops within 0.1% of its own least objective.

    We stop after one round if that is low enough, and else run to our end.
    """
    for *size, budget in SIZES:
        signal = Planted(folder, *size)
        K, n = signal.atoms.shape
        corners = np.random.default_rng(2).integers(signal.y.size - n, size=K)
        start = unit_rows(signal.y[corners[:, None] + np.arange(n)])
        watches = learn(signal.y, start, PENALTY, budget)
        given = {"solver__dictionary": stored(folder / "start.h5", start), "solver__learn": True}
        for whose, keys in [("its start", given), ("our start", {})]:
            first, whole = signal.solve(**keys, solver__max_iterations=1), signal.solve(**keys)
            for variant, watch in watches.items():
                target = max(1.001 * watch.least(), whole[1])
                ours = first[0] if first[1] <= target else whole[0]
                end = f"{whole[1]:.2f} after {duration(whole[0])}"
                note = f"{variant}; it ends at {watch.least():.2f}, and we at {end}"
                work = f"Learning from {whose}, {signal.name}"
                report(work, ours, peer, watch.seconds_to(target), note)


def csdl_against_sporco(folder):
    _learning(folder, "SPORCO", peers.sporco_learning)


def csdl_against_alphacsc(folder):
    _learning(folder, "alphacsc", peers.alphacsc_learning)


def csdl_growth(folder):
    def run(N, ranks):
        study = Study(
            folder, ranks, ranks_per_trial=ranks, problem__N=N, problem__k="sqrt(N)", **DENOISING
        )
        assert study.trials["fits_as_well"][0] == 1
        seconds, passes = study.trials["seconds"][0], study.trials["operator_calls"][0]
        memory = f"{sum(study.peak_bytes) / 2**30:.2f} GiB"
        return seconds, f"{1e9 * seconds / N:.0f} ns a sample, {passes} passes, {memory}"

    for power in (5, 6, 7, 8):
        one, note = run(10**power, 1)
        record(f"A trial of `csdl`, N=1e{power}, k=√N", one, note)
    two, note = run(10**8, 2)
    report("The last on two ranks", two, "one rank", one, note)
