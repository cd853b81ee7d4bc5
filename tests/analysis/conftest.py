import shutil
import sys
from pathlib import Path

import h5py
import pytest
from support.priors import Priors
from support.results import edit_file

from phaseline.cli import main

TRANSITION = "experiment = transition\n"
RECOVERY = "experiment = recovery\n"
GEOMETRY = "experiment = geometry\ntrials = 3\n[signal]\nname = sparse_ball\n"
GENERALIZATION = """experiment = generalization
trials = 3
[problem]
N = 4
m = 3
k = 1
[signal]
name = sparse_ball
[generalization]
net_samples = 200
[train]
steps = 100
validation = 500
[case.only]
noise.name = bounded
"""
IMAGES = (
    RECOVERY + "trials = 3\n[problem]\nshape = 16x24\nwavelet = haar\n[signal]\nname = ellipses\n"
)
OWN_SOLVER = Path(__file__).parents[2] / "examples" / "own_solver.py"
STUDIES = {
    "phase": TRANSITION + "trials = 40\n[problem]\nN = 30, 60\ndelta = 0.2, 0.4, 0.6, 0.8\n",
    "single": TRANSITION + "trials = 60\n[problem]\nN = 60\nm = 30\n",
    "scaling": TRANSITION + "trials = 100\n[problem]\nN = 21, 40, 80\nm = 0.5*N\n",
    "extremes": TRANSITION + "trials = 3\n[problem]\nN = 10\nm = 1, 5, 10, 14\n",
    "reference": TRANSITION
    + "trials = 8\n[problem]\nN = 30\nm = 10, 20\n[operator]\ncorrelation = 0.8\n",
    "ensembles": TRANSITION
    + """trials = 20
[problem]
N = 40
delta = 0.25, 0.5, 0.75
[case.light]
operator.name = gaussian, rademacher
[case.heavy]
operator.name = student_t
operator.dof = 1
problem.N = 48
[case.positive]
signal.nonnegative = true
""",
    "grid": RECOVERY + "trials = 20\n[problem]\nN = 40\nm = 10, 20\nk = 1, 3, 5, 8, 12, 24\n",
    "budgets": RECOVERY
    + "trials = 12\n[problem]\nN = 40\nm = 20\nk = 0, 4, 8, 12\n"
    + "[solver]\nmax_iterations = 6, 1000\n",
    "traced": RECOVERY
    + "trials = 2\n[problem]\nN = 4096\ndelta = 0.5\nrho = 0.1, 0.5\n"
    + "[operator]\nname = gaussian_implicit\n[solver]\nname = amp\nmax_iterations = 8\n"
    + "[recovery]\ntrace = true\n",
    "brackets": TRANSITION
    + "trials = 2\n[problem]\nN = 256, 512, 1024\ndelta = 0.5\n"
    + "[operator]\nname = dct\n[transition]\nresolution = m/30\n",
    "defaults": TRANSITION
    + "trials = 2\n[problem]\nN = 64\nm = 6, 13, 32\n[operator]\nname = dct, sparse\n",
    "lone": RECOVERY + "trials = 2\n[problem]\nN = 8\nm = 1\nk = 3\n",
    "solvers": TRANSITION
    + f"""trials = 64
[problem]
N = 40
m = 10, 20
[case.built_in]
solver.name = basis_pursuit, omp, oracle
[case.own]
solver.name = external
solver.command = {sys.executable} {OWN_SOLVER}
solver.label = _a $x^$
""",
    "along_noise": TRANSITION
    + "trials = 64\n[problem]\nN = 40\nm = 20\nk = 1, 2, 3, 19\n[noise]\nname = gaussian\n"
    + "[solver]\nname = omp\n[transition]\nalong = noise.sigma\nthreshold = 0.1\n",
    "along_m": TRANSITION + "trials = 64\n[problem]\nN = 32, 64\nk = 2\n[transition]\nalong = m\n",
    "noisy": RECOVERY
    + "trials = 6\n[problem]\nN = 40\nm = 20\nk = 2\n[noise]\nname = gaussian\n"
    + "sigma = 1e-4, 1e-3, 1e-2\n[solver]\nname = lasso, omp\nlambda = 2*noise.sigma\n",
    "bounded": RECOVERY
    + "trials = 3\n[problem]\nN = 128\nm = 64\nk = 1, 2, 3, 4\n[solver]\nname = bpdn\n"
    + "[operator]\nname = spikes_hadamard\n[noise]\nname = bounded\neta = 0.01\n",
    "race": RECOVERY
    + "trials = 6\n[problem]\nN = 40\nm = 10, 30\nk = 1, 4, 9\n"
    + "[solver]\nname = basis_pursuit, omp\n",
    "timed": RECOVERY
    + "trials = 2\n[problem]\nN = 40\nm = 20\nk = 4\n[solver]\nname = ista\nmax_seconds = 1e-9\n",
    "sampled": IMAGES
    + "[operator]\nname = fourier\npattern = multilevel, uniform\n[recovery]\nimages = 1\n"
    + "[case.only]\nproblem.delta = 0.2, 0.4, 0.6\nsolver.name = firenet\n",
    "methods": IMAGES
    + "[operator]\nname = dct\n[recovery]\nimages = 2\n[case.only]\nproblem.delta = 0.5\n"
    + "solver.name = firenet, fista\nsolver.max_iterations = 20\n",
    "volumes": IMAGES
    + "[operator]\nname = dct\n[recovery]\nimages = 1\n[case.only]\nproblem.delta = 0.5\n"
    + "problem.shape = 8x8x10\nsolver.name = firenet\n",
    "restarts": IMAGES
    + "[operator]\nname = fourier\npattern = multilevel\n[recovery]\ntrace = true\n"
    + "[case.only]\nproblem.delta = 0.5\nsolver.name = firenet\nsolver.restarts = 0, 4\n",
    "attacked": IMAGES.replace("recovery", "stability")
    + "[operator]\nname = dct\n[stability]\nnorm = 0.01, 0.1\nsteps = 3\nimages = 1\n"
    + "[case.only]\nproblem.delta = 0.5\nproblem.k = 10\nsolver.name = firenet, omp\n",
    "attacked_line": "experiment = stability\ntrials = 1\n[problem]\nN = 20\nm = 10\nk = 2\n"
    "[solver]\nname = fista\n[stability]\nsteps = 2\nimages = 1\n",
    "barrier": RECOVERY
    + "trials = 2\n[problem]\nN = 22\nm = 21\n[signal]\nname = barrier\nbits = 20, 30\n"
    + "[operator]\nname = barrier\ndigits = 1, 3\n"
    + "[solver]\nname = firenet\nlambda = 1\nrestarts = 30\ninner = 50\n",
    "nets": GEOMETRY
    + "[problem]\nN = 3\nk = 1, 2\n[geometry]\nname = covering\nradius = 0.05, 0.2, 0.4\n"
    + "samples = 2000\nfresh = 500\nmax_centres = 150\n",
    "bracket": GEOMETRY
    + "[problem]\nN = 1e9\nk = 100\n[geometry]\nname = width\nradius = 0.01, 0.1, 0.3\n",
    "estimators": """experiment = geometry
trials = 3
[problem]
N = 32
[case.width]
geometry.name = width
geometry.set = descent_cone
problem.k = 1, 2, 4
[case.coherence]
geometry.name = coherence
problem.m = 8, 16
[case.isometry]
geometry.name = isometry
geometry.samples = 20
problem.m = 16
problem.k = 2
""",
    "samples": GENERALIZATION
    + "noise.eta = 0.01\ntrain.samples = 5, 200, 2e4\nnetwork.width = 8\n",
    "widths": GENERALIZATION
    + "noise.eta = 0.01\ntrain.samples = 20\nnetwork.width = 4, 8\nnetwork.depth = 1, 2\n",
    "floor": GENERALIZATION
    + "noise.eta = 0.001, 0.01, 0.1\ntrain.samples = 200\nnetwork.width = 8\n"
    + "train.constraint = none, spectral\n",
    "diverged": GENERALIZATION
    + "noise.eta = 0.01\ntrain.samples = 20\ntrain.optimizer = sgd\ntrain.rate = 1e20\n",
}


