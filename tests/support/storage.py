"""Damages files, imitates file systems, and measures what a command reads and allocates."""

import copy
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def small_disk(tmp_path):
    """An empty file system of 128 MiB, which is room for ENDLESS."""
    directory = tmp_path / "disk"
    directory.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", directory]
    if subprocess.run(mount, capture_output=True, check=False).returncode != 0:
        pytest.skip("mounting is not allowed here")
    yield directory
    subprocess.run(["umount", directory], check=True)


def zero_block(path, offset, size=512):
    """Overwrites bytes in place, and returns whether that changed any."""
    with path.open("r+b") as file:
        file.seek(offset)
        original = file.read(size)
        file.seek(offset)
        file.write(bytes(len(original)))
    return any(original)


def iterate_zeroed_blocks(path, size):
    """Yields the offset of each nonzero block while that block alone is zeroed."""
    original = path.read_bytes()
    for offset in range(0, len(original), size):
        if zero_block(path, offset, size):
            yield offset
        path.write_bytes(original)


def mock_file_system(cli, directory, **variables):
    """Returns a Cli whose commands preload file_system_mock.c, with these environment variables."""
    library = directory / "file_system_mock.so"
    if not library.exists():
        source = Path(__file__).with_name("file_system_mock.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    mocked = copy.copy(cli)
    variables |= {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    mocked._environment = cli._environment | {name: str(text) for name, text in variables.items()}
    return mocked


def measure_bytes_read(job):
    """Waits for a job of one rank to succeed, and returns the bytes that it has read."""
    os.waitid(os.P_PID, job.process.pid, os.WEXITED | os.WNOWAIT)
    counters = Path(f"/proc/{job.process.pid}/io").read_text()
    assert job.wait().returncode == 0, job.stderr
    return int(counters.partition("rchar:")[2].split()[0])


def measure_peak_bytes(job):
    """Waits for a job of one rank to succeed, and returns the most memory that it was seen with."""
    peaks = []

    def has_ended():
        # The usage that wait4 reports includes this process's own memory at the fork.
        try:
            peaks.append(job.peak_bytes())
        except (OSError, IndexError):
            return True
        return False

    job.wait_until(has_ended)
    assert job.wait().returncode == 0, job.stderr
    return max(peaks)
