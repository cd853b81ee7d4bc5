"""The processes of an external solver end with its rank, however that ends."""

import os
import signal

import pytest
from support.cli import is_alive, wait_until
from support.studies import RECOVERY

# A solver in bash that ignores signals, starts a grandchild, and never answers.
BUSY_SOLVER = r"""
trap '' TERM HUP IO
printf 'ready\0\0\0\0\0\0\0\0\0\0\0' >&"$PHASELINE_FD"
head -c 1 <&"$PHASELINE_FD" >/dev/null
sleep 600 &
echo $$ $! >>pids
wait
"""
COMMANDS = {
    "direct": "bash solver.sh",
    "wrapper": "sh -c 'bash solver.sh; exit'",
    "new_process_group": "sh -c 'timeout 600 bash solver.sh; exit'",
}


@pytest.mark.parametrize(
    ("command", "number", "ranks"),
    [
        ("direct", signal.SIGKILL, 1),
        ("wrapper", signal.SIGKILL, 1),
        ("new_process_group", signal.SIGKILL, 1),
        ("new_process_group", signal.SIGTERM, 1),
        ("wrapper", signal.SIGKILL, 2),
        ("wrapper", signal.SIGHUP, 2),
    ],
)
def test_no_process_outlives_its_rank(cli, ini, tmp_path, output, command, number, ranks):
    def read_pids():
        return list(map(int, pid_file.read_text().split()))

    ini(BUSY_SOLVER, "solver.sh")
    pid_file = ini("", "pids")
    solver = ["--solver.name=external", f"--solver.command={COMMANDS[command]}"]
    with cli.start_run(RECOVERY, *solver, output=output, ranks=ranks, cwd=tmp_path) as job:
        job.wait_until(lambda: len(read_pids()) == 2 * ranks)
        job.signal(number)
        try:
            wait_until(lambda: not any(map(is_alive, read_pids())), "the solver to exit")
        finally:
            for pid in filter(is_alive, read_pids()):
                os.kill(pid, signal.SIGKILL)
