"""Damage to a stored file is detected before the file is used, and never hangs a command."""

import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xxhash
from support.cli import REPOSITORY
from support.results import Result, assert_same_numbers, checkpoints
from support.storage import iterate_zeroed_blocks, zero_block
from support.studies import RECOVERY, SOLVE, TRAINING, TRANSITION, assert_refused

import phaseline
from phaseline.checksum import verify_checksum
from phaseline.cli import main as analyze

FORMAT_1 = REPOSITORY / "tests" / "released" / "format_1"
UPDATE_HINT = "phaseline-analyze checksum --update"


def zero_dataset(path, name):
    with h5py.File(path) as file:
        offset, size = file[name].id.get_offset(), file[name].nbytes
    assert zero_block(path, offset, size)


def assert_documented_header(path):
    content = path.read_bytes()
    offsets = range(512, len(content), 1 << 20)
    total = sum(
        xxhash.xxh3_64_intdigest(content[offset : offset + (1 << 20)], seed=index)
        for index, offset in enumerate(offsets)
    )
    expected = f"phaseline checksum xxh3-sum {total % 2**64:016x}\n"
    assert content[:512] == expected.encode().ljust(512, b"\0")
    with h5py.File(path) as file:
        assert (file.attrs["checksum_algorithm"], file.attrs["format_version"]) == ("xxh3-sum", 1)


@pytest.fixture(scope="module")
def stored_result(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("checksums") / "result.h5"
    cli.run(RECOVERY, "--recovery.images=1", "--problem.k=2", output=path)
    return path


@pytest.fixture
def result(stored_result, output):
    return shutil.copy(stored_result, output)


def test_every_kind_of_file_has_the_documented_checksum(cli, result, solve, train, tmp_path):
    # The matrix spans several blocks, and two ranks each hash a part of the solution.
    phaseline.save_arrays(tmp_path / "arrays.h5", A=np.eye(300, 1000), y=np.eye(300))
    solve("--solver.name=omp", "--solver.k=1", ranks=2)
    cli("replay", result, "--row=0", f"--output={tmp_path / 'replay.h5'}")
    train(output=tmp_path / "model.h5")
    for name in ["result", "arrays", "solution", "replay", "model"]:
        assert_documented_header(tmp_path / f"{name}.h5")
        assert verify_checksum(tmp_path / f"{name}.h5")


def test_every_zeroed_block_of_a_result_is_detected(cli, result):
    for offset in iterate_zeroed_blocks(result, 512):
        with pytest.raises(phaseline.AnalysisError, match="checksum"):
            phaseline.load(result)
        if offset % 4096 == 0:
            assert_refused(cli("status", result, check=False, timeout=20), result, "checksum")


def test_a_damaged_result_is_not_extended_or_replayed(cli, result):
    zero_dataset(result, "trials/success")
    damaged = result.read_bytes()
    arguments = ["--recovery.images=1", "--problem.k=2", "--trials=11"]
    assert_refused(cli.run(RECOVERY, *arguments, output=result, check=False), result, "checksum")
    replay = ["replay", result, "--row=0", f"--output={result.with_name('replay.h5')}"]
    assert_refused(cli(*replay, check=False), result, "checksum")
    assert result.read_bytes() == damaged


def test_a_damaged_shard_is_not_merged(cli, output):
    cli.run(TRANSITION, "--shard", "1/2", output=output)
    shard = output.with_name("result.shard-1-of-2.h5")
    zero_dataset(shard, "trials/critical_k")
    assert_refused(cli("merge", output, check=False), shard, "checksum")


def test_a_damaged_checkpoint_of_a_fitted_study_runs_again(cli, study, output):
    arguments = (
        TRANSITION,
        "--solver.name=omp",
        "--problem.N=400",
        "--problem.m=100",
        "--trials=2000",
    )
    with cli.start_run(*arguments, "--checkpoint_seconds=0.01", output=output) as job:
        job.wait_until(lambda: len(checkpoints(output)) >= 2)
    damaged = checkpoints(output)[0]
    zero_dataset(damaged, "trials/position")
    assert f"{damaged} is damaged" in cli("status", output).stderr
    assert_same_numbers(study(*arguments, output=output), study(*arguments))


def test_damaged_inputs_are_refused(cli, ini, train, tmp_path, output):
    arrays, model = tmp_path / "arrays.h5", tmp_path / "model.h5"
    phaseline.save_arrays(arrays, A=np.eye(3), y=np.ones(3))
    zero_dataset(arrays, "y")
    assert_refused(cli("solve", ini(SOLVE), check=False), "arrays.h5", "checksum")
    with pytest.raises(phaseline.AnalysisError, match="checksum"):
        phaseline.save_arrays(arrays, weights=np.ones(3), overwrite=True)

    train(output=model)
    zero_dataset(model, "layers/0/weight")
    assert_refused(cli("train", ini(TRAINING), f"--output={model}", check=False), "checksum")
    text = "experiment = recovery\n" + TRAINING.partition("[network]")[0]
    arguments = ["--operator.fixed=true", "--solver.name=network", f"--solver.model={model}"]
    assert_refused(cli.run(text, *arguments, output=output, check=False), "model.h5", "checksum")


def test_an_edited_file_is_accepted_after_an_update(cli, result, capsys):
    expected = Result(result)
    with h5py.File(result, "r+") as file:
        file.attrs["note"] = "figure 3"
    assert_refused(cli("status", result, check=False), UPDATE_HINT)
    assert analyze(["checksum", str(result)]) == 2
    assert UPDATE_HINT in capsys.readouterr().err

    assert analyze(["checksum", "--update", str(result)]) == 0
    assert "complete" in cli("status", result).stdout
    assert phaseline.load(result).attributes["note"] == "figure 3"
    assert_same_numbers(Result(result), expected)


def test_a_copy_of_the_objects_opens_without_a_checksum(cli, result, tmp_path):
    path = tmp_path / "copy.h5"
    with h5py.File(result) as source, h5py.File(path, "w") as target:
        target.attrs.update(source.attrs)
        for name in source:
            source.copy(name, target)
    assert not verify_checksum(path)
    assert "complete" in cli("status", path).stdout


def test_a_damaged_file_without_a_checksum_does_not_hang(cli, tmp_path):
    """libhdf5 loops forever on a global heap in which the header of an object is zero."""
    path = tmp_path / "certified.h5"
    content = (FORMAT_1 / path.name).read_bytes()
    path.write_bytes(content)
    zero_block(path, content.index(b"GCOL") + 16)
    assert_refused(cli("status", path, check=False, timeout=20), path, "global heap")
    command = [sys.executable, "-m", "phaseline", "summary", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 2
    assert "global heap" in done.stderr
