"""A SLURM cluster whose hosts are network namespaces. They share files, but no memory."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

PATIENCE = 300
# Each of the small hosts serves one preemption, so that scenarios can run side by side.
CPUS = {"a": 64, "b": 64, "requeue": 2, "grace": 2, "cancel": 2, "whole": 2}
ADDRESSES = {name: f"10.77.0.{i}" for i, name in enumerate(["head", *CPUS], 1)}
ENDED = "COMPLETED,FAILED,CANCELLED,TIMEOUT,PREEMPTED,NODE_FAIL"

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=12
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/local/slurmd.pid
SlurmdSpoolDir={folder}/local
TmpFS={folder}/local
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=60
MinJobAge=3600
MailProg=/bin/true
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
{nodes}
PartitionName=main Nodes=a,b Default=YES
PartitionName=requeue Nodes=requeue
PartitionName=grace Nodes=grace GraceTime=3000
PartitionName=cancel Nodes=cancel PreemptMode=CANCEL
PartitionName=whole Nodes=whole
PartitionName=urgent Nodes=requeue,grace,cancel PriorityTier=2
"""

# Runs in the host's new namespaces, and waits there for its end of the cable.
BOOT = """
hostname "$1"
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs -o mode=755 tmpfs "$3"
echo ready
read -r _
ip link set lo up
ip address add "$2/24" dev eth0
ip link set eth0 up
exec slurmd -D -N "$1" >&2
"""


def wait_for(condition, what, pause=0.3):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
    return value


