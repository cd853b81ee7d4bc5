"""Small studies that several tests start from, and what a refusal must look like."""

DENSE_ENSEMBLES = ["gaussian", "rademacher", "uniform", "student_t", "spherical", "haar"]

TRANSITION = """\
experiment = transition
seed = 1
trials = 10

[problem]
N = 40
m = 20
"""

RECOVERY = """\
experiment = recovery
seed = 1
trials = 10

[problem]
N = 40
m = 20
k = 8
"""

IMAGING = """\
experiment = recovery
seed = 1
trials = 1

[problem]
shape = 32x32
delta = 0.4
wavelet = haar

[signal]
name = ellipses

[operator]
name = fourier
pattern = multilevel

[solver]
name = firenet
"""

# These two name the file that the `arrays` fixture writes.
OWN_DATA = """\
experiment = recovery
trials = 6

[operator]
name = file
path = arrays.h5

[signal]
name = file
path = arrays.h5
"""

SOLVE = """\
[operator]
name = file
path = arrays.h5

[data]
path = arrays.h5
"""

TRAINING = """\
seed = 1

[problem]
N = 8
m = 6
k = 1

[signal]
name = sparse_ball

[noise]
name = bounded
eta = 0.01

[network]
hidden = 12x10

[train]
samples = 500
steps = 200
batch = 32
validation = 500
"""

GENERALIZATION = "experiment = generalization\ntrials = 2\n" + TRAINING

GEOMETRY = "experiment = geometry\nseed = 1\ntrials = 3\n"

# On two ranks, each trial is shared.
SHARED = "--ranks_per_trial=2"

# It lasts minutes on any machine, so a test can always interrupt it.
ENDLESS = """\
experiment = transition
checkpoint_seconds = 0.01

[problem]
delta = 0.5

[case.first]
problem.N = 160, 180
trials = 20

[case.endless]
problem.N = 150
trials = 1e6
"""


def listed(values):
    return ", ".join(map(str, values))


def assert_refused(done, *phrases, status=2):
    """The command gave this status and one message, which holds all the phrases."""
    assert done.returncode == status, done.stderr
    messages = [line for line in done.stderr.splitlines() if line.startswith("phaseline: ")]
    assert len(messages) == 1, done.stderr
    for phrase in phrases:
        assert str(phrase) in messages[0]
    for noise in ["HDF5-DIAG", "PETSC ERROR", "terminate called", "MPI_ABORT", "received signal"]:
        assert noise not in done.stderr
