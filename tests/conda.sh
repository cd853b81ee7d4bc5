#!/usr/bin/env bash
# Builds, installs and tests in the environment of environment.yml. Needs micromamba, and no root.
# Usage: tests/conda.sh FOLDER [PYTEST_ARGUMENT ...]. A second run reuses what FOLDER holds.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=$(realpath -m -- "${1:?usage: tests/conda.sh FOLDER [PYTEST_ARGUMENT ...]}")
shift

if [[ ${CONDA_PREFIX:-} != "$folder/env" ]]; then
  [[ -d $folder/env ]] || micromamba create --yes --prefix "$folder/env" --file "$root/environment.yml"
  exec micromamba run --prefix "$folder/env" "$root/tests/conda.sh" "$folder" "$@"
fi

cmake -S "$root" -B "$folder/build" -G Ninja -DPHASELINE_TESTS=ON
cmake --build "$folder/build"
cmake --install "$folder/build" --prefix "$CONDA_PREFIX" >/dev/null

# shellcheck source=jobscripts/local_mpi.sh
source "$root/jobscripts/local_mpi.sh"
work=$(mktemp -d "$folder/work.XXXXXX")
cp -r "$CONDA_PREFIX/share/phaseline/." "$work"
cd "$work"
pip install --quiet --no-deps --no-build-isolation ./analysis
mpirun phaseline run inputs/l1_gaussian.ini
phaseline-analyze plot results/l1_gaussian.h5

cd "$root"
# conda-forge lacks spgl1, which some tests compare with, and Fashion-MNIST.
pip install --quiet spgl1
if [[ ! -d /usr/share/datasets/fashion-mnist ]]; then
  echo "Leaving out the tests of the ready studies, which need Debian's dataset-fashion-mnist"
  set -- --deselect tests/end_to_end/test_shipped_files.py::test_ready_ "$@"
fi
ctest --test-dir "$folder/build" --output-on-failure --no-tests=error
PHASELINE=$folder/build/phaseline pytest "$@"
