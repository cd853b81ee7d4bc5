"""Results do not depend on the number of ranks."""

import pytest
from support.results import assert_same_numbers
from support.studies import DENSE_ENSEMBLES, RECOVERY, TRANSITION, listed


@pytest.mark.parametrize("text", [TRANSITION, RECOVERY], ids=["transition", "recovery"])
def test_results_are_identical_on_any_number_of_ranks(study, text):
    grid = [
        f"--operator.name={listed(DENSE_ENSEMBLES)}",
        "--signal.nonnegative=false, true",
        "--problem.N=31, 90",
        "--problem.delta=0.3, 0.7",
        "--trials=30",
    ]
    alone = study(text, *grid)
    assert len(alone) == len(DENSE_ENSEMBLES) * 8 * 30
    for ranks in (2, 3):
        together = study(text, *grid, ranks=ranks)
        assert together.attrs["ranks"] == ranks
        assert_same_numbers(together, alone)


def test_more_ranks_than_trials(study):
    assert_same_numbers(study(TRANSITION, "--trials=1", ranks=3), study(TRANSITION, "--trials=1"))


def test_only_one_rank_prints(cli, output):
    assert cli.run(TRANSITION, output=output, ranks=2).stdout.count("complete") == 1
    for words in (["status", output], ["theory", "l1_curve"]):
        assert cli(*words, ranks=2).stdout == cli(*words).stdout
