"""Runs the phaseline binary as a user would, with or without mpirun."""

import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TIMEOUT = 120

MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",  # skips the probing of fabrics
    "OMPI_MCA_mpi_yield_when_idle": "1",  # there can be more ranks than cores
}


class Job:
    """A command in the background. As a context manager, it leaves no process behind."""

    def __init__(self, command, **options):
        self.command = command
        self._streams = contextlib.ExitStack()
        self._out, self._err = (
            self._streams.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            for _ in range(2)
        )
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._out, stderr=self._err, **options
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._streams.close()

    @property
    def stdout(self):
        return _text_so_far(self._out)

    @property
    def stderr(self):
        return _text_so_far(self._err)

    def peak_bytes(self):
        """The most memory that the launched process has held so far."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def signal(self, number):
        """Signals the launcher alone, as a shell or a batch system does."""
        self.process.send_signal(number)

    def kill(self):
        """Sends KILL to every rank and to the launcher, and waits until they are gone."""
        if self.process.poll() is not None:
            return
        self.process.send_signal(signal.SIGSTOP)  # or it could start a rank that we miss
        ranks = _children(self.process.pid)
        for pid in ranks:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(is_alive, ranks)), "the ranks to die")

    def wait_until(self, condition):
        """Returns once `condition()` holds; fails if the job ends first."""

        def holds():
            ended = self.process.poll() is not None
            if condition():
                return True
            assert not ended, f"the job ended too early:\n{self.stdout}{self.stderr}"
            return False

        wait_until(holds, condition)

    def wait(self, timeout=TIMEOUT):
        status = self.process.wait(timeout)
        return subprocess.CompletedProcess(self.command, status, self.stdout, self.stderr)


class Cli:
    """Other keyword arguments, such as `cwd`, go to `subprocess.Popen`."""

    def __init__(self, binary, scratch):
        self.binary = binary
        self._scratch = scratch
        self._numbers = itertools.count()
        # A killed job cannot remove its shared memory and session files, so keep them in scratch.
        places = ["btl_vader_backing_directory", "btl_sm_backing_directory", "orte_tmpdir_base"]
        litter = {f"OMPI_MCA_{place}": str(scratch) for place in places}
        litter["PRTE_MCA_prte_tmpdir_base"] = str(scratch)  # Open MPI 5's name
        self._environment = os.environ | MPI_ENVIRONMENT | litter

    def __call__(self, *words, check=True, timeout=TIMEOUT, **options):
        """Runs any command to its end, and returns a CompletedProcess."""
        with self.start(*words, **options) as job:
            done = job.wait(timeout)
        if check:
            assert done.returncode == 0, f"{done.args} gave {done.returncode}:\n{done.stderr}"
        return done

    def start(self, *words, ranks=1, variables=None, **options):
        """Starts any command in the background. One rank runs without mpirun.

        `variables` are added to its environment.
        """
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks]
        command = [*(launcher if ranks > 1 else []), self.binary, *words]
        options.setdefault("cwd", self._scratch)
        environment = self._environment | (variables or {})
        return Job([str(word) for word in command], env=environment, **options)

    def run(self, study, *overrides, output=None, **options):
        """Runs a study, which is INI text or the Path of a file."""
        return self(*self._run_words(study, overrides, output), **options)

    def start_run(self, study, *overrides, output=None, **options):
        return self.start(*self._run_words(study, overrides, output), **options)

    def _run_words(self, study, overrides, output):
        if isinstance(study, str):
            text, study = study, self._scratch / f"study{next(self._numbers)}.ini"
            study.write_text(text, encoding="utf-8")
        return ["run", study, *([f"--output={output}"] if output else []), *overrides]


def _text_so_far(stream):
    size = os.fstat(stream.fileno()).st_size
    return os.pread(stream.fileno(), size, 0).decode(errors="replace")


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.002)


def _state_and_parent(pid):
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (OSError, ValueError):
        return "X", 0
    return state, int(parent)


def _children(parent):
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return [pid for pid in pids if _state_and_parent(pid)[1] == parent]


def is_alive(pid):
    return _state_and_parent(pid)[0] not in "ZX"


def is_file_open(pid, path):
    with contextlib.suppress(OSError):
        return any(link.readlink() == path for link in Path(f"/proc/{pid}/fd").iterdir())
    return False
