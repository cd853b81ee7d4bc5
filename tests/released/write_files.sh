#!/usr/bin/env bash
# Writes the stored files of a release beside their inputs. Usage: write_files.sh DIRECTORY
# `phaseline` and `python` on the PATH must be those of the release. The files record the host name
# and DIRECTORY, so choose neutral ones.
set -euo pipefail
cd "$1"

for name in certified fitted recovery stability geometry generalization greedy default_limit; do
  phaseline run "$name.ini" --output="$name.h5"
done
for shard in 1 2; do phaseline run certified.ini --output=shards.h5 --shard "$shard/2"; done
phaseline train model.ini --output=model.h5

python - <<'PYTHON'
import numpy as np
import phaseline

A = np.random.default_rng(0).standard_normal((8, 12))
x = np.eye(12)[[2, 7]]
phaseline.save_arrays("arrays.h5", A=A, x=x, y=x @ A.T)
PYTHON
phaseline solve solution.ini --output=solution.h5

# Starts NAME.ini, and sends it SIGNAL once a file matches PATTERN.
interrupt_run() {
  local name=$1 signal=$2 pattern=$3
  phaseline run "$name.ini" --output="$name.h5" &
  until compgen -G "$name.h5.checkpoints/$pattern" >/dev/null; do :; done
  kill "-$signal" $!
  wait $! || true
}
interrupt_run stopped KILL 001.h5
phaseline run state.ini --output=state.h5 --max_seconds=0.03 || (($? == 75))
find . -path '*.checkpoints/*' -type f ! -name '*.h5' -delete
