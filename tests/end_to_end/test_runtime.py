"""The start of MPI, PETSc and OpenBLAS, and errors that only one rank has."""

import os
import resource
import signal

import pytest
from support.cli import Cli, is_file_open
from support.external import calls, external, solver_script
from support.results import Result, assert_same_numbers, checkpoints, stored_timings
from support.studies import ENDLESS, RECOVERY

# Large enough for its transform to exchange tiles through shared memory.
SHARED_TRANSFORM = [
    RECOVERY,
    "--trials=1",
    "--ranks_per_trial=2",
    "--problem.N=2^18",
    "--problem.m=2^16",
    "--operator.name=dct",
    "--solver.name=iht",
    "--solver.max_iterations=3",
]


@pytest.fixture
def probe(cli, tmp_path):
    return Cli(cli.binary.parent / "tests/runtime_probe", tmp_path)


@pytest.mark.parametrize(
    ("mode", "message"),
    [("ksp_error", "rank 1: injected failure"), ("mpi_error", "failed on rank 1: MPI_ERR_ROOT")],
)
def test_an_error_on_one_rank_ends_the_job(probe, mode, message):
    done = probe(mode, ranks=2, check=False, timeout=40)
    assert done.returncode == 1
    assert message in done.stderr


def test_numerical_petsc_options_come_from_every_source(probe, tmp_path):
    assert probe("options").stdout == "options: \n"
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.petscrc").write_text("-gram_ksp_type gmres\n-gram_ksp_monitor\n")
    (tmp_path / "petscrc").write_text("-LBFGS_tao_type   cg\n")
    (tmp_path / "more.txt").write_text("-mat_no_inode\n")
    variables = {"HOME": str(tmp_path / "home"), "PETSC_OPTIONS": "-shift -1e-3 -log_view"}
    arguments = ["-options_file", "more.txt", "-gram_ksp_monitor_true_residual", "-malloc_debug"]
    assert probe("options", *arguments, variables=variables).stdout.splitlines()[0] == (
        "options: -gram_ksp_monitor_true_residual -gram_ksp_type gmres -lbfgs_tao_type cg "
        "-mat_no_inode -shift -1e-3"
    )


def test_openblas_starts_no_threads_and_the_affinity_is_kept(probe):
    done = probe("threads", variables={"OPENBLAS_NUM_THREADS": "64"})
    assert done.stdout.split() == ["1", str(len(os.sched_getaffinity(0)))]


def test_a_singleton_starts_in_a_shell_of_srun(study):
    step = {"SLURM_JOBID": "7", "SLURM_NODELIST": "a", "SLURM_STEP_ID": "0", "SLURM_TASK_PID": "1"}
    assert len(study(RECOVERY, variables=step | {"SLURM_STEP_NUM_TASKS": "4"})) == 10


def test_shared_transforms_need_neither_windows_nor_shared_memory(study):
    def limit_file_size():  # as a small /dev/shm does, this refuses the segment
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 17, 1 << 17))

    expected = study(*SHARED_TRANSFORM, ranks=2, variables={"OMPI_MCA_osc": "ucx"})
    variables = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    variables["PMIX_MCA_gds"] = "hash"
    actual = study(*SHARED_TRANSFORM, ranks=2, variables=variables, preexec_fn=limit_file_size)
    assert_same_numbers(actual, expected)


def test_a_hangup_stops_a_run_resumably(cli, output):
    def reset_hangup():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with cli.start_run(ENDLESS, output=output, preexec_fn=reset_hangup) as job:
        job.wait_until(lambda: checkpoints(output))
        job.signal(signal.SIGHUP)
        assert job.wait().returncode == 75
    assert len(Result(output)) > 0


def test_term_stores_finished_trials_while_the_rank_is_busy(cli, ini, tmp_path, output):
    # After the crash, the rank checksums the command's files, and does not poll for a stop.
    fault = "if call == 300: os.truncate('weights.bin', 1 << 38); os._exit(1)"
    weights = ini("", "weights.bin")
    arguments = [*external(ini(solver_script(fault), "solver.py"), str(weights)), "--trials=5000"]
    with cli.start_run(RECOVERY, *arguments, "--checkpoint_seconds=1e6", output=output) as job:
        job.wait_until(lambda: is_file_open(job.process.pid, weights) and calls(tmp_path) == 300)
        job.signal(signal.SIGTERM)
        job.wait_until(lambda: len(stored_timings(output)) == 300)
    weights.unlink()