@pytest.fixture(scope="session")
def study(cli, tmp_path_factory):
    """The path of a study's result, run once. Tests that edit one take `copy_of`."""
    folder = tmp_path_factory.mktemp("analysis")

    def path_of(name):
        path = folder / f"{name}.h5"
        if not path.exists():
            cli.run(STUDIES[name], output=path)
        return path

    return path_of


@pytest.fixture
def copy_of(study, tmp_path):
    return lambda name: Path(shutil.copy(study(name), tmp_path))


@pytest.fixture
def troubled(copy_of):
    """The phase study with statuses that are too rare to provoke, and its last point not run."""
    path = copy_of("phase")
    with edit_file(path) as file:
        points, trials = file["points"], file["trials"]
        codes = h5py.check_enum_dtype(trials["status"].dtype)
        trials["status"][40:43] = [codes["undecided"], codes["undecided"], codes["crashed"]]
        trials["critical_k"][40:43] = -1
        trials["recovered_k"][40:43] = [0, 0, -1]
        trials["failed_k"][40:43] = [31, 31, -1]
        points["undecided"][1], points["crashed"][1] = 2, 1
        file["messages/row"] = [40, 41, 42]
        file["messages/text"] = ["no certificate", "no certificate", '=HYPERLINK("a,b")\nmore']

        for name in list(trials):
            kept, dtype = trials[name][:-40], trials[name].dtype
            del trials[name]
            trials.create_dataset(name, data=kept, dtype=dtype)
        points["trials"][-1] = 0
        for name in ("midpoint", "width"):
            for end, value in (("", "nan"), ("_low", "0"), ("_high", "inf")):
                points[name + end][-1] = float(value)
        file.attrs["complete"] = 0
    return path


@pytest.fixture
def analyze(capsys):
    """Runs phaseline-analyze in this process, and returns its status, stdout and stderr."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def priors(cli, tmp_path_factory):
    return Priors(cli, tmp_path_factory.mktemp("priors"))
