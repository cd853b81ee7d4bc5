import csv
import io

import h5py
import numpy as np
import pytest

from phaseline import export


def columns_of(text):
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    return dict(zip(header, zip(*rows, strict=True), strict=True))


@pytest.mark.parametrize("table", ["points", "trials", "theory/l1_signed"])
def test_every_value_reads_back_exactly(study, analyze, monkeypatch, table):
    monkeypatch.setattr(export, "_BLOCK_ROWS", 7)
    _, out, _ = analyze("export", study("grid"), "--table", table)
    written = columns_of(out)
    with h5py.File(study("grid")) as file:
        for name, stored in file[table].items():
            if name == "status":
                assert set(written[name]) == {"ok"}
            elif stored.dtype == object:
                assert list(written[name]) == list(stored.asstr())
            else:
                np.testing.assert_array_equal([float(c or "nan") for c in written[name]], stored)


def test_missing_integers_are_empty(troubled, analyze):
    written = columns_of(analyze("export", troubled, "--table=trials")[1])
    assert written["failed_k"][40:43] == ("31", "31", "")
    assert written["status"][42] == "crashed"


def test_formulas_stay_text(troubled, analyze):
    written = columns_of(analyze("export", troubled, "--table=messages")[1])
    assert written["text"][1:] == ("no certificate", '\'=HYPERLINK("a,b")\nmore')


def test_the_result_is_never_overwritten(copy_of, analyze, tmp_path):
    path = copy_of("single")
    before = path.read_bytes()
    (tmp_path / "link.png").symlink_to(path)
    for command, output in (("export", path), ("plot", tmp_path / "link.png")):
        status, _, err = analyze(command, path, "--output", output)
        assert status == 2
        assert "will not overwrite" in err
    assert path.read_bytes() == before


def test_a_failed_export_keeps_the_old_file(study, analyze, tmp_path):
    output = tmp_path / "table.csv"
    assert analyze("export", study("single"), "--output", output)[0] == 0
    status, _, err = analyze("export", study("single"), "--table=theory/x", "--output", output)
    assert status == 2
    assert "theory/l1_exact" in err
    assert output.read_text().startswith("point,N,m,k,")
    assert list(tmp_path.iterdir()) == [output]
