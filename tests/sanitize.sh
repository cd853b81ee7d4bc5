#!/usr/bin/env bash
# Builds build-sanitize/ with AddressSanitizer and UndefinedBehaviorSanitizer, and runs the tests of
# the program on it. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobscripts/setup.sh tests
# shellcheck source=jobscripts/local_mpi.sh
source jobscripts/local_mpi.sh
cmake -S . -B build-sanitize -G Ninja -DPHASELINE_TESTS=ON -DPHASELINE_SANITIZE=ON \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -g1"
cmake --build build-sanitize --parallel "$(nproc)" --target phaseline run_each unit_tests
# Open MPI does not free what it allocates at the start.
export ASAN_OPTIONS=detect_leaks=0
ctest --test-dir build-sanitize --output-on-failure --no-tests=error
# AddressSanitizer cannot start under the limit on memory that one test sets.
PHASELINE=build-sanitize/phaseline .venv/bin/pytest tests/end_to_end \
  --ignore tests/end_to_end/test_installation.py \
  --deselect tests/end_to_end/test_groups.py::test_an_error_on_one_rank_ends_the_job_and_is_stored "$@"
