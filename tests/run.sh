#!/usr/bin/env bash
# Installs what is missing, builds, and runs all tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobscripts/setup.sh tests
# shellcheck source=jobscripts/local_mpi.sh
source jobscripts/local_mpi.sh
ctest --test-dir build --output-on-failure --no-tests=error
echo "Skipping the SLURM tests, which need root: see tests/cluster/run.sh"
.venv/bin/pytest "$@"
