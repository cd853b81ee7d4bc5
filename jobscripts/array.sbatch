#!/usr/bin/env bash
#SBATCH --job-name=phaseline-array
#SBATCH --array=1-8
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
# Splits a study over the tasks of an array. The last to finish merges their shards.
# Usage: sbatch --array=1-N [OPTIONS] array.sbatch INPUT [--KEY=VALUE ...]
set -euo pipefail
trap signalled=yes USR1
# SLURM runs a copy of this script, but knows where the original is.
script=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}")
script=${script#* Command=}
# shellcheck source=jobscripts/job.sh
source "${PHASELINE_JOBSCRIPTS:-$(dirname "${script%%.sbatch*}")}/job.sh"

shard=$SLURM_ARRAY_TASK_ID
shards=$SLURM_ARRAY_TASK_COUNT
((SLURM_ARRAY_TASK_MIN == 1 && SLURM_ARRAY_TASK_MAX == shards)) ||
  refuse "the array must be --array=1-N, also to resume; finished shards end at once"
result=$(output_of run "$@")
until_done run --shard "$shard/$shards" "$@"

tally=$result.array
mkdir -p -- "$tally"
touch -- "$tally/$SLURM_ARRAY_JOB_ID.done.$shard"
finished=("$tally/$SLURM_ARRAY_JOB_ID".done.*)
((${#finished[@]} == shards)) || exit 0
# Of tasks that finish together, only one can make the link, and it stays theirs if requeued.
ln -s -- "$shard" "$tally/$SLURM_ARRAY_JOB_ID.merger" 2>/dev/null || true
[[ $(readlink -- "$tally/$SLURM_ARRAY_JOB_ID.merger") == "$shard" ]] || exit 0
options=()
for word in "$@"; do
  if [[ $word == --overwrite || $word == --allow-new-code ]]; then options+=("$word"); fi
done
"$phaseline" merge "$result" "${options[@]}"
rm -r -- "$tally"
