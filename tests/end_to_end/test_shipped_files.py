"""The reference page and the ready studies keep up with the program."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.arrays import write_arrays
from support.cli import REPOSITORY
from support.dictionaries import CONVOLUTIONAL
from support.priors import DENOISING, GENERATIVE, LANDSCAPE, blobs
from support.results import Result, read_solution
from support.studies import GENERALIZATION, GEOMETRY, IMAGING, RECOVERY, TRANSITION

INPUTS = REPOSITORY / "inputs"
SHORT_TRAINING = ["--train.steps=5", "--train.samples=100", "--train.validation=100"]
SHORT_SOLVES = ["--solver.steps=2", "--solver.restarts=1"]
# Studies whose sizes are tied to each other, to a file or to a model cannot take N = 64.
SMALL = {
    "accuracy_barrier.ini": [],
    "covering_huge.ini": [],
    "covering_numbers.ini": ["--geometry.samples=500", "--geometry.fresh=100"],
    "firenet_convergence.ini": ["--problem.shape=256x256", "--solver.inner=2"],
    "flow_bounds.ini": ["--solver.steps=2"],
    "flow_denoising.ini": SHORT_SOLVES,
    "flow_one_bit.ini": [*SHORT_SOLVES, "--problem.m=50"],
    "flow_out_of_distribution.ini": [*SHORT_SOLVES, "--problem.m=50"],
    "flow_sensing.ini": [*SHORT_SOLVES, "--problem.m=50"],
    "generative_images.ini": [*SHORT_SOLVES, "--problem.m=50"],
    "generative_sensing.ini": ["--problem.N=64", "--problem.m=10, 50"],
    "generator_covering.ini": ["--geometry.samples=500", "--geometry.fresh=100"],
    "landscape.ini": ["--problem.N=64", "--signal.width=32", "--geometry.grid=5"],
    "multilevel_sampling.ini": ["--problem.shape=64x64"],
    "csdl_dependence.ini": ["--problem.N=64", "--signal.length=3,30"],
    "network_vs_bpdn.ini": [],
    "own_matrix.ini": [],
    "noise_sensitivity.ini": ["--problem.N=100", "--problem.m=50", "--problem.k=5"],
    "sample_complexity.ini": ["--problem.N=32", "--solver.max_iterations=3"],
    "stability.ini": ["--stability.steps=1", "--stability.controls=1"],
    "weight_distribution.ini": [],
}


def names_in(folder):
    return sorted(path.name for path in folder.glob("*.ini"))


@pytest.fixture(scope="module")
def checkout(cli, tmp_path_factory):
    """A copy of the shipped files, with the arrays and models that the studies read."""
    root = tmp_path_factory.mktemp("checkout")
    for folder in ["inputs", "examples"]:
        shutil.copytree(REPOSITORY / folder, root / folder)
    (root / ".venv").symlink_to(sys.prefix)
    (root / "results" / "images").mkdir(parents=True)
    for seed, name in enumerate(["fashion", "digits"]):
        write_arrays(root / "results" / "images" / f"{name}.h5", x=blobs(100, 28, seed))
    for script in (root / "inputs" / "prepare").glob("*.py"):
        subprocess.run([sys.executable, script], check=True, cwd=root)
    for name in names_in(INPUTS / "train"):
        gentle = ["--train.rate=1e-4"] * name.endswith("_flow.ini")
        cli("train", f"inputs/train/{name}", *SHORT_TRAINING, *gentle, cwd=root)
    return root


def test_the_real_images_are_prepared(tmp_path):
    if not Path("/usr/share/datasets/fashion-mnist").is_dir():
        pytest.skip("needs Debian's dataset-fashion-mnist")
    shutil.copytree(INPUTS / "prepare", tmp_path / "inputs" / "prepare")
    subprocess.run([sys.executable, tmp_path / "inputs" / "prepare" / "images.py"], check=True)
    for name, count in [("fashion", 20_000), ("digits", 5_000)]:
        path = tmp_path / "results" / "images" / f"{name}.h5"
        with h5py.File(path) as file:
            assert file["x"].shape == (count, 28, 28)
            assert (file["x"][:50].min(), file["x"][:50].max()) == (0, 1)
        path.unlink()


def test_reference_page_is_current(cli):
    page = (REPOSITORY / "docs" / "reference.md").read_text(encoding="utf-8")
    assert page == cli("list", "--markdown").stdout, "phaseline list --markdown > docs/reference.md"


@pytest.mark.parametrize("name", names_in(INPUTS))
def test_ready_study_runs(cli, checkout, name):
    path = checkout / "inputs" / name
    text = path.read_text()
    small = SMALL.get(name, ["--problem.N=64"])
    if "experiment = generalization" in text:
        small = [*SHORT_TRAINING, "--generalization.net_samples=100"]
    cli.run(path, "--trials=1", *small, cwd=checkout)
    result = Result(checkout / "results" / f"{path.stem}.h5")
    assert result.attrs["complete"] == 1
    assert not {"crashed", "undecided"} & set(result.trials["status"])
    # Only these are meant to converge on both sides of their transition, and with no budget.
    exact = [name in {"", "basis_pursuit", "bpdn"} for name in result.setting("solver.name")]
    assert set(result.trials["status"][np.take(exact, result.trials["point"])]) <= {"ok"}


@pytest.mark.parametrize("name", names_in(INPUTS / "solve"))
def test_ready_reconstruction_runs(cli, checkout, name):
    path = checkout / "inputs" / "solve" / name
    cli("solve", path, cwd=checkout)
    assert set(read_solution(checkout / "results" / f"{path.stem}.h5").solves["status"]) == {"ok"}


def assert_documented(path, *more_pages):
    """The pages name every attribute, table and column of this file."""
    pages = ["result-format.md", *more_pages]
    text = "".join((REPOSITORY / "docs" / page).read_text(encoding="utf-8") for page in pages)
    with h5py.File(path) as file:
        paths = list(file.attrs)
        file.visit(paths.append)
    # What is inside this group is private to resuming.
    paths = [path for path in paths if not path.startswith("optimizer/")]
    known = {part for code in text.split("`")[1::2] for part in code.split("/")}
    known |= {name for name in paths if re.fullmatch(r"weights_\d+", name) and "weights_I" in known}
    missing = set()
    for name in {part for path in paths for part in path.split("/")}:
        estimate = name.removesuffix("_low").removesuffix("_high")
        if not name.isdigit() and not {name, estimate, estimate.removesuffix("_median")} & known:
            missing.add(estimate.removesuffix("_median"))
    assert not missing, f"{sorted(missing)} are not in {pages}"


SPARSE = "--problem.N=8 --problem.k=1 --signal.name=sparse_ball"
RANGE = "--problem.N=8 --problem.k=2 --signal.name=generator --signal.width=8 --signal.ball=true"
KINDS = {
    "certified": (TRANSITION, ""),
    "fitted": (TRANSITION, "--transition.method=fit --transition.along=m --problem.m= " + SPARSE),
    "recovery": (RECOVERY, "--solver.name=bpdn --recovery.trace=true"),
    "images": (IMAGING, "--recovery.images=1 --problem.shape=8x8x8"),
    "stability": (IMAGING, "--experiment=stability --stability.images=1 --stability.steps=1"),
    "convolutional": (CONVOLUTIONAL, ""),
    "generalization": (GENERALIZATION, "--generalization.net_samples=100"),
    "covering": (GEOMETRY, f"--geometry.name=covering --geometry.radius=0.5 {SPARSE}"),
    "width": (GEOMETRY, f"--geometry.name=width --geometry.radius=0.5 {SPARSE}"),
    "isometry": (GEOMETRY, f"--geometry.name=isometry --problem.m=4 {SPARSE}"),
    "coherence": (GEOMETRY, "--geometry.name=coherence --problem.N=8 --problem.m=4"),
    "latent": (GENERATIVE, "--trials=1"),
    "landscape": (LANDSCAPE, ""),
    "layer": (GEOMETRY, "--geometry.name=weight_distribution --problem.N=8 --problem.k=2"),
    "range": (GEOMETRY, f"--geometry.name=covering --geometry.radius=0.5 {RANGE}"),
    "lifted": (
        RECOVERY,
        "--link.name=magnitude --solver.name=sparse_phaselift --solver.max_iterations=1",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_column_is_documented(study, kind):
    text, words = KINDS[kind]
    assert_documented(study(text, *words.split()).path)


@pytest.mark.parametrize("kind", ["images", "stability", "latent", "lifted"])
def test_replays_are_documented(study, replay, tmp_path, kind):
    text, words = KINDS[kind]
    replay(study(text, *words.split()), 0)
    assert_documented(tmp_path / "replay.h5")


def test_results_and_models_of_priors_are_documented(study, priors):
    affine = priors.solving_with("affine")
    assert_documented(study(DENOISING, *affine).path)
    assert_documented(study(DENOISING, *affine, "--operator.name=gaussian").path)
    level_set = ["--geometry.name=level_set", "--signal.name=flow"]
    assert_documented(study(GEOMETRY, *level_set, f"--signal.model={priors['affine'].path}").path)
    for name in ("vae", "flow"):
        assert_documented(priors[name].path, "learning.md")


def test_models_and_solutions_are_documented(train, arrays, solve, tmp_path):
    arrays(A=np.eye(2), y=np.ones(2))
    solve()
    assert_documented(tmp_path / "solution.h5")
    assert_documented(train().path, "learning.md")
    assert_documented(train("--network.name=lista", "--network.hidden=").path, "learning.md")
