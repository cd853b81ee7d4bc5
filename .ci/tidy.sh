#!/usr/bin/env bash
# Runs clang-tidy on one file, or on all sources of one folder as a single unit. Most of its time goes
# into library headers, which this reads once a folder, so names local to a file must differ within a folder.
set -euo pipefail
files=("$1")
if [[ -d $1 ]]; then
  # Each file that is left out is a program of its own.
  mapfile -t files < <(git ls-files "$1/*.cpp" | grep -Ev '^tests/(benchmarks|tools)/')
fi
others=()
for file in "${files[@]:1}"; do
  others+=("--extra-arg=-include$PWD/$file")
done
exec clang-tidy-19 -p build-lint --quiet "${others[@]}" "${files[0]}"
