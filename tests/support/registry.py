"""The registered components as `phaseline list` gives them, and a tiny study for each mixture."""

import re
from dataclasses import dataclass

import numpy as np

from support.arrays import normal, sparse_rows, write_arrays
from support.cli import Cli
from support.external import external

SIDE = 4
N = SIDE * SIDE
SIZES = {"problem.shape": f"{SIDE}x{SIDE}", "problem.m": 8, "problem.k": 2}
DEFAULTS = {
    "signal": "sparse",
    "operator": "gaussian",
    "link": "linear",
    "noise": "none",
    "solver": "basis_pursuit",
}
# The sections that each experiment reads. Geometry's depend on its estimator.
SECTIONS = {
    "recovery": list(DEFAULTS),
    "transition": list(DEFAULTS),
    "stability": list(DEFAULTS),
    "generalization": ["signal", "operator", "link", "noise", "network"],
    "geometry": ["geometry", "signal", "operator", "link"],
}
# For every component that has such a key.
BRIEF = {
    "solver": {"max_iterations": 3, "steps": 3, "restarts": 1, "inner": 2},
    "stability": {"steps": 1, "controls": 1},
    "generalization": {"net_samples": 20},
    "geometry": {"samples": 20, "fresh": 5, "radius": 0.5, "grid": 3, "steps": 3, "draws": 2},
    "network": {"width": 4, "channels": 2, "steps": 2, "latent": 2, "couplings": 2},
    "noise": {"sigma": 0.1, "eta": 0.1},
    "signal": {"width": 8, "length": 3},
}
_ATOMS = {"solver.atoms": 2, "solver.length": 2, "solver.height": 2}
NEEDS = {
    ("signal", "sparse_in_levels"): {
        "problem.wavelet": "haar",
        "problem.sparsities": "1x2",
        "problem.k": None,
    },
    ("signal", "barrier"): {"problem.k": None},
    ("signal", "file"): {"signal.path": "own.h5"},
    ("signal", "dataset"): {"signal.path": "images.h5"},
    ("signal", "flow"): {"signal.model": "flow.h5"},
    ("operator", "file"): {"operator.path": "own.h5"},
    ("operator", "barrier"): {"problem.shape": None, "problem.N": N, "problem.m": N - 1},
    ("operator", "identity"): {"problem.m": N},
    ("operator", "blur"): {"problem.m": N},
    ("operator", "coded_diffraction"): {"problem.m": N},
    ("operator", "downsampling"): {"problem.m": N // 4},
    ("noise", "dataset"): {"noise.path": "images.h5", "problem.m": N},
    ("noise", "flow"): {"noise.model": "flow.h5", "problem.m": N},
    ("solver", "wavelet_shrinkage"): {"problem.wavelet": "haar", "solver.threshold": 0.1},
    ("solver", "flow_map"): {"solver.model": "flow.h5", "solver.sigma": 0.1},
    ("solver", "wiener"): {"solver.model": "affine.h5", "solver.sigma": 0.1},
    ("solver", "network"): {"solver.model": "dense.h5", "operator.fixed": "true"},
    ("solver", "csdl"): _ATOMS,
    ("solver", "patch_sdl"): _ATOMS,
}
TRAINING = {"train.steps": 2, "train.batch": 4, "train.samples": 8, "train.validation": 8}

_SOLVER = """\
import phaseline

@phaseline.solver
def back_projection(A, y, complex_x):
    x = A.T @ y
    return x if complex_x else x.real
"""


@dataclass
class Outcome:
    words: list
    verdict: str
    text: str

    def __str__(self):
        return f"{' '.join(self.words)}: {self.verdict}: {self.text}"


def read_registry(cli):
    """What each key takes, by section and component."""
    registry = {}
    for line in cli("list", "--markdown").stdout.splitlines():
        if section := re.match(r"## (\w+)", line):
            components = registry[section[1]] = {}
        elif line.startswith("### "):
            name = line.split("`")[1]
            keys = {} if name.startswith("any ") else components.setdefault(name, {})
        elif line.startswith("| `"):
            name, _, takes = line.split("|")[1:4]
            keys[name.strip(" `")] = takes.strip()
    return registry


class Workshop:
    """A folder with a file of each kind that a component can ask for."""

    def __init__(self, cli, folder):
        self.registry = read_registry(cli)
        self.folder = folder
        self._tool = Cli(cli.binary.parent / "tests" / "run_each", folder)
        random = np.random.default_rng(0)
        images = random.random((60, SIDE, SIDE))
        write_arrays(folder / "images.h5", x=images)
        write_arrays(folder / "own.h5", A=normal(random, (8, N)), x=sparse_rows(random, 3, N, 2))
        (folder / "solver.py").write_text(_SOLVER)
        (folder / "empty.ini").touch()
        from_images = {"signal.name": "dataset", "signal.path": "images.h5"}
        for name, keys in {
            "flow": from_images | {"network.couplings": 2, "network.width": 4, "train.rate": 1e-4},
            "affine": from_images | {"train.samples": 48},
            "vae": from_images | {"network.hidden": 8, "network.latent": 2},
            "dense": SIZES | {"network.hidden": 8},
        }.items():
            words = overrides(TRAINING | keys | {"network.name": name, "output": f"{name}.h5"})
            cli("train", "empty.ini", *words, cwd=folder)

    def study(self, experiment, **chosen):
        """The keys of a tiny study, with all that these components ask for."""
        keys = {"experiment": experiment} | SIZES
        keys |= self._brief(experiment, self.registry["experiment"][experiment])
        for section, name in chosen.items():
            keys |= self._brief(section, self.registry[section][name])
            if name != DEFAULTS.get(section):
                keys[f"{section}.name"] = name
        for section, name in chosen.items():
            keys |= self._needs(section, name, chosen)
        if experiment == "generalization":
            keys |= TRAINING
        if experiment == "transition" and chosen["signal"] in ("sparse", "block_sparse"):
            keys["problem.k"] = None
        elif experiment == "transition":
            keys |= {"problem.m": None, "transition.along": "m"}
        return {key: value for key, value in keys.items() if value is not None}

    def each(self, action, studies, ranks=1, timeout=600):
        """The Outcome of reading or running each study, which is its keys or its words."""
        lines = [
            study if isinstance(study, list) else ["empty.ini", *overrides(study)]
            for study in studies
        ]
        shared = [f"--ranks_per_trial={ranks}"] * (ranks > 1)
        listing = self.folder / "list.txt"
        listing.write_text("".join("\t".join(line + shared) + "\n" for line in lines))
        done = self._tool(action, listing, ranks=ranks, check=False, timeout=timeout)
        answers = [line.split("\t", 1) for line in done.stdout.split("\n")[:-1]]
        ended = f"it ended at {lines[len(answers) :][:1]}:\n{done.stderr}"
        assert (done.returncode, len(answers)) == (0, len(lines)), ended
        return [Outcome(line, *answer) for line, answer in zip(lines, answers, strict=True)]

    @staticmethod
    def _brief(section, keys):
        return {f"{section}.{k}": v for k, v in BRIEF.get(section, {}).items() if k in keys}

    def _needs(self, section, name, chosen):
        if name == "external":
            return dict(word[2:].split("=", 1) for word in external(self.folder / "solver.py"))
        if (section, name) in NEEDS:
            return NEEDS[section, name]
        if section == "solver" and "model" in self.registry[section][name]:
            return {} if chosen["signal"] == "generator" else {"solver.model": "vae.h5"}
        return {}


def overrides(keys):
    return [f"--{key}={value}" for key, value in keys.items()]
