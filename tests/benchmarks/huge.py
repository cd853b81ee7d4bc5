"""Fast operators at large N: against spgl1, against bare transforms, and across ranks."""

import numpy as np
import peers
import scipy.fft
from harness import Study, kernel_seconds, report, timed
from scipy.sparse.linalg import LinearOperator

DCT = {"trials": 1, "operator__name": "dct", "problem__delta": 0.5}


class ReachedError(Exception):
    pass


def spgl1_seconds_to_error(instance, wanted):
    """Stops spgl1 the moment that any point it tries is close enough, which favours it."""
    x, rows = instance["x"], instance["rows"]
    spent = {"checking": 0.0, "calls": 0}

    def forward(u):
        seconds, error = timed(peers.relative_error, u, x)
        spent["checking"] += seconds
        spent["calls"] += 1
        if error <= wanted:
            raise ReachedError
        return scipy.fft.dct(u, norm="ortho")[rows]

    def adjoint(v):
        spent["calls"] += 1
        full = np.zeros(x.size)
        full[rows] = v
        return scipy.fft.idct(full, norm="ortho", overwrite_x=True)

    def solve():
        operator = LinearOperator((rows.size, x.size), forward, adjoint, dtype=float)
        try:
            peers.spgl1_to(1e-9, operator, instance["y"], iterations=3000)
        except ReachedError:
            return True
        return False

    seconds, reached = timed(solve)
    return seconds - spent[
        "checking"
    ], f"{spent['calls']} calls{'' if reached else ', short of it'}"


def against_spgl1(folder):
    for power in (14, 20):
        keys = {**DCT, "problem__N": 2**power}
        solved = Study(folder, experiment="recovery", problem__rho=0.35, **keys)
        theirs, note = spgl1_seconds_to_error(solved.replay(0), 1e-4)
        k = solved.points["k"][0]
        # A resolution of N ends the search after its first probe.
        verdict = Study(
            folder, experiment="transition", transition__start=k, transition__resolution="N", **keys
        )
        assert verdict.trials["recovered_k"][0] == k
        work = f"DCT, N=2^{power}, ρ=0.35"
        report(f"Certified verdict, {work}", verdict.trials["seconds"][0], "spgl1", theirs, note)
        for name in ("basis_pursuit", "vamp"):
            study = Study(
                folder,
                experiment="recovery",
                problem__k=k,
                solver__name=name,
                solver__tolerance=5e-5,
                **keys,
            )
            assert study.trials["error"][0] <= 1e-4
            calls, error = study.trials["operator_calls"][0], study.trials["error"][0]
            ours = f"{calls} calls, error {error:.0e}"
            report(f"`{name}` to 1e-4, {work}", study.trials["seconds"][0], "spgl1", theirs, ours)


def iterations(folder):
    keys = {**DCT, "problem__N": 2**20}
    own = kernel_seconds("products/dct/20")
    x = np.random.default_rng(1).standard_normal(2**20)
    pocketfft = min(timed(lambda: scipy.fft.idct(scipy.fft.dct(x)))[0] for _ in range(10))
    bare, library = min((kernel_seconds("fftw_dct/20"), "FFTW"), (pocketfft, "SciPy"))
    seconds = {}
    for name in ("amp", "vamp", "basis_pursuit"):
        study = Study(
            folder,
            experiment="recovery",
            problem__rho=0.38,
            solver__name=name,
            solver__max_iterations=200,
            **keys,
        )
        seconds[f"`{name}`"] = study.trials["solver_seconds"][0] / study.trials["iterations"][0]
    study = Study(folder, experiment="transition", transition__resolution="m/100", **keys)
    seconds["the search"] = 2 * study.trials["seconds"][0] / study.trials["operator_calls"][0]
    for name, ours in seconds.items():
        note = f"{ours / own:.2f} times our own two products"
        report(f"One iteration of {name}, N=2^20", ours, f"{library}'s two DCTs", bare, note)


def shared_trial(folder):
    for name, shape in (
        ("hadamard", 2**24),
        ("dct", "4096x4096"),
        ("fourier", "4096x4096"),
        ("dct", 2**24),
    ):
        one, two = (
            Study(
                folder,
                ranks,
                experiment="recovery",
                trials=1,
                ranks_per_trial=ranks,
                operator__name=name,
                problem__shape=shape,
                problem__delta=0.5,
                problem__rho=0.2,
                signal__complex=name == "fourier",
                solver__name="vamp",
                solver__max_iterations=20,
            ).trials["seconds"][0]
            for ranks in (1, 2)
        )
        report(f"One `vamp` trial on two ranks, `{name}` of {shape}", two, "one rank", one)
