"""Each Python entry point beside its floor, in processor time with Python's start."""

import os
import socket
import subprocess
import sys

import numpy as np
from harness import Study, report

RECOVERY = {"experiment": "recovery", "problem__N": 100, "solver__name": "omp"}
# The values of m, those of k, and the trials at each point.
RESULTS = {
    "200 points × 25 trials": ("linspace(20, 96, 20)", "linspace(1, 10, 10)", 25),
    "200 points × 250 trials": ("linspace(20, 96, 20)", "linspace(1, 10, 10)", 250),
    "2,000 points × 25 trials": ("linspace(20, 99, 80)", "linspace(1, 25, 25)", 25),
}
TEXTS = ((100, 2000), (1000, 2000), (200_000, 1), (2_000_000, 1))

READ = """import sys, h5py, pandas
def read(name):
    with h5py.File(sys.argv[1]) as file:
        return pandas.DataFrame({key: column[:] for key, column in file[name].items()})
"""
READ_POINTS = READ + "points = read('points')\n"
DRAW = """from matplotlib.figure import Figure
figure = Figure(layout="constrained")
figure.colorbar(figure.subplots().scatter("delta", "rho", c="success_rate", data=points))
for ending in ("png", "pdf"):
    figure.savefig(f"floor.{ending}", dpi=300)
"""
FLOORS = {
    "h5py into pandas": READ_POINTS,
    "the same, and a scatter plot": READ_POINTS + DRAW,
    "pandas' to_csv": READ + "read('trials').to_csv('floor.csv')",
    "h5py, all trials twice": READ + "read('trials'), read('trials')",
}
CONVERT = """import sys, h5py, numpy
with h5py.File("floor.h5", "w") as file:
    file["x"] = numpy.loadtxt(sys.argv[1], delimiter=",")
"""


def python(folder, *words, **options):
    """The processor's seconds, and the peak in MiB."""
    usage = folder / "usage.txt"
    command = ["time", f"--output={usage}", "--format=%U %S %M", sys.executable, *words]
    subprocess.run(command, check=True, capture_output=True, cwd=folder, **options)
    user, system, peak = map(float, usage.read_text().split())
    return user + system, peak / 2**10


def beside(work, ours, floor_name, floor):
    report(work, ours[0], floor_name, floor[0], f"{ours[1]:.0f} MiB against {floor[1]:.0f}")


def starts(folder):
    floor = python(folder, "-c", "import numpy")
    beside("`import phaseline`", python(folder, "-c", "import phaseline"), "import numpy", floor)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.shutdown(socket.SHUT_WR)  # The solver says that it is ready, and ends.
        served = python(
            folder,
            *("-c", "import phaseline\nphaseline.solver(lambda A, y: y)"),
            env=os.environ | {"PHASELINE_FD": str(theirs.fileno())},
            pass_fds=[theirs.fileno()],
        )
        assert ours.recv(5) == b"ready"
    beside("Start of an external solver", served, "import numpy", floor)


def analyses(folder, size, path):
    floors = {name: python(folder, "-c", script, path) for name, script in FLOORS.items()}
    reading, drawing, writing, pairing = floors
    loaded = python(folder, "-c", "import sys, phaseline; phaseline.load(sys.argv[1])", path)
    beside(f"`load`, {size}", loaded, reading, floors[reading])
    for name, options, floor in (
        ("summary", [], reading),
        ("plot", [], drawing),
        ("report", [], drawing),
        ("export", ["--table=trials", "--output=trials.csv"], writing),
        ("compare", [path], pairing),
    ):
        ours = python(folder, "-m", "phaseline", name, path, *options)
        beside(f"`{name}`, {size}", ours, floor, floors[floor])


def imports(folder):
    for rows, columns in TEXTS:
        block = np.random.default_rng(1).normal(size=(rows // 100, columns)).tolist()
        (folder / "x.csv").write_text("".join(",".join(map(repr, r)) + "\n" for r in block) * 100)
        words = ["import", "x.csv", "--as=x", "--output=x.h5", "--overwrite"]
        ours = python(folder, "-m", "phaseline", *words)
        floor = python(folder, "-c", CONVERT, "x.csv")
        beside(f"`import`, CSV of {rows:,} × {columns:,}", ours, "loadtxt into h5py", floor)


def entry_points(folder):
    starts(folder)
    for size, (m, k, trials) in RESULTS.items():
        study = Study(folder, problem__m=m, problem__k=k, trials=trials, **RECOVERY)
        analyses(folder, size, study.path)
    imports(folder)
