"""Runs Phaseline for the benchmarks, and prints their rows."""

import json
import os
import subprocess
import time
from pathlib import Path

import h5py

BUILD = Path(__file__).resolve().parents[2] / "build"
BINARY = os.environ.get("PHASELINE", BUILD / "phaseline")


def timed(function, *arguments, **options):
    start = time.perf_counter()
    value = function(*arguments, **options)
    return time.perf_counter() - start, value


def command(*words, ranks=1, wrapper=()):
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    words = [*launcher, *wrapper, BINARY, *map(str, words)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


class Study:
    """A finished study, given as `section__key=value` overrides of an empty input."""

    def __init__(self, folder, ranks=1, **keys):
        self.path = folder / "study.h5"
        (folder / "empty.ini").touch()
        overrides = [f"--{key.replace('__', '.')}={value}" for key, value in keys.items()]
        words = ["run", folder / "empty.ini", "--overwrite", f"--output={self.path}", *overrides]
        peaks = folder / "peaks.txt"
        peaks.unlink(missing_ok=True)
        wrapper = ["time", "--append", f"--output={peaks}", "--format=%M"]
        self.wall_seconds, _ = timed(command, *words, ranks=ranks, wrapper=wrapper)
        self.peak_bytes = [1024 * int(line) for line in peaks.read_text().split()]
        with h5py.File(self.path) as result:
            self.trials = {name: column[:] for name, column in result["trials"].items()}
            self.points = {name: column[:] for name, column in result["points"].items()}

    def images(self, name):
        """The kept images of this name, one in each row. All must have the same size."""
        with h5py.File(self.path) as result:
            names = result["arrays/images/name"].asstr()[:]
            return result["arrays/pixels"][:].reshape(len(names), -1)[names == name]

    def replay(self, row):
        output = self.path.with_name("replay.h5")
        command("replay", self.path, "--row", row, "--output", output)
        with h5py.File(output) as replay:
            return {name: array[:] for name, array in replay.items()}


def kernel_seconds(name):
    words = [f"--benchmark_filter=^{name}$", "--benchmark_format=json", "--benchmark_repetitions=3"]
    output = subprocess.run(
        [BUILD / "tests" / "kernel_benchmarks", *words], check=True, capture_output=True
    ).stdout
    runs = json.loads(output)["benchmarks"]
    return 1e-9 * next(run["real_time"] for run in runs if run.get("aggregate_name") == "median")


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def report(work, ours, peer, theirs, note=""):
    cells = [work, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.2f}", note]
    print("| " + " | ".join(cells) + " |", flush=True)


def record(work, ours, note):
    print(f"| {work} | {duration(ours)} | | | {note} |", flush=True)
