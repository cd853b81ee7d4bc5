"""Submits the shipped job scripts, and compares their results with uninterrupted local runs.

The scenarios run side by side, since they mostly wait for SLURM. Start them with run.sh.
"""

import contextlib
import csv
import os
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from slurm import Cluster, Job
from support.cli import REPOSITORY
from support.networks import Model, assert_same_model
from support.results import (
    Result,
    assert_close_trials,
    assert_kept,
    assert_same_numbers,
    stored_timings,
)
from support.studies import TRAINING, TRANSITION

BINARY = Path(os.environ["PHASELINE"]).resolve()
ONE_HOST = ["--nodes=1", "--ntasks=2"]
TWO_HOSTS = ["--nodes=2", "--ntasks=2"]

# With no periodic checkpoint, whatever is stored was saved on a stop.
INPUTS = {
    "short": TRANSITION,
    "long": """
experiment = transition
trials = 800
checkpoint_seconds = 1e6
[problem]
N = 240, 250
delta = 0.5
""",
    "shared": """
experiment = recovery
trials = 1
checkpoint_seconds = 0.02
[problem]
N = 2^19
delta = 0.5
rho = 0.3
[operator]
name = dct
[solver]
name = fista
max_iterations = 150
lambda_ratio = 1e-6
restart = false
backtracking = false
""",
    "model": "checkpoint_seconds = 0.1\n" + TRAINING.replace("steps = 200", "steps = 150000"),
}


class User:
    """Works in a folder of their own, with an installation whose path holds a space."""

    def __init__(self, cluster, name, references):
        self.cluster, self._references = cluster, references
        self.folder = cluster.folder / name
        self.scripts = cluster.folder / "my prefix/share/phaseline/jobscripts"
        self.environment = dict(cluster.environment)
        self.folder.mkdir()
        for stem, text in INPUTS.items():
            (self.folder / f"{stem}.ini").write_text(text)

    def __call__(self, *words):
        return self.cluster(*words, cwd=self.folder, env=self.environment)

    def submit(self, options, script, *words):
        name = self("sbatch", "--parsable", *options, self.scripts / f"{script}.sbatch", *words)
        return Job(self.cluster, name.strip(), self.folder)

    def change_site(self, lines):
        site = self.folder / "my site.sh"
        site.write_text((self.scripts / "site.sh").read_text() + lines + "\n")
        self.environment["PHASELINE_SITE"] = str(site)

    def output(self, stem):
        return self.folder / "results" / f"{stem}.h5"

    def local(self, stem):
        return self._references[stem].result()

    def assert_result(self, stem):
        assert_same_numbers(Result(self.output(stem)), Result(self.local(stem)))
        assert list(self.output(stem).parent.iterdir()) == [self.output(stem)], "files are left"

    def saved_part(self):
        saved = stored_timings(self.output("long"))
        assert 0 < len(saved) < len(Result(self.local("long"))), f"{len(saved)} trials were saved"
        return saved

    def assert_resumes(self, job):
        """The long study was saved in part, and a second allocation adds the rest."""
        job.ends(restarts=1)
        assert re.search(r"[1-9]\d* already stored", job.log), "nothing was saved"
        assert "allocation 1 " in job.log, "the first allocation's log is lost"
        self.assert_result("long")


def planned_job(user):
    """The line that plan prints works as it stands, and reads the site's settings."""
    user.change_site("export SBATCH_ACCOUNT=ours\nphaseline_modules() { echo modules loaded; }")
    (user.folder / "short.ini").rename(user.folder / "it's $HOME.ini")
    binary = user.scripts.parents[2] / "bin/phaseline"
    plan = user(binary, "plan", "it's $HOME.ini", "--output=results/short.h5", "--problem.N=4*10")
    answer = user("bash", "-c", plan.splitlines()[-1])
    job = Job(user.cluster, answer.split()[-1], user.folder)
    job.ends()
    assert job.record()["Account"] == "ours"
    assert "modules loaded" in job.log
    user.assert_result("short")


