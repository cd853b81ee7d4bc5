"""The modules that an external solver imports belong to a study's identity."""

import shutil
import sys
import zlib

import h5py
import numpy as np
import pytest
from support.results import Result, stored_timings
from support.studies import RECOVERY, assert_refused

ORIGINAL = "def estimate(A, y): return A.T @ y\n"
EDITED = "def estimate(A, y): return 0 * (A.T @ y)\n"  # its error is exactly 1
SCRIPT = """\
import importlib, os, pathlib, runpy
{imports}
import phaseline
call_count = 0

@phaseline.solver
def solve(A, y):
    global call_count
    call_count += 1
    {body}
"""
CALL = "return algorithm.estimate(A, y)"
# The script's imports and body, the file to edit, and its name in messages.
LAYOUTS = {
    "module": ("import algorithm", CALL, "algorithm.py", "algorithm"),
    "computed_name": (
        "",
        "return importlib.import_module('pack' + 'age.core').estimate(A, y)",
        "package/core.py",
        "package.core",
    ),
    "run_path": (
        "",
        "return runpy.run_path('../library.py')['estimate'](A, y)",
        "../library.py",
        "library",
    ),
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/package").mkdir(parents=True)
    return tmp_path / "project"


def write_study(project, imports, body, arguments="solver.py"):
    (project / "solver.py").write_text(SCRIPT.format(imports=imports, body=body))
    command = f"{sys.executable} -B {arguments}"
    (project / "study.ini").write_text(
        f"{RECOVERY}[solver]\nname = external\ncommand = {command}\n"
    )
    return project / "study.ini"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edited_module_is_refused(cli, study, project, output, layout):
    imports, body, filename, module = LAYOUTS[layout]
    path = write_study(project, imports, body)
    (project / filename).write_text(ORIGINAL)
    study(path, output=output)
    stored_bytes = output.read_bytes()
    (project / filename).write_text(EDITED)
    done = cli.run(path, "--trials=20", "--allow-new-code", output=output, check=False)
    assert_refused(done, f"({filename})", module)
    assert output.read_bytes() == stored_bytes


def test_a_script_run_with_dash_m_cannot_be_edited_or_replayed(cli, study, project, output):
    path = write_study(project, "", "return A.T @ y", "-m solver")
    study(path, output=output)
    write_study(project, "", "return 2 * A.T @ y", "-m solver")
    assert_refused(cli.run(path, "--trials=20", output=output, check=False), "module solver")
    replay = ["replay", output, "--row=0", "--run-command", f"--output={project}/replay.h5"]
    assert_refused(cli(*replay, check=False), "module solver")


def test_a_study_survives_a_move_and_edits_of_unused_files(study, project, output):
    path = write_study(project, "import algorithm", CALL)
    (project / "algorithm.py").write_text(ORIGINAL)
    (project / "plot.py").write_text("")
    study(path, output=output)
    moved = shutil.copytree(project, project.with_name("moved"))
    (moved / "plot.py").write_text("import algorithm")
    (project / "algorithm.py").write_text(EDITED)
    assert len(study(moved / path.name, "--trials=20", output=output)) == 20
    with h5py.File(output) as file:
        table = file["solver_sources"]
        checksums = dict(zip(table["path"].asstr(), table["crc32"].asstr(), strict=True))
    assert checksums["algorithm.py"] == f"{zlib.crc32(ORIGINAL.encode()):08x}"


def test_an_edit_during_a_run_stops_it(cli, project, output):
    # The crash makes the rank start the solver again, which imports the edited module.
    edit = f"pathlib.Path('algorithm.py').write_text({EDITED!r}); os._exit(1)"
    path = write_study(project, "import algorithm", f"if call_count == 5: {edit}\n    {CALL}")
    (project / "algorithm.py").write_text(ORIGINAL)
    assert_refused(cli.run(path, output=output, check=False), "module algorithm")
    assert len(stored_timings(output)) > 0
    (project / "algorithm.py").write_text(ORIGINAL)
    cli.run(path, "--trials=4", output=output, check=False)
    assert not np.any(Result(output).trials["error"] == 1)


def test_a_module_that_shadows_the_stored_one_is_refused(cli, study, project, output):
    path = write_study(project, "import algorithm", CALL)
    (project / "algorithm.py").write_text(ORIGINAL)
    study(path, output=output)
    (project / "algorithm").mkdir()
    (project / "algorithm/__init__.py").write_text(EDITED)
    done = cli.run(path, "--trials=20", output=output, ranks=2, check=False)
    assert_refused(done, "module algorithm")
    assert len(stored_timings(output)) == 10


def test_shards_of_two_versions_do_not_merge(cli, project, output):
    path = write_study(project, "import algorithm", CALL)
    for shard, text in {"1/2": ORIGINAL, "2/2": EDITED}.items():
        (project / "algorithm.py").write_text(text)
        cli.run(path, f"--shard={shard}", output=output)
    assert_refused(cli("merge", output, check=False), "module algorithm")


def test_a_module_that_only_crashed_can_be_fixed(cli, study, project, output):
    path = write_study(project, "import algorithm", CALL)
    (project / "algorithm.py").write_text("")
    assert cli.run(path, output=output, check=False).returncode == 1
    (project / "algorithm.py").write_text(ORIGINAL)
    assert set(study(path, output=output).trials["status"]) == {"ok"}


def test_an_upgraded_package_needs_allow_new_code(cli, study, project, output):
    path = write_study(project, "import sys; sys.path += ['site-packages']; import algorithm", CALL)
    (project / "site-packages").mkdir()
    (project / "site-packages/algorithm.py").write_text(ORIGINAL)
    study(path, output=output)
    (project / "site-packages/algorithm.py").write_text(ORIGINAL + "VERSION = 2\n")
    assert_refused(cli.run(path, "--trials=20", output=output, check=False), "--allow-new-code")
    assert len(study(path, "--trials=20", "--allow-new-code", output=output)) == 20
