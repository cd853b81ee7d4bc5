#!/usr/bin/env bash
# Installs what is missing, builds, runs a study on all cores and draws its figure.
# Usage: jobscripts/local.sh [INPUT] [--KEY=VALUE ...]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if (($# == 0)) || [[ $1 == --* ]]; then
  set -- "$root/inputs/l1_gaussian.ini" "$@"
fi

"$root/jobscripts/setup.sh"
# shellcheck source=jobscripts/local_mpi.sh
source "$root/jobscripts/local_mpi.sh"

if [[ $(dirname -- "$1") -ef $root/inputs ]]; then "$root/jobscripts/prepare.sh" "$1"; fi
result=$("$root/build/phaseline" run --print-output "$@")
# With no -n, mpirun starts one rank on each core.
mpirun "$root/build/phaseline" run "$@"
"$root/.venv/bin/phaseline-analyze" plot -- "$result"
