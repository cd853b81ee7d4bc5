import pytest
from support.results import edit_file

import phaseline
from phaseline.latex import escaped, latex_tables
from phaseline.tables import Table


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (r"\input{a_b}", r"$\backslash$input\{a\_b\}"),
        ("5% & #1 $x$", r"5\% \& \#1 \$x\$"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("[a]\n\n--all", "{[}a]  -{}-all"),
        ("δ < Λ", r"$\delta$ $<$ $\Lambda$"),
    ],
)
def test_text_is_escaped(text, source):
    assert escaped(text) == source


def test_numbers_are_mathematics_and_labels_are_not():
    table = Table([("", ["1e-05", "a&b"]), ("x_1", ["-2.5e-07", "-"]), ("y", ["[-1, inf]", "%"])])
    lines = b"".join(latex_tables([table], ["50%"])).decode().splitlines()
    assert r"\caption{50\%.}" in lines
    assert r" & x\_1 & y \\" in lines
    assert r"1e-05 & $-2.5 \times 10^{-7}$ & {[}$-1$, $\infty$] \\" in lines
    assert r"a\&b & -- & \% \\" in lines


def test_each_table_of_the_summary_carries_the_warnings(troubled, analyze, tmp_path):
    with edit_file(troubled) as file:
        for point in range(4):
            file["points/settings"][point] += b'solver.label = "a_1"\n'
    assert analyze("export", troubled, "--output", tmp_path / "t.tex")[0] == 0
    source = (tmp_path / "t.tex").read_text()
    assert source.count(r"\begin{tabular}") == source.count("Partial result") == 2
    assert r"\caption{a\_1. " in source


def test_chosen_columns(study, analyze):
    path = study("single")
    midpoint = phaseline.load(path).points["midpoint"][0]
    out = analyze("export", path, "--format=latex", "--columns=m,midpoint,theory")[1]
    assert f"$30$ & ${midpoint:.6g}$ & exact \\\\" in out
    assert analyze("export", path, "--columns=theory,N")[1].splitlines()[0] == "theory,N"
    status, out, err = analyze("export", path, "--format=latex", "--columns=middle")
    assert (status, out) == (2, "")
    assert "no column middle" in err