def tasks_per_node(user):
    """Each way to size a job decides its ranks. An allocation of whole nodes uses all its cores."""
    sizes = {
        ("--nodes=2", "--ntasks-per-node=2"): 4,
        ("--ntasks-per-node=3",): 3,
        ("--nodes=2",): 2,
        ("--partition=whole", "--exclusive"): 2,
    }
    for index, (options, rank_count) in enumerate(sizes.items()):
        user.submit(options, "sweep", "short.ini", f"--output=results/{index}.h5").ends()
        assert Result(user.output(index)).attrs["ranks"] == rank_count, options


def export_none(user):
    """The ranks get what the site's modules export, although sbatch passes on no variable."""
    user.scripts = shutil.copytree(user.scripts, user.folder / "jobscripts")
    wrapper = user.folder / "phaseline.sh"
    wrapper.write_text('#!/bin/sh\nexec "${MODULE_BINARY:?}" "$@"\n')
    wrapper.chmod(0o755)
    variables = user.environment | {"MODULE_BINARY": BINARY, "PHASELINE": wrapper}
    exports = "; ".join(f"export {name}='{value}'" for name, value in variables.items())
    with (user.scripts / "site.sh").open("a") as site:
        print(f"phaseline_modules() {{ {exports}; }}", file=site)
    user.submit([*ONE_HOST, "--export=NONE"], "sweep", "short.ini").ends()
    user.assert_result("short")


def singleton_in_a_step(user):
    """A shell that srun started can run the binary without a launcher, as can srun itself."""
    user("srun", "--ntasks=1", "bash", "-c", '"$0" run short.ini; exit', BINARY)
    user.assert_result("short")
    user("srun", "--ntasks=1", BINARY, "run", "short.ini", "--overwrite")
    user.assert_result("short")


def killed_rank(user):
    """As after the out-of-memory killer, the job ends within seconds and is not requeued."""
    job = user.submit(TWO_HOSTS, "sweep", "long.ini")
    root, other = job.freeze(user.output("long").exists)
    os.kill(other, signal.SIGKILL)
    start = time.monotonic()
    with contextlib.suppress(ProcessLookupError):
        os.kill(root, signal.SIGCONT)
    job.ends("FAILED", status=None)
    assert time.monotonic() - start < 45


def ucx_without_threads(user):
    ucx_info = "ucx_info() { echo '#define ENABLE_MT                 0'; }"
    user.change_site(ucx_info)
    job = user.submit(TWO_HOSTS, "sweep", "short.ini")
    job.ends()
    assert "without --enable-mt" in job.log


def bad_input(user):
    """From a checkout, by a relative path."""
    checkout = user.folder / "checkout"
    shutil.copytree(user.scripts, checkout / "jobscripts")
    (checkout / "build").mkdir()
    (checkout / "build/phaseline").symlink_to(BINARY)
    user.scripts = Path("checkout/jobscripts")
    job = user.submit(ONE_HOST, "sweep", "short.ini", "--trails=3")
    job.ends("FAILED", status=2)
    assert "trails" in job.log


def time_limit(user):
    """SLURM's own warning, on two hosts. The second allocation must not overwrite the first."""
    job = user.submit(TWO_HOSTS, "sweep", "long.ini", "--overwrite")
    ranks = job.freeze(user.output("long").exists)
    job.update("TimeLimit=2")
    job.thaw_when_warned(ranks, first=lambda: job.update("TimeLimit=60"))
    user.assert_resumes(job)
    assert Result(user.output("long")).attrs["hosts"] == "a b"


def time_limit_without_warning(user):
    job = user.submit([*ONE_HOST, "--signal=B:CONT@1"], "sweep", "long.ini")
    job.freeze(user.output("long").exists)
    job.update("EndTime=now+10")
    job.wait_until(lambda: "requeueing" in job.log, "it was requeued")
    job.wait_until(lambda: job.record()["JobState"] != "COMPLETING", "it left its host")
    job.update("TimeLimit=60")
    assert "DUE TO TIME LIMIT" in job.log
    user.assert_resumes(job)