class Cluster:
    """As a context manager, it starts the daemons and ends them."""

    def __init__(self, folder):
        self.folder = folder
        self.ended = set()
        self._daemons = []
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TMPDIR": str(folder / "local"),
            "SLURM_CONF": str(folder / "slurm.conf"),
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_mpi_yield_when_idle": "1",
        } | {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}

    def __enter__(self):
        isolated = os.getppid() == 1 and "eth0" not in dict(socket.if_nameindex()).values()
        assert isolated, "start this through tests/cluster/run.sh"
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self._start_head()
            for name in CPUS:
                self._start_host(name)
            wait_for(self._is_up, "the hosts")
            on_failure.pop_all()
        self._watcher.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        if self._watcher.is_alive():
            self._watcher.join()
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()

    def __call__(self, *words, **options):
        """Runs a command on the head, and returns what it prints."""
        options.setdefault("env", self.environment)
        done = subprocess.run(
            list(map(str, words)),
            check=False,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **options,
        )
        assert done.returncode == 0, f"{done.args} gave {done.returncode}:\n{done.stderr}"
        return done.stdout

    def _start(self, name, *words, **options):
        with (self.folder / f"{name}.log").open("w") as log:
            options.setdefault("stdout", log)
            daemon = subprocess.Popen(words, env=self.environment, stderr=log, **options)
        self._daemons.append(daemon)
        return daemon

    def _start_head(self):
        folder = self.folder
        for name in ("state", "local"):
            (folder / name).mkdir()
        nodes = "\n".join(f"NodeName={name} CPUs={n} RealMemory=99999" for name, n in CPUS.items())
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, nodes=nodes))
        hosts = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
        (folder / "hosts").write_text("127.0.0.1 localhost\n" + hosts)
        self("mount", "--bind", folder / "hosts", "/etc/hosts")
        socket.sethostname("head")
        self("ip", "link", "set", "lo", "up")
        self("ip", "link", "add", "switch", "up", "type", "bridge")
        self("ip", "address", "add", f"{ADDRESSES['head']}/24", "dev", "switch")

        self("mungekey", "--create", f"--keyfile={folder}/munge.key-file")
        files = [f"--{name}={folder}/munge.{name}" for name in ("socket", "key-file", "pid-file")]
        self._start("munged", "munged", "--foreground", *files, f"--seed-file={folder}/munge.seed")
        wait_for((folder / "munge.pid-file").exists, "munged", pause=0.02)
        self._start("slurmctld", "slurmctld", "-D", "-c")

    def _start_host(self, name):
        boot = ["bash", "-ec", BOOT, "boot", name, ADDRESSES[name], self.folder / "local"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        host = self._start(name, "unshare", "--net", "--uts", "--ipc", "--mount", *boot, **pipes)
        assert host.stdout.readline(), f"host {name} did not start"
        cable = ["type", "veth", "peer", "name", "eth0", "netns", host.pid]
        self("ip", "link", "add", f"to-{name}", "up", "master", "switch", *cable)
        host.stdin.write(b"\n")
        host.stdin.close()

    def _watch(self):
        """Keeps `ended` current, so that no scenario waits on the controller while ranks run."""
        states = f"--states={ENDED}"
        while not self._closing.wait(0.5):
            self.ended = set(self("squeue", "--noheader", "--array", states, "--format=%i").split())

    def _is_up(self):
        assert all(daemon.poll() is None for daemon in self._daemons), "a daemon has ended"
        if "Running as primary" not in (self.folder / "slurmctld.log").read_text():
            return False
        return set(self("sinfo", "--noheader", "--Node", "--format=%t").split()) == {"idle"}


class Job:
    """A submitted job, or one task of an array, which is named as in 7_2."""

    def __init__(self, cluster, name, folder):
        self.cluster, self.name, self.folder = cluster, name, folder

    def task(self, index):
        return Job(self.cluster, f"{self.name}_{index}", self.folder)

    @property
    def log(self):
        return (self.folder / f"slurm-{self.name}.out").read_text()

    def record(self):
        return dict(re.findall(r"(\w+)=(\S*)", self.cluster("scontrol", "show", "job", self.name)))

    def update(self, *changes):
        self.cluster("scontrol", "update", f"JobId={self.name}", *changes)

    def wait_until(self, condition, what, pause=0.3):
        """Fails early if the job ends first."""

        def holds():
            ended = self.name in self.cluster.ended
            value = condition()
            assert value or not ended, f"job {self.name} ended before {what}"
            return value

        return wait_for(holds, what, pause)

    def ends(self, state="COMPLETED", restarts=0, status=0):
        wait_for(lambda: self.name in self.cluster.ended, f"the end of job {self.name}")
        record = self.record()
        found = record["JobState"], int(record["Restarts"])
        assert found == (state, restarts), f"job {self.name} ended as {found}"
        assert status is None or record["ExitCode"] == f"{status}:0", record["ExitCode"]

    def ranks(self):
        """The process ids of its ranks, first rank first."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "comm").read_text() != "phaseline\n":
                    continue
                entries = (process / "environ").read_text().split("\0")
                values = dict(entry.partition("=")[::2] for entry in entries)
                task = "{}_{}".format(*(values.get(f"SLURM_ARRAY_{x}_ID") for x in ("JOB", "TASK")))
                if "PMIX_RANK" in values and self.name in (values["SLURM_JOB_ID"], task):
                    found[int(values["PMIX_RANK"])] = int(process.name)
        return [found[rank] for rank in sorted(found)]

    def freeze(self, has_begun):
        """Halts the ranks a little way into their work, so that it cannot end too soon."""
        self.wait_until(has_begun, "the work began", pause=0.02)
        ranks = self.ranks()
        enough = _cpu_seconds(ranks[0]) + 0.12
        self.wait_until(lambda: _cpu_seconds(ranks[0]) >= enough, "some work", pause=0.01)
        for pid in ranks:
            os.kill(pid, signal.SIGSTOP)
        return ranks

    def thaw_when_warned(self, ranks, first=lambda: None):
        self.wait_until(lambda: all(map(_is_warned, ranks)), "USR1 reached the ranks", pause=0.1)
        first()
        for pid in ranks:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _is_warned(pid):
    pending = re.search(r"ShdPnd:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(pending, 16) >> (signal.SIGUSR1 - 1) & 1
