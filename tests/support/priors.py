"""Made-up images, small priors that are trained on them, and studies that use priors."""

import numpy as np

from support.arrays import write_arrays
from support.networks import Model

SIDE = 8
ROWS = 600

GENERATIVE = """\
experiment = recovery
seed = 1
trials = 10

[problem]
N = 200
m = 100
k = 4

[signal]
name = generator
width = 100
fixed = false

[solver]
name = latent_descent
"""

LANDSCAPE = """\
experiment = geometry
seed = 1
trials = 2

[problem]
N = 200
m = 200
k = 2

[signal]
name = generator
width = 200
fixed = false

[geometry]
name = landscape
grid = 13
"""

DENOISING = f"""\
experiment = recovery
seed = 1
trials = 4

[problem]
m = {SIDE * SIDE}
peak = 1

[operator]
name = identity

[noise]
name = gaussian
sigma = 0.1

[solver]
name = flow_map
"""

_TRAINING = """\
seed = 1

[signal]
name = dataset
path = images.h5

[train]
validation = 60
"""
_STEPS = "--train.batch=32 --train.steps=400"
_NETWORKS = {
    "affine": "",
    "flow": f"{_STEPS} --network.couplings=4 --network.width=8",
    "vae": f"{_STEPS} --network.hidden=32 --network.latent=3",
    "gan": "--train.batch=32 --train.steps=3000 --train.momentum=0.5 --network.hidden=32 "
    "--network.latent=3",
}


def blobs(count, side=SIDE, seed=0):
    """A bright spot at a random place, with some grain, in 256 grey levels."""
    random = np.random.default_rng(seed)
    centres = random.uniform(0.25, 0.75, (2, count, 1, 1))
    rows, columns = np.indices((side, side)) / (side - 1)
    spots = np.exp(-((rows - centres[0]) ** 2 + (columns - centres[1]) ** 2) / 0.08)
    grain = 0.02 * random.standard_normal(spots.shape)
    return np.round(255 * np.clip(0.1 + 0.8 * spots + grain, 0, 1)) / 255


class Priors:
    """A folder with the images, and each kind of model once it is asked for."""

    def __init__(self, cli, folder):
        self._cli, self._folder = cli, folder
        self.images = blobs(ROWS).reshape(ROWS, -1)
        self.path = write_arrays(folder / "images.h5", x=self.images.reshape(ROWS, SIDE, SIDE))
        self.held_out = ["--signal.name=dataset", f"--signal.path={self.path}"]
        (folder / "training.ini").write_text(_TRAINING)

    def training(self, name, output):
        """The words of the command that trains this kind."""
        keys = [f"--network.name={name}", *_NETWORKS[name].split(), f"--output={output}"]
        return ["train", self._folder / "training.ini", *keys]

    def __getitem__(self, name):
        path = self._folder / f"{name}.h5"
        if not path.exists():
            self._cli(*self.training(name, path))
        return Model(path)

    def solving_with(self, name):
        """Overrides for held-out images, with this prior."""
        return [*self.held_out, f"--solver.model={self[name].path}"]


def normal_law(affine):
    """The mean and the precision of an affine flow, z = W x + b."""
    (W,), (b,) = affine.weights, affine.biases
    return np.linalg.solve(W, -b), W.T @ W


def error_up_to_phase(estimate, x):
    overlap = np.vdot(estimate, x)
    return np.linalg.norm(estimate * overlap / abs(overlap) - x) / np.linalg.norm(x)