def preempt(user, partition):
    job = user.submit([*ONE_HOST, f"--partition={partition}"], "sweep", "long.ini")
    job.freeze(user.output("long").exists)
    user("sbatch", "--partition=urgent", f"--nodelist={partition}", "--ntasks=2", "--wrap=true")
    user.assert_resumes(job)
    # Or the script would take a later scancel for a preemption.
    assert job.record().get("PreemptTime", "None") == "None"
    return job.log


def preemption_by_requeue(user):
    assert "SLURM has requeued" in preempt(user, "requeue")


def preemption_with_grace(user):
    assert "requeueing" in preempt(user, "grace")


def preemption_by_cancel(user):
    assert "requeueing" in preempt(user, "cancel")


def scancel_and_resume(user):
    job = user.submit(ONE_HOST, "sweep", "long.ini")
    job.freeze(user.output("long").exists)
    user("scancel", job.name)
    job.ends("CANCELLED", status=None)
    saved = user.saved_part()
    user.submit(["--ntasks=1"], "sweep", "long.ini").ends()
    assert_kept(saved, Result(user.output("long")).timings())
    user.assert_result("long")


def warn(user, job, has_begun):
    ranks = job.freeze(has_begun)
    user("scancel", "--batch", "--signal=USR1", job.name)
    job.thaw_when_warned(ranks)


def mpirun_on_two_hosts(user):
    user.change_site('PHASELINE_LAUNCHER="mpirun --bind-to none"')
    job = user.submit(TWO_HOSTS, "sweep", "long.ini")
    warn(user, job, user.output("long").exists)
    user.assert_resumes(job)
    assert Result(user.output("long")).attrs["hosts"] == "a b"


def array(user):
    """The last task, which has the array's own number, is requeued alone."""
    job = user.submit(["--array=1-2", "--ntasks=1"], "array", "long.ini")
    warn(user, job.task(2), user.output("long.shard-2-of-2").exists)
    job.task(2).ends(restarts=1)
    job.task(1).ends()
    assert_same_numbers(Result(user.output("long")), Result(user.local("long")))
    assert not Path(f"{user.output('long')}.array").exists()

    timings = Result(user.output("long")).timings()
    user.output("long").unlink()
    again = user.submit(["--array=1-2", "--ntasks=1"], "array", "long.ini")
    again.task(1).ends()
    again.task(2).ends()
    assert_kept(timings, Result(user.output("long")).timings())


def array_with_gaps(user):
    job = user.submit(["--array=3", "--ntasks=1"], "array", "short.ini").task(3)
    job.ends("FAILED", status=2)
    assert "--array=1-N" in job.log


def training(user):
    job = user.submit([], "train", "model.ini")
    warn(user, job, user.output("model").exists)
    job.ends(restarts=1)
    assert_same_model(Model(user.output("model")), Model(user.local("model")))


def no_progress(user):
    user.change_site("PHASELINE_IDLE_LIMIT=2")
    words = ["short.ini", "--operator.name=dct", "--problem.N=2^18", "--problem.m=2^17"]
    words += ["--transition.resolution=1", "--checkpoint_seconds=1e6", "--max_seconds=0.05"]
    job = user.submit(["--ntasks=1"], "sweep", *words)
    job.ends("FAILED", restarts=1, status=1)
    assert "giving up: 2 allocations" in job.log


def one_trial_on_two_hosts(user):
    """It is stopped once both hosts have written its state, and must end as if it had not been."""
    job = user.submit(TWO_HOSTS, "huge", "shared.ini")
    states = Path(f"{user.output('shared')}.checkpoints/trials")
    warn(user, job, lambda: any(states.glob("*.h5")))
    job.ends(restarts=1)
    result = Result(user.output("shared"))
    assert result.attrs["hosts"] == "a b"
    assert "ranks_per_trial = 2" in result.attrs["input"]
    assert not states.exists()
    assert_close_trials(result, Result(user.local("shared")), "error", "iterations")


