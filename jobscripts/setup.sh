#!/usr/bin/env bash
# Installs what is missing and builds into build/. Usage: setup.sh [tests] [benchmarks] [data] [lint] [slurm]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"

packages=(g++ cmake ninja-build pkg-config python3-venv libopenmpi-dev openmpi-bin
  libpetsc-real-dev libhdf5-openmpi-dev libboost-program-options-dev libboost-math-dev
  libfftw3-mpi-dev libopenblas-dev liblapacke-dev libeigen3-dev libfmt-dev libxxhash-dev)
extras=()
options=()
for part in "$@"; do
  case $part in
    tests)
      packages+=(libgtest-dev libbenchmark-dev dataset-fashion-mnist)
      extras+=(dev)
      options+=(-DPHASELINE_TESTS=ON)
      ;;
    benchmarks)
      packages+=(time bart)
      extras+=(benchmarks)
      ;;
    data)
      packages+=(dataset-fashion-mnist)
      extras+=(data)
      ;;
    slurm) packages+=(munge slurmctld slurmd slurm-client iproute2) ;;
    lint) packages+=(clang-format-19 clang-tidy-19 shellcheck) ;;
    *)
      echo "setup.sh: unknown part $part" >&2
      exit 2
      ;;
  esac
done

# Elsewhere than on Debian and its relatives, CMake says what it cannot find.
if command -v apt-get >/dev/null; then
  missing=()
  for package in "${packages[@]}"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing ${missing[*]}"
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
    # Debian starts the daemons that it installs, now and at each boot. The tests start their own.
    for package in "${missing[@]}"; do
      [[ $package == @(munge|slurmctld|slurmd) ]] || continue
      "${as_root[@]}" invoke-rc.d --quiet "$package" stop
      "${as_root[@]}" update-rc.d "$package" disable
    done
  fi
fi

[[ -x .venv/bin/pip ]] || python3 -m venv .venv
wanted=$(IFS=,; echo "./analysis${extras[*]:+[${extras[*]}]}")
stamp=.venv/installed-$(cksum <<<"$wanted" | cut -d ' ' -f 1)
if [[ ! $stamp -nt analysis/pyproject.toml ]]; then
  echo "Installing the Python package into .venv"
  .venv/bin/pip install --quiet --editable "$wanted"
  touch "$stamp"
fi

[[ -f build/CMakeCache.txt ]] || options+=(-G Ninja -DPHASELINE_ARCH=native)
[[ -z ${PHASELINE_ARCH:-} ]] || options+=("-DPHASELINE_ARCH=$PHASELINE_ARCH")
cmake -S . -B build --log-level=WARNING "${options[@]}" >/dev/null
cmake --build build --parallel "$(nproc)"
