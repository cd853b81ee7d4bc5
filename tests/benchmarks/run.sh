#!/usr/bin/env bash
# Times Phaseline beside its peers. Usage: tests/benchmarks/run.sh [NAME ...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

jobscripts/setup.sh tests benchmarks
# shellcheck source=jobscripts/local_mpi.sh
source jobscripts/local_mpi.sh
# Those two can hold the peers' BLAS to an older, slower kernel.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 exec .venv/bin/python tests/benchmarks/main.py "$@"
