import base64
import io
import shutil
from html.parser import HTMLParser

import pandas as pd
import pytest
from PIL import Image
from support.results import edit_file

import phaseline
from phaseline import commands
from phaseline.agreement import agreement
from phaseline.figures import page as figure_page

MARKUP = "</pre></td><script>alert(1)</script><img src=x onerror='a'>&amp;"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self._section = [], {}, "header"
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "section":
            self._section = dict(attributes)["id"]

    def handle_data(self, data):
        self.text[self._section] = self.text.get(self._section, "") + data + "\n"

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def contents(url):
    return io.BytesIO(base64.b64decode(url.partition("base64,")[2]))


@pytest.fixture
def report(analyze, tmp_path):
    def page_of(path, *flags):
        status, out, _ = analyze("report", path, "--output", tmp_path, *flags)
        assert (status, out) == (0, f"{tmp_path / path.stem}.html\n")
        return Page(tmp_path / f"{path.stem}.html")

    return page_of


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("phaseline.reporting.report.add_figures", lambda *_: None)


def test_the_page_holds_everything_itself(study, report):
    result = phaseline.load(study("single"))
    page = report(result.path)
    assert list(page.text) == ["header", "figures", "theory", "tables", "input", "provenance"]
    assert "artial" not in page.text["header"]
    assert f"{result.points['midpoint'][0]:.1f}" in page.text["tables"]
    assert result.attributes["input"] in page.text["input"]
    assert result.attributes["code_version"] in page.text["provenance"]
    (picture,) = page.values("src")
    assert Image.open(contents(picture)).width > 800
    (table,) = (url for url in page.values("href") if url[1:] not in page.text)
    points = pd.read_csv(contents(table))
    assert points["midpoint"][0] == pytest.approx(result.points["midpoint"][0])


def test_users_text_stays_text(troubled, report, analyze, tmp_path):
    path = troubled.rename(tmp_path / '"><script>&lt;.h5')
    with edit_file(path) as file:
        file.attrs["input"] += MARKUP
        file.attrs["hosts"] = MARKUP
        file["messages/text"][2] = MARKUP
        for point in range(4):
            file["points/settings"][point] += f'solver.label = "{MARKUP}"\n'.encode()
    page = report(path, "--kind=scaling")
    for section in ("tables", "messages", "input", "provenance"):
        assert MARKUP in page.text[section]
    assert path.name in page.text["header"]
    assert analyze("compare", path, path, "--output", tmp_path / "both.html")[0] == 0
    both = Page(tmp_path / "both.html")
    assert MARKUP in both.text["differences"]
    for each in (page, both):
        assert "script" not in dict(each.tags)
        assert all(url.startswith("data:image/png") for url in each.values("src"))


def test_a_figure_that_cannot_be_drawn_leaves_the_rest(study, report, monkeypatch):
    monkeypatch.setattr(figure_page, "_MOST_PANELS", 0)
    page = report(study("single"), "--kind=phase")
    assert "No phase figure: this figure needs" in page.text["figures"]
    assert "midpoint" in page.text["tables"]


@pytest.mark.usefixtures("no_figures")
def test_a_condensed_grid_is_also_listed_whole(study, report):
    page = report(study("grid"))
    assert "All 12 points" in page.text["tables"]
    assert "success_rate" in page.text["tables"]


@pytest.mark.usefixtures("no_figures")
def test_a_file_that_is_replaced_meanwhile_is_read_again(copy_of, study, report, monkeypatch):
    path = copy_of("single")
    newer = [shutil.copy(study("grid"), path.with_name("newer.h5"))]

    def load_and_replace(name):
        result = phaseline.load(name)
        if newer:
            newer.pop().replace(path)
        return result

    monkeypatch.setattr(commands, "load", load_and_replace)
    assert "recovery, 12 points" in report(path).text["header"]


def test_theory_that_misses_is_named(study):
    result = phaseline.load(study("phase"))
    points = result.points
    points["midpoint_theory"] = points["midpoint"]
    points.loc[5, "midpoint_theory"] += 7
    points["width_theory"] = points["width"]
    overview, _, misses = agreement(result)
    assert overview.rows[0] == ("midpoint", "exact", "7 of 8", "-7", "N = 60, δ = 0.4")
    assert [row[:2] for row in misses.rows] == [("N = 60, δ = 0.4", "midpoint")]


def test_a_reference_curve_is_not_tested_as_theory(study):
    assert agreement(phaseline.load(study("reference"))) == []


def test_a_broken_bound_is_counted(study):
    result = phaseline.load(study("bounded"))
    bounded = result.points["error_bound_median"].count()
    result.points.loc[0, "error_median"] = 2 * result.points["error_bound_median"][0]
    assert agreement(result)[-1].rows[0][2] == f"{bounded - 1} of {bounded}"


@pytest.fixture
def shard(cli, tmp_path):
    text = "experiment = transition\ntrials = 80\n[problem]\nN = 60\nm = 30\n"
    cli.run(text, "--shard=2/8", output=tmp_path / "study.h5")
    (path,) = tmp_path.rglob("*.h5")
    return path


@pytest.fixture
def stopped(cli, tmp_path):
    path = tmp_path / "stopped.h5"
    text = "experiment = transition\ntrials = 1e6\ncheckpoint_seconds = 0.05\n"
    with cli.start_run(text + "[problem]\nN = 60\nm = 30\n", output=path) as job:
        job.wait_until(lambda: any(tmp_path.glob("stopped.h5.checkpoints/*.h5")))
    return path


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("shard", "only shard 2/8 of a job array, finished"),
        ("stopped", "of 1,000,000 trials are done"),
    ],
)
def test_partial_is_marked_everywhere(kind, words, request, study, report, analyze):
    path = request.getfixturevalue(kind)
    result = phaseline.load(path)
    assert not result.complete
    assert words in " ".join(text.get_text() for text in phaseline.plot(result).texts)
    page = report(path)
    assert "Partial" in page.text["header"]
    assert words in page.text["warnings"]
    assert ("only in checkpoints" in page.text["warnings"]) == (kind == "stopped")
    for line in (["summary"], ["export", "--format=latex"], ["compare", study("single")]):
        assert words in analyze(*line, path)[1]
    _, out, err = analyze("export", path)
    assert words in err
    assert pd.read_csv(io.StringIO(out))["partial"].tolist() == [1]
    assert phaseline.compare(phaseline.load(study("single")), result)["partial"].all()
