"""Shards of a study, merged, are the study."""

import pytest
from support.results import Result, assert_kept, assert_same_numbers, edit_file
from support.studies import IMAGING, RECOVERY, TRANSITION, assert_refused

STUDIES = {
    "bundles": (RECOVERY, "--solver.name=omp,bpdn", "--problem.k=4,8", "--recovery.trace=true"),
    "few_trials": (IMAGING, "--problem.delta=0.3, 0.4", "--recovery.images=1"),
    "adaptive": (TRANSITION, "--solver.name=omp", "--problem.m=10,20,25,30", "--trials=200"),
}


def shard_path(output, number, count=3):
    return output.with_name(f"{output.stem}.shard-{number}-of-{count}.h5")


@pytest.fixture
def shards(cli, output):
    def run(*words, numbers=(1, 2, 3), count=3, **options):
        for number in numbers:
            done = cli.run(*words, "--shard", f"{number}/{count}", output=output, **options)
        return done

    return run


@pytest.mark.parametrize("name", STUDIES)
def test_merged_shards_equal_one_job(cli, study, shards, output, name):
    shards(*STUDIES[name])
    parts = [Result(shard_path(output, number)) for number in (1, 2, 3)]
    assert cli("status", output).stdout.count(": complete") == 3
    cli("merge", output)
    merged, whole = Result(output), study(*STUDIES[name])
    assert_same_numbers(merged, whole)
    assert sum(map(len, parts)) == len(whole) > max(map(len, parts))
    assert merged.images.keys() == whole.images.keys()
    assert len(merged.traces.get("row", [])) == len(whole.traces.get("row", []))
    assert_kept(merged.timings(), study(*STUDIES[name], output=output).timings())


def test_a_missing_shard_leaves_a_study_that_either_way_completes(cli, study, shards, output):
    shards(RECOVERY, numbers=(1, 3))
    done = cli("merge", output, check=False)
    assert done.returncode == 75
    assert "Merged 2 of 3 shards" in done.stdout
    assert "Time left: about" in cli("status", output).stdout
    shards(RECOVERY, numbers=(2,))
    cli("merge", output)
    assert_same_numbers(Result(output), study(RECOVERY))

    shard_path(output, 2).unlink()
    assert_refused(cli("merge", output, check=False), "trials that the shards lack")
    cli("merge", output, "--overwrite", check=False)
    assert_same_numbers(study(RECOVERY, output=output), study(RECOVERY))


def test_overlaps_and_foreign_results_are_refused(cli, study, shards, output):
    def refused(*words):
        assert_refused(cli("merge", output, check=False), *words)
        assert not output.exists()

    refused("no shards")
    shards(RECOVERY, numbers=(1,))
    second = shard_path(output, 2)
    second.write_bytes(shard_path(output, 1).read_bytes())
    refused("overlaps")
    with edit_file(second) as file:
        file.attrs["shard"] = "2/3"
    refused("overlaps another shard")
    shards(RECOVERY, "--seed=2", "--overwrite", numbers=(2,))
    refused("another study")
    study(RECOVERY, "--overwrite", output=second)
    refused("not a shard")
    second.unlink()
    shards(RECOVERY, numbers=(2,), count=2)
    refused("one of 2 shards")


def test_a_shard_keeps_to_its_plan(cli, shards, output):
    shards(RECOVERY, numbers=(2,))
    assert_refused(shards(RECOVERY, "--trials=100", numbers=(2,), check=False), "another plan")
    for text in ["0/3", "4/3", "3", "a/b", ""]:
        assert_refused(cli.run(RECOVERY, f"--shard={text}", output=output, check=False), "I/N")