def scaling(user):
    """The second of its two runs is stopped, and only that is timed again."""
    job = user.submit(TWO_HOSTS, "scaling", "long.ini", "--output=results/s.h5")
    table = user.folder / f"results/s.scaling-{job.name}.csv"
    scratch = table.with_suffix(".h5")
    warn(user, job, lambda: table.exists() and "\n1," in table.read_text() and scratch.exists())
    job.ends(restarts=1)
    assert job.log.count("trials to run") == 3
    assert list(table.parent.iterdir()) == [table]
    one, two = csv.DictReader(table.read_text().splitlines())
    assert (one["ranks"], one["speedup"], two["ranks"]) == ("1", "1.000", "2")
    speedup = float(one["seconds"]) / float(two["seconds"])
    assert abs(2 * float(two["efficiency"]) - speedup) < 0.01 * (1 + speedup)


def scaling_of_one_trial(user):
    """Three ranks cannot form the input's groups of two, but can form one group."""
    words = ["--shared", "--ranks=3", "short.ini", "--trials=1", "--ranks_per_trial=2"]
    job = user.submit(["--ntasks=3"], "scaling", *words)
    job.ends()
    assert "\n3," in job.log


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        time_limit,
        time_limit_without_warning,
        preemption_by_requeue,
        preemption_with_grace,
        preemption_by_cancel,
        no_progress,
        array,
        training,
        mpirun_on_two_hosts,
        scancel_and_resume,
        planned_job,
        one_trial_on_two_hosts,
        scaling,
        scaling_of_one_trial,
        killed_rank,
        tasks_per_node,
        export_none,
        singleton_in_a_step,
        ucx_without_threads,
        bad_input,
        array_with_gaps,
    )
}


def install(prefix):
    shutil.copytree(REPOSITORY / "jobscripts", prefix / "share/phaseline/jobscripts")
    (prefix / "bin").mkdir()
    shutil.copy(BINARY, prefix / "bin/phaseline")


def run_locally(user, stem):
    user(BINARY, "train" if stem == "model" else "run", f"{stem}.ini")
    return user.output(stem)


def tails(paths):
    return "".join(f"--- {path.name}\n{path.read_text()[-3000:]}" for path in sorted(paths))


def passes(cluster, name, references):
    user, start = User(cluster, name, references), time.monotonic()
    try:
        SCENARIOS[name](user)
    except Exception:  # noqa: BLE001
        print(f"FAILED {name}\n{traceback.format_exc()}{tails(user.folder.glob('*.out'))}")
        return False
    print(f"passed {name} in {time.monotonic() - start:.0f} s", flush=True)
    return True


def run_all(folder, names):
    install(folder / "my prefix")
    with Cluster(folder) as cluster, ThreadPoolExecutor(len(INPUTS) + len(names)) as pool:
        local = User(cluster, "local runs", {})
        references = {stem: pool.submit(run_locally, local, stem) for stem in INPUTS}
        outcomes = list(pool.map(lambda name: passes(cluster, name, references), names))
    print(f"{sum(outcomes)} of {len(names)} cluster scenarios passed")
    return all(outcomes)


def main(names):
    if unknown := set(names) - set(SCENARIOS):
        sys.exit(f"there is no scenario {', '.join(unknown)}; choose from {', '.join(SCENARIOS)}")
    with tempfile.TemporaryDirectory(prefix="slurm-") as name:
        folder, passed = Path(name), False
        folder.chmod(0o755)  # munged insists that all can reach its socket
        try:
            passed = run_all(folder, names)
        finally:
            if not passed:
                print(tails(folder.glob("*.log")))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(SCENARIOS)))
