#!/usr/bin/env bash
# Runs the job scripts on a real SLURM of its own. It needs root, and `jobscripts/setup.sh slurm`.
# Usage: tests/cluster/run.sh [SCENARIO ...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

as_root=()
((EUID == 0)) || as_root=(sudo)
# Nothing can reach the daemons from outside these namespaces, and no process outlives them. Their
# first process is a shell, because it must reap orphans.
exec "${as_root[@]}" unshare --net --uts --pid --mount-proc --fork --kill-child \
  env PYTHONPATH=tests PHASELINE="${PHASELINE:-build/phaseline}" PATH="$PATH:/usr/sbin" \
  bash -c '.venv/bin/python -B tests/cluster/scenarios.py "$@"; exit' bash "$@"
