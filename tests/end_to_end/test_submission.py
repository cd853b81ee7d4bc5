"""The sbatch line that `plan` prints. tests/cluster submits one for real."""

import shlex
import subprocess

from support.studies import TRANSITION


def submitted(cli, *words):
    """What a shell hands to sbatch: its options, the script's name, and the script's words."""
    line = cli("plan", *words).stdout.partition("To run it with SLURM:\n")[2]
    command = line.partition(" && ")[2]
    shell = ["bash", "-c", "sbatch() { printf '%s\\0' \"$@\"; }\n" + command]
    received = subprocess.run(shell, capture_output=True, text=True, check=True).stdout
    *options, script = received.split("\0")[:4]
    assert shlex.split(line)[1].endswith("site.sh")
    values = dict(option.removeprefix("--").split("=") for option in options)
    return values, script.rpartition("/")[2], received.split("\0")[4:-1]


def test_the_shell_gives_back_the_words_as_typed(cli, tmp_path):
    path = tmp_path / "it's a $(false) `study`; *.ini"
    path.write_text(TRANSITION)
    words = [str(path), "--problem.N=30, 2*20", "--output", "~/a\\b\n!.h5"]
    options, script, received = submitted(cli, *words)
    assert (script, received) == ("sweep.sbatch", words)
    assert options == {"ntasks": "1", "time": "00:15:00", "mem-per-cpu": "512M"}


def test_a_long_sweep_gets_many_ranks_and_a_capped_time(cli, ini):
    words = ["--problem.N=400", "--problem.m=200", "--trials=1e10"]
    options, script, _ = submitted(cli, ini(TRANSITION), *words)
    assert (script, options["ntasks"]) == ("sweep.sbatch", "1024")
    assert "01:00:00" < options["time"] <= "12:00:00"


def test_a_trial_too_large_for_one_rank_gets_a_group(cli, ini):
    words = ["--operator.name=dct", "--problem.N=2^15", "--problem.m=2^14", "--trials=1"]
    words += ["--transition.resolution=m/4", "--memory_per_rank=0.002"]
    options, script, received = submitted(cli, ini(TRANSITION), *words)
    assert script == "huge.sbatch"
    assert int(options["ntasks"]) > 1
    assert received[-1] == f"--ranks_per_trial={options['ntasks']}"


def test_no_line_is_offered_for_what_fits_nowhere(cli, ini):
    plan = cli("plan", ini(TRANSITION), "--memory_per_rank=1e-12").stdout
    assert "none is enough" in plan
    assert "sbatch" not in plan
