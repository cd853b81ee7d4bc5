"""What is installed from the build works away from the checkout."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.cli import REPOSITORY, Cli
from support.results import Result

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the check is for x86-64")

RECOVERY = """
experiment = recovery
trials = 4
[problem]
N = 64
m = 32
k = 2
[solver]
name = bregman
"""

# Programs that are built beside the example.
MORE_PROGRAMS = """
phaseline_add_program(every_kind every_kind.cpp)
add_executable(unmarked $<FILTER:$<TARGET_OBJECTS:every_kind>,EXCLUDE,version>)
target_link_libraries(unmarked phaseline::commands)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  phaseline_add_program(too_new too_new.cpp "{repository}/src/core/processor_needs.cpp")
  # No processor has both.
  target_compile_options(too_new PRIVATE -mxop -mavx512f)
endif()
"""

EVERY_KIND = """
#include <cstdlib>
#include "core/extension.hpp"
#include "problems/measurement.hpp"
#include "problems/signal.hpp"
#include "program.hpp"
#include "solvers/solver.hpp"
using namespace phaseline;
int main(int argc, char** argv) {
  if (std::getenv("LATE")) noises();
  add_component<Ensemble>({{"my_operator", ""}, {}});
  add_component<Signal>({{"my_signal", ""}, {}});
  add_component<Link>({{"my_link", ""}, {}});
  add_component<Solver>({{std::getenv("TAKEN") ? "omp" : "my_solver", ""}, {}});
  add_component<Noise>({{"my_noise", ""}, {}});
  return run_program(argc, argv);
}
"""

TOO_NEW = """
#include <unistd.h>
[[gnu::constructor(101)]] void first() { _exit(42); }
int main() {}
"""


def call(*words, check=True, **options):
    command = [str(word) for word in words]
    done = subprocess.run(command, check=False, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, f"{done.args}:\n{done.stdout}{done.stderr}"
    return done


@pytest.fixture(scope="module")
def build(cli):
    if not (cli.binary.parent / "CMakeCache.txt").exists():
        pytest.skip("the binary is not in a build folder")
    return cli.binary.parent


def cached(build, name):
    return re.search(rf"\n{name}:\w+=(.*)", (build / "CMakeCache.txt").read_text())[1]


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """An install that has since been moved, to a path with a space."""
    root = tmp_path_factory.mktemp("install")
    call("cmake", "--install", build, "--prefix", root / "first")
    return (root / "first").rename(root / "the prefix")


@pytest.fixture(scope="module")
def work(prefix, tmp_path_factory):
    """A user's copy of the installed inputs and examples."""
    return shutil.copytree(prefix / "share/phaseline", tmp_path_factory.mktemp("user") / "work")


@pytest.fixture(scope="module")
def wheel(work):
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", work / "dist"]
    call(sys.executable, "-m", "pip", "wheel", *options, work / "analysis")
    (path,) = (work / "dist").glob("*.whl")
    return path


