"""What can change a number belongs to a study's identity, and a label does not."""

import sys

import pytest
from support.cli import REPOSITORY
from support.results import Result, assert_kept
from support.studies import RECOVERY, assert_refused

import phaseline
from phaseline import grid

OWN_SOLVER = f"""{RECOVERY}
[solver]
name = omp, external, niht
command = {sys.executable} {REPOSITORY / "examples" / "own_solver.py"}
label = mine
"""


def get_labels(result):
    return dict(zip(result.points["solver.name"], result.setting("solver.label"), strict=True))


def test_a_label_beside_several_solvers_names_the_users_own(study):
    result = study(OWN_SOLVER, "--trials=1")
    assert get_labels(result) == {"external": "mine", "niht": "", "omp": ""}
    assert get_labels(study(result.attrs["input"])) == get_labels(result)


def test_a_label_does_not_pass_to_the_solver_of_an_override_or_a_case(study):
    labeled = RECOVERY + "[solver]\nname = omp\nlabel = greedy\n"
    overridden = study(labeled, "--solver.name=niht")
    assert get_labels(overridden) == {"niht": ""}
    assert get_labels(study(overridden.attrs["input"])) == {"niht": ""}
    cases = study(labeled + "[case.a]\ntrials = 2\n[case.b]\nsolver.name = niht\n")
    assert get_labels(cases) == {"niht": "", "omp": "greedy"}
    assert get_labels(study(labeled, "--solver.name=niht", "--solver.label=x")) == {"niht": "x"}


@pytest.mark.parametrize("label", ["corrected", ""])
def test_a_label_changes_without_running_a_trial_again(study, output, label):
    first = study(RECOVERY, "--solver.label=misspelt", output=output)
    second = study(RECOVERY, f"--solver.label={label}", output=output)
    assert get_labels(second) == {"basis_pursuit": label}
    assert second.trials["seconds"].tolist() == first.trials["seconds"].tolist()


@pytest.mark.parametrize("is_stored", [False, True])
def test_adding_or_removing_a_budget_is_refused(cli, study, output, is_stored):
    arguments = [[], ["--solver.max_calls=5"]]
    stored = study(RECOVERY, *arguments[is_stored], output=output)
    done = cli.run(RECOVERY, *arguments[not is_stored], output=output, check=False)
    assert_refused(done, "solver.max_calls", "no value")
    assert_kept(stored.timings(), Result(output).timings())


def test_petsc_options_that_can_change_a_number_are_stored_and_compared(cli, study, replay, output):
    options = ["--", "-gram_ksp_type", "minres"]
    stored = study(RECOVERY, *options, output=output)
    assert stored.setting("petsc_options").tolist() == ["-gram_ksp_type minres"]
    done = cli.run(RECOVERY, "--trials=20", output=output, check=False)
    assert_refused(done, "petsc_options = -gram_ksp_type minres")
    done = cli("replay", output, "--row", 0, "--output", f"{output}.replay", check=False)
    assert_refused(done, "PETSc options '-gram_ksp_type minres'")
    assert replay(stored, 0, *options).error == stored.trials["error"][0]
    assert len(study(RECOVERY, "--trials=20", *options, "-options_left", "0", output=output)) == 20


def test_a_petscrc_does_not_join_a_study_that_ran_without_it(cli, study, output, tmp_path):
    study(RECOVERY, output=output, cwd=tmp_path)
    (tmp_path / ".petscrc").write_text("-gram_ksp_type preonly\n")
    done = cli.run(RECOVERY, "--trials=20", output=output, cwd=tmp_path, check=False)
    assert_refused(done, "petsc_options", "preonly")


def test_a_budget_that_only_one_case_sets_tells_the_points_apart(study):
    result = study(RECOVERY + "[case.a]\ntrials = 10\n[case.b]\nsolver.max_calls = 5\n")
    assert "solver.max_calls" in result.points
    loaded = phaseline.load(result.path)
    assert grid.point_labels(loaded).nunique() == 2
    assert phaseline.plot(loaded).axes
