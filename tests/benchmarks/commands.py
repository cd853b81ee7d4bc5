"""Every command, every sparse solver and every ready study, beside its floor."""

import subprocess

import h5py
import numpy as np
from harness import BINARY, BUILD, Study, command, kernel_seconds, record, report, timed

import phaseline

INPUTS = BUILD.parent / "inputs"
LONGEST_STUDY = 30
SOLVERS = (
    "basis_pursuit, amp, vamp, bpdn, lasso, ista, fista, chambolle_pock, firenet, admm, irls, "
    "omp, cosamp, subspace_pursuit, iht, niht, htp, oracle"
)


def commands(folder):
    """Ten times the points, the trials, the rows or the steps."""
    empty = folder / "empty.ini"
    empty.touch()
    tiny = ["--problem.N=20", "--problem.m=10", "--problem.k=2"]
    study = [empty, "--experiment=recovery", *tiny, "--solver.name=lasso"]
    one = [*study, "--trials=1", "--overwrite", f"--output={folder / 'one.h5'}"]
    record("Start-up, and one trial", min(timed(command, "run", *one)[0] for _ in range(5)), "")
    random = np.random.default_rng(1)
    A = random.standard_normal((10, 20))
    for size in (1, 10):
        own = folder / f"own{size}.h5"
        phaseline.save_arrays(own, A=A, y=random.standard_normal((1000 * size, 10)))
        files = ["--operator.name=file", f"--operator.path={own}", f"--data.path={own}"]
        points = f"--solver.lambda_ratio=linspace(0.1, 0.5, {1000 * size})"
        jobs = {
            "solve, 1,000 rows": ["solve", empty, *files, f"--output={folder}/x{size}.h5"],
            "train, 500 steps": [
                *["train", empty, *tiny, f"--train.steps={500 * size}"],
                f"--output={folder}/model{size}.h5",
            ],
            "theory, 1,000 values": ["theory", "l1_curve", f"--delta=linspace(0.1,1,{size}e3)"],
            "list": ["list"],
        }
        for name, grid in {
            "1,000 points": [points, "--trials=1"],
            "10,000 trials": [f"--trials={10_000 * size}"],
        }.items():
            result = folder / f"{name[-6:]}{size}.h5"
            words = [*study, *grid, f"--output={result}"]
            jobs |= {
                f"plan, {name}": ["plan", *words],
                f"run, {name}": ["run", *words, "--shard=1/1"],
                f"merge, {name}": ["merge", result],
                f"status, {name}": ["status", result],
                f"replay, {name}": ["replay", result, "--row=9", f"--output={folder}/replay.h5"],
            }
        for name, words in jobs.items():
            record(f"{name}, times {size}", timed(command, *words)[0], "")


def every_solver(folder):
    """The floor is the time of the same number of bare products."""
    for power in (12, 16):
        product = kernel_seconds(f"products/dct/{power}") / 2
        study = Study(
            folder,
            experiment="recovery",
            trials=3,
            problem__N=2**power,
            problem__delta=0.5,
            problem__rho=0.1,
            operator__name="dct",
            solver__name=SOLVERS,
            solver__max_calls=1000,
        )
        seconds, calls = (
            study.trials[name].reshape(-1, 3) for name in ("solver_seconds", "operator_calls")
        )
        for name, own, count in zip(study.points["solver.name"], seconds, calls, strict=True):
            work = f"{name.decode()}, DCT, N=2^{power}, for each product"
            report(work, np.median(own / count), "a bare product", product)


def ready_studies(folder):
    """On two ranks. A long study is stopped. The floor is the time in its finished trials."""
    for path in sorted(INPUTS.glob("*.ini")):
        subprocess.run(
            [BUILD.parent / "jobscripts" / "prepare.sh", path], check=True, capture_output=True
        )
        result = folder / f"{path.stem}.h5"
        words = ["mpirun", "-n", "2", BINARY, "run", path, f"--output={result}"]
        words.append(f"--max_seconds={LONGEST_STUDY}")
        seconds, done = timed(subprocess.run, words, capture_output=True, text=True)
        assert done.returncode in (0, 75), done.stderr
        with h5py.File(result) as file:
            busy = file["trials/seconds"][:].sum() * file.attrs["ranks_per_trial"] / 2
            counts = [file[f"points/{name}"][:].sum() for name in ("trials", "trials_planned")]
        record(
            path.name, seconds, f"{counts[0]} of {counts[1]} trials; {busy / seconds:.0%} in them"
        )