@pytest.fixture(scope="module")
def analyze(wheel, work):
    """The wheel's command, in an environment that borrows only its dependencies from this one."""
    python = work / ".venv/bin/python"
    call(sys.executable, "-m", "venv", "--without-pip", work / ".venv")
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    (packages,) = work.glob(".venv/lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    found = call(python, "-c", "import phaseline; print(phaseline.__file__)", cwd=work).stdout
    assert Path(found.strip()).is_relative_to(packages)
    return work / ".venv/bin/phaseline-analyze"


@pytest.fixture(scope="module")
def project(build, prefix, work):
    """The outside project, built against the install."""
    folder = work / "examples/own_cpp_solver"
    (folder / "more").mkdir()
    (folder / "more/every_kind.cpp").write_text(EVERY_KIND)
    (folder / "more/too_new.cpp").write_text(TOO_NEW)
    (folder / "more/options.hpp").write_text("")
    (folder / "more/CMakeLists.txt").write_text(MORE_PROGRAMS.format(repository=REPOSITORY))
    with (folder / "CMakeLists.txt").open("a") as file:
        file.write("add_subdirectory(more)\n")
    compiler = cached(build, "CMAKE_CXX_COMPILER")
    options = ["-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    call("cmake", "-S", folder, "-B", folder / "build", *options)
    call("cmake", "--build", folder / "build", "--parallel", 2)
    return folder


def test_installed_program_and_wheel_run_the_main_job(prefix, work, analyze):
    Cli(prefix / "bin/phaseline", work).run(work / "inputs/l1_gaussian.ini", "--trials=10", ranks=2)
    result = Result(work / "results/l1_gaussian.h5")
    assert len(result) == 380
    assert set(result.trials["status"]) == {"ok"}
    call(analyze, "plot", "results/l1_gaussian.h5", cwd=work)
    assert (work / "results/l1_gaussian.png").read_bytes().startswith(b"\x89PNG")


def test_wheel_is_the_whole_package_at_the_release(cli, wheel):
    files = (path for path in (REPOSITORY / "analysis/phaseline").rglob("*") if path.is_file())
    names = {str(path.relative_to(REPOSITORY / "analysis")) for path in files}
    with zipfile.ZipFile(wheel) as archive:
        assert not {name for name in names if "__pycache__" not in name} - set(archive.namelist())
    assert cli("--version").stdout.startswith(f"phaseline {wheel.name.split('-')[1]}+")


def test_package_files_name_neither_the_sources_nor_the_build(build, prefix):
    texts = [path.read_text() for path in prefix.glob("lib*/**/cmake/phaseline/*")]
    assert texts
    assert not [text for text in texts if f"{REPOSITORY}/" in text or str(build) in text]


def test_outside_solver_recovers_and_its_results_name_its_code(cli, project, tmp_path):
    own = Cli(project / "build/my_phaseline", tmp_path)
    own.run(RECOVERY, "--ranks_per_trial=2", output="own.h5", ranks=2)
    result = Result(tmp_path / "own.h5")
    assert np.all(result.trials["error"] < 1e-6)
    stock = cli("--version").stdout.split()[1]
    assert re.fullmatch(re.escape(stock) + r"\+my_phaseline\.\w{12}", result.attrs["code_version"])
    own("run", "--print-output", project / "bregman.ini")


def test_outside_program_does_not_extend_a_result_unasked(cli, project, tmp_path):
    words = (RECOVERY, "--solver.name=omp")
    cli.run(*words, output=tmp_path / "stock.h5")
    own = Cli(project / "build/my_phaseline", tmp_path)
    refused = own.run(*words, "--trials=5", output="stock.h5", check=False)
    assert refused.returncode == 2
    assert "--allow-new-code" in refused.stderr


def test_edited_header_changes_the_version(project):
    before = call(project / "build/more/every_kind", "--version").stdout
    (project / "more/options.hpp").write_text("// edited\n")
    call("cmake", "--build", project / "build", "--target", "every_kind")
    assert call(project / "build/more/every_kind", "--version").stdout != before


def test_every_kind_of_component_can_be_added(project):
    listed = call(project / "build/more/every_kind", "list").stdout
    for kind in ["operator", "signal", "link", "noise", "solver"]:
        assert f"my_{kind}" in listed


@pytest.mark.parametrize(
    ("program", "variable", "message"),
    [
        ("every_kind", "TAKEN", "omp needs a name that is not taken"),
        ("every_kind", "LATE", "my_noise is added after"),
        ("unmarked", "NONE", "build with phaseline_add_program"),
    ],
)
def test_wrong_addition_is_refused(project, program, variable, message):
    done = call("env", f"{variable}=1", project / "build/more" / program, "list", check=False)
    assert done.returncode == 1
    assert message in done.stderr


@on_x86
def test_old_processor_is_refused_before_static_initialisers(project):
    done = call(project / "build/more/too_new", check=False)
    assert done.returncode == 1
    assert re.search(r"PHASELINE_ARCH.* lacks.* (XOP|AVX512F)", done.stderr)


@on_x86
def test_program_for_avx512_is_refused_under_valgrind(build, prefix):
    target = f"-march={cached(build, 'PHASELINE_ARCH') or 'x86-64'}"
    macros = call(cached(build, "CMAKE_CXX_COMPILER"), target, "-dM", "-E", "-xc++", "/dev/null")
    if "__AVX512F__" not in macros.stdout or not shutil.which("valgrind"):
        pytest.skip("needs valgrind, and a build for AVX-512, which valgrind lacks")
    done = call("valgrind", "-q", "--tool=none", prefix / "bin/phaseline", "list", check=False)
    assert done.returncode == 1
    assert re.search(r"lacks.* AVX512F", done.stderr)


def test_debian_package_runs_and_names_its_libraries(cli, build, tmp_path):
    if not shutil.which("dpkg-shlibdeps") or not cached(build, "FFTW_MPI").startswith("/usr/lib/"):
        pytest.skip("needs a build on Debian's libraries")
    call("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("phaseline_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends").stdout
    for name in ["libpetsc-real", "libhdf5-openmpi", "libfftw3-mpi", "openmpi-bin"]:
        assert name in depends
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert call(usr / "bin/phaseline", "--version").stdout == cli("--version").stdout
    assert (usr / "share/phaseline/inputs/l1_gaussian.ini").is_file()
