"""What an input file can say, and that untidy files mean the same as tidy ones."""

import pytest
from support.results import Result, assert_same_numbers
from support.studies import RECOVERY, TRANSITION


def grid(result, *names):
    return sorted(zip(*(result.points[name].tolist() for name in names), strict=True))


@pytest.mark.parametrize(
    ("problem", "sizes"),
    [
        ("N = 20, 30 | m = 5, 6 | k = 1", [(20, 5, 1), (20, 6, 1), (30, 5, 1), (30, 6, 1)]),
        ("N = 40 | delta = linspace(0.25, 0.75, 3) | k = 1", [(40, m, 1) for m in (10, 20, 30)]),
        ("N = geomspace(16, 64, 3) | m = 4 | k = 1", [(N, 4, 1) for N in (16, 32, 64)]),
        ("N = 2^20 | m = 1 | k = 0", [(1048576, 1, 0)]),
        ("N = 1e3 | m = 2 | k = 1", [(1000, 2, 1)]),
        ("N = 100, 400 | m = N/20 + 1 | k = 0.1*N^0.5", [(100, 6, 1), (400, 21, 2)]),
        ("rho = 0.26 | delta = 0.37 | N = 40", [(40, 15, 4)]),
        ("N = 10 | delta = 0.49, 0.5, 0.51 | k = 2, 2", [(10, 5, 2)]),
    ],
)
def test_sizes(study, problem, sizes):
    text = "experiment = recovery\ntrials = 1\n[problem]\n" + problem.replace(" | ", "\n")
    assert grid(study(text), "N", "m", "k") == sizes


def test_comma_after_an_exponent_can_only_separate_values(study):
    result = study(RECOVERY, "--solver.tolerance=1e-9,1e-6")
    assert list(result.points["solver.tolerance"]) == [1e-9, 1e-6]


def test_override_replaces_the_other_key_of_a_pair(study):
    by_ratio = study(RECOVERY, "--problem.delta=0.25", "--problem.rho=0.3")
    assert grid(by_ratio, "m", "k") == [(10, 3)]
    by_count = study(by_ratio.attrs["input"], "--problem.m=12", "--problem.k=5")
    assert grid(by_count, "m", "k") == [(12, 5)]


def test_grid_is_the_union_of_the_cases(study):
    cases = """
        [case.wide]
        problem.N = 50, 60
        trials = 3
        [case.orthogonal]
        operator.name = haar
        problem.delta = 0.25
        """
    assert grid(study(TRANSITION + cases), "operator.name", "N", "m", "trials") == [
        ("gaussian", 50, 20, 3),
        ("gaussian", 60, 20, 3),
        ("haar", 40, 10, 10),
    ]


def test_axis_multiplies_only_the_components_that_take_it(study):
    result = study(TRANSITION + "[operator]\nname = gaussian, student_t\ndof = 3, 4")
    assert list(result.points["operator.name"]) == ["gaussian", "student_t", "student_t"]
    assert list(result.points["operator.dof"]) == pytest.approx([float("nan"), 3, 4], nan_ok=True)


def test_section_of_one_solver_wins_over_the_general_one(study):
    text = RECOVERY + "[solver.basis_pursuit]\nmax_iterations = 2\n[solver]\nmax_iterations = 5"
    assert set(study(text).trials["iterations"]) == {2}
    assert set(study(text, "--solver.max_iterations=3").trials["iterations"]) == {3}


TIDY = """\
experiment = recovery
seed = 5
trials = 4

[problem]
N = 20, 30
delta = 0.5
k = linspace(2, 6, 3)

[signal]
nonnegative = true

[operator]
name = uniform
"""

UNTIDY = {
    "CRLF": TIDY.replace("\n", "\r\n"),
    "byte order mark": "\ufeff" + TIDY,
    "no last newline": TIDY.rstrip(),
    "comments": "; étude\n" + TIDY.replace("\n\n", " ; a note\n# N = 5\n") + "  # the end",
    "quotes": TIDY.replace("uniform", '"uniform"').replace("0.5", "'0.5'"),
    "upper case": TIDY.upper(),
    "lower case": TIDY.lower(),
    "tabs": TIDY.replace(" ", "\t").replace("\n", "\t\n\t"),
    "no spaces": TIDY.replace(" ", ""),
    "no-break spaces": TIDY.replace(" ", "\u00a0"),
    "other spellings": TIDY.replace("true", "Yes").replace("0.5", ".50").replace("30", "30.0,"),
}


@pytest.fixture(scope="module")
def tidy_result(cli, tmp_path_factory):
    output = tmp_path_factory.mktemp("tidy") / "result.h5"
    cli.run(TIDY, output=output)
    return Result(output)


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_file_gives_the_tidy_result(study, tidy_result, form):
    assert_same_numbers(study(UNTIDY[form]), tidy_result)


@pytest.mark.parametrize("ranks", [1, 2])
def test_paths_with_spaces_and_accents(cli, tmp_path, tidy_result, ranks):
    path = tmp_path / "mes études" / "première étude.ini"
    path.parent.mkdir()
    path.write_text("output = Résultats 2024/δ, ρ.h5\n" + TIDY, encoding="utf-8")
    cli.run(path, cwd=tmp_path, ranks=ranks)
    result = Result(tmp_path / "Résultats 2024" / "δ, ρ.h5")
    assert_same_numbers(result, tidy_result)
    assert "δ, ρ.h5" in result.attrs["input"]


def test_output_is_named_after_the_input_by_default(cli, tmp_path):
    (tmp_path / "first.ini").write_text(TRANSITION)
    cli("run", "first.ini", cwd=tmp_path)
    assert (tmp_path / "results" / "first.h5").is_file()
