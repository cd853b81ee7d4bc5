import gzip
import io

import h5py
import numpy as np
import pandas as pd
import pytest

TABLE = np.array([[0.5, -1.25, 3], [2e-3, 0, 1234.5], [7, 8.5, -9]])
CLEAN = "0.5,-1.25,3\n2e-3,0,1234.5\n7,8.5,-9\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
COMPLEX = np.array([[1 + 2j, -0.5j], [3, 1e-3 - 4.5j]])
COLUMN = np.array([0, 1.5, 0, -2.25])


def savetxt(values, **options):
    stream = io.StringIO()
    np.savetxt(stream, values, **options)
    return stream.getvalue()


def quoted(text, delimiter):
    rows = (line.split(delimiter) for line in text.splitlines())
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.fixture
def imported(analyze, tmp_path):
    """The array that a text gives as x, or the message that refuses it."""

    def run(content, *options, name="données 1.csv", role="x"):
        source, output = tmp_path / name, tmp_path / "arrays é.h5"
        source.write_bytes(content if isinstance(content, bytes) else content.encode())
        output.unlink(missing_ok=True)
        status, _, error = analyze("import", source, "--as", role, "--output", output, *options)
        if status:
            assert (status, error.count("\n"), output.exists()) == (2, 1, False)
            assert name in error
            return error
        with h5py.File(output) as file:
            return file[role][()].tolist()

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ",\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";"),
        CLEAN.replace("-1", "−1"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "," + CLEAN.replace("\n", "\n,"),
        EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        "; made by hand; twice\n" + CLEAN.replace("\n", "\n;7\n"),
        "; made by hand\n" + EUROPEAN + "; end\n",
        ";" + EUROPEAN.replace("\n", "\n;"),
        "######\n#Really?\n" + CLEAN.replace("\n", "  # checked, 2 times\n"),
        CLEAN.replace("2e-3", "0.2D-02").replace(",", " "),
        "sep=;\n" + EUROPEAN.replace("\n", ";\n"),
        quoted(CLEAN, ","),
        quoted(EUROPEAN, ";"),
        "Run 3; gain 1.5, cold\n\na,b,c\n" + CLEAN,
        "Größe,µ,c\n".encode("cp1252") + CLEAN.encode(),
        '"","V1","V2","V3"\n"1",0.5,-1.25,3\n"2",2e-3,0,1234.5\n"3",7,8.5,-9\n',
        savetxt(TABLE, header="1 2 3", footer="end"),
        pd.DataFrame(TABLE).to_csv(),
        pd.DataFrame(TABLE).to_csv(sep="\t"),
        pd.DataFrame(TABLE).to_csv(sep=";", decimal=","),
        pd.DataFrame(TABLE, list("pqr"), list("abc")).to_csv(),
    ],
)
def test_tables_as_people_save_them(imported, content):
    assert imported(content) == TABLE.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "1+2i,0-0.5i\n3+0i,0.001-4.5i\n",
        "1 + 2i, -0.5i\n3, 1e-3 - 4.5i\n",
        "1+2i;-0,5i\n3;0,001-4,5i\n",
        "1+2I,-0.5J\n3,1E-3-4.5I\n",
        "1.0 + 2.0im\t0.0 - 0.5im\n3.0 + 0.0im\t0.001 - 4.5im\n",
        savetxt(COMPLEX),
        savetxt(COMPLEX, delimiter=","),
        pd.DataFrame(COMPLEX).to_csv(),
    ],
)
def test_complex_tables(imported, content):
    assert imported(content) == COMPLEX.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "0\n1.5\n0\n-2.25\n",
        "0,1.5,0,-2.25",
        "; 2024\n0\n1.5\n;9\n0\n-2.25\n",
        "0,\n1.5,\n0,\n-2.25,\n",
        'My signal\n""\nvalue\n0\n1.5\n0\n-2.25\n',
        '0\n"1,5"\n0\n"-2,25"\n',
        pd.Series(COLUMN).to_csv(),
    ],
)
def test_vectors(imported, content):
    assert imported(content) == COLUMN.tolist()


def test_every_digit_survives_gzip(imported):
    values = np.random.default_rng(0).normal(size=(300, 4))
    assert imported(gzip.compress(savetxt(values).encode()), name="a.TXT.gz") == values.tolist()


