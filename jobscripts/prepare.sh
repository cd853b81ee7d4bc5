#!/usr/bin/env bash
# Makes the data and trains the models that ready inputs read; what exists already is kept.
# Usage: jobscripts/prepare.sh [INPUT ...]. With no input, it prepares all the studies on images.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=jobscripts/local_mpi.sh
source "$root/jobscripts/local_mpi.sh"
declare -A prepared

# results/NAME_model.h5 comes from inputs/train/NAME.ini, and results/NAME_arrays.h5 or the folder
# results/NAME from inputs/prepare/NAME.py.
prepare() {
  local name names
  mapfile -t names < <(sed -nE 's|^[^#]*= *(\.\./)+results/([a-z0-9_]+).*|\2|p' -- "$1")
  for name in "${names[@]}"; do
    [[ -z ${prepared[$name]:-} ]] || continue
    prepared[$name]=yes
    if [[ $name == *_model ]]; then
      prepare "$root/inputs/train/${name%_model}.ini"
      (cd "$root" && mpirun build/phaseline train "inputs/train/${name%_model}.ini")
    else
      [[ $name != images ]] || "$root/jobscripts/setup.sh" data
      "$root/.venv/bin/python" "$root/inputs/prepare/${name%_arrays}.py"
    fi
  done
}

"$root/jobscripts/setup.sh"
(($# > 0)) || set -- "$root"/inputs/generative_images.ini "$root"/inputs/flow_*.ini
for input in "$@"; do prepare "$input"; done