@pytest.mark.parametrize(
    ("content", "option", "expected"),
    [
        (pd.DataFrame(TABLE).to_csv(index=False), "--header-rows 1", TABLE),
        (pd.Series(COLUMN).to_csv(index=False), "--header-rows 1", COLUMN),
        ("0,1,2\n5,4,3\n", "--header-rows 0", [[0, 1, 2], [5, 4, 3]]),
        (pd.DataFrame(TABLE).to_csv(header=False), "--label-columns 1", TABLE),
        (pd.DataFrame(TABLE, list("pqr")).to_csv(header=False), "--label-columns 1", TABLE),
        ("1,0.5\n2,1\n3,7\n", "--label-columns 0", [[1, 0.5], [2, 1], [3, 7]]),
        ("0\n1,5\n0\n-2,25\n", "--decimal comma", COLUMN),
        ("1,5\n-2,25\n", "--decimal point", [[1, 5], [-2, 25]]),
        ("0,5 1,5\n2 -3,5\n", "--decimal comma", [[0.5, 1.5], [2, -3.5]]),
        ("1,234\t5\n", "--decimal comma", [1.234, 5]),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(imported, content, option, expected):
    assert option in imported(content)
    assert imported(content, *option.split()) == np.asarray(expected).tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no numbers"),
        ("a,b\n", "no line holds only numbers"),
        ("1,2,3\n\n4,5\n", "line 3 has 2 values, but line 1 has 3"),
        ("1,2,3\n4,5,6,7\n", "line 2 has 4 values"),
        ("1,2,3\n4,,6\n", "line 2: value 2 is empty"),
        ("a,b,c\n1.5,2,\n3,4,\n", "under 'c' is empty"),
        ('y\n""\n1.5\n', "line 2: value 1 is empty"),
        ("1,2,3\n4,nan,6\n", "line 2: 'nan' is not"),
        ("1,2,3\n4,-Inf,6\n", "line 2: '-Inf' is not"),
        ("1\n1e999\n", "line 2: '1e999' is not"),
        ("NA\n1\n2\n", "line 1: 'NA' is not"),
        ("1\n#N/A\n2\n", "line 2: '#N/A' is not"),
        ("#¡DIV/0!;2\n3;4\n", "line 1: '#¡DIV/0!' is not"),
        ("3;4\n#N/D;1\n", "line 2: '#N/D' is not"),
        ("5.5,1\n#####,2\n", "line 2: '#####' is not"),
        ("about 0.5\n1\n2\n", "line 1: 'about 0.5' is not"),
        ("oops,2,3\n4,5,6\n", "line 1: 'oops' is not"),
        ("1,(1.25),3\n", "line 1: '(1.25)' is not"),
        ("1.234,5;2\n", "thousands separators"),
        (CLEAN + "Total,1,2\n", "line 4: 'Total' is not"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", ".mtx"),
    ],
)
def test_refusals_name_the_cause(imported, content, cause):
    assert cause in imported(content)


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_a_mask_of_true_and_false(imported, case):
    mask = TABLE > 0
    assert imported(case(pd.DataFrame(mask).to_csv()), role="mask") == mask.tolist()


def random_table(random):
    """Values, their cells, and a function that saves cells in one random style."""
    values = random.normal(size=(random.choice([2, 5, 15, 16, 17, 40]), random.integers(2, 5)))
    values *= 10.0 ** random.integers(-8, 8, values.shape)
    delimiter = random.choice([",", ", ", ";", "\t", " ", "   "])
    mark = random.choice([".", ","]) if delimiter in (";", "\t") else "."
    quote = random.choice(["", "", '"'])
    header = delimiter.join("abcd"[: values.shape[1]])
    above = [line for line in ("# 1 2", "; a note", "Title", "", header) if random.random() < 0.3]
    start, newline = random.choice(["", "\ufeff"]), random.choice(["\n", "\r\n", "\r"])
    gap, end = random.integers(3 * len(values)), int(random.integers(3)) * str(newline)

    def save(cells):
        lines = [delimiter.join(quote + cell + quote for cell in row) for row in cells]
        lines[gap:gap] = [""] * int(gap < len(lines))
        return start + newline.join([*above, *lines]) + end

    return values, [[repr(v).replace(".", mark) for v in row] for row in values.tolist()], save


def test_random_styles_give_every_digit(imported):
    random = np.random.default_rng(1)
    for _ in range(200):
        values, cells, save = random_table(random)
        assert imported(save(cells)) == values.tolist(), save(cells)


def test_a_spoilt_cell_is_never_passed_over(imported):
    random = np.random.default_rng(2)
    for _ in range(200):
        values, cells, save = random_table(random)
        row, column = random.integers(1, len(values)), random.integers(values.shape[1])
        spoilt = random.choice(["nan", "-inf", "1e999", "#N/A", "1.2.3", "7kg", "1_0", "gone"])
        cells[row][column : column + 1] = [] if spoilt == "gone" else [spoilt]
        assert "line " in imported(save(cells)), save(cells)


def test_garbled_bytes_give_an_array_or_one_line(imported):
    random = np.random.default_rng(3)
    for _ in range(200):
        _, cells, save = random_table(random)
        content = bytearray(save(cells).encode())
        for place in random.integers(len(content), size=3):
            content[place] = random.choice(list(b'\0\n\t ",;#%(+-.deij\xff'))
        found = imported(bytes(content[: random.integers(2 * len(content))]))
        assert "damaged" not in found if isinstance(found, str) else np.isfinite(found).all()


def test_a_long_table_keeps_its_notes_and_labels(analyze, imported, tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 3))
    assert imported(pd.DataFrame(values).to_csv()) == values.tolist()
    assert "--label-columns" in imported(pd.DataFrame(values).to_csv(header=False))
    source = tmp_path / "a.txt"
    source.write_text("a b c\n" + savetxt(values) + "\n" + savetxt(values))
    _, out, _ = analyze("import", source, "--as=x", "--output", tmp_path / "a.h5")
    assert "skipped the heading, up to line 1 ('a b c'); skipped 1 empty" in out
