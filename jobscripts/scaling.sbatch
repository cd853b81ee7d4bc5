#!/usr/bin/env bash
#SBATCH --job-name=phaseline-scaling
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
# Times one study on 1, 2, 4, ... and all ranks, or on those listed, into NAME.scaling-JOB.csv.
# With --shared, all the ranks of a run share each trial.
# Usage: sbatch [OPTIONS] scaling.sbatch [--shared] [--ranks=A,B,...] INPUT [--KEY=VALUE ...]
set -euo pipefail
trap signalled=yes USR1
# SLURM runs a copy of this script, but knows where the original is.
script=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}")
script=${script#* Command=}
# shellcheck source=jobscripts/job.sh
source "${PHASELINE_JOBSCRIPTS:-$(dirname "${script%%.sbatch*}")}/job.sh"

counts=()
for ((count = 1; count < ranks; count *= 2)); do counts+=("$count"); done
counts+=("$ranks")
shared=
words=()
for word in "$@"; do
  case $word in
    --shared) shared=yes ;;
    --ranks=*) IFS=, read -ra counts <<<"${word#*=}" ;;
    *) words+=("$word") ;;
  esac
done
for count in "${counts[@]:-}"; do
  if [[ ! $count =~ ^[1-9][0-9]*$ ]] || ((count > ranks)); then
    refuse "--ranks takes whole numbers from 1 to the job's $ranks, not '$count'"
  fi
done

result=$(output_of run "${words[@]}")
table=${result%.h5}.scaling-$job.csv
scratch=${table%.csv}.h5
# The last --output counts, and PETSc's options must stay at the end.
for ((end = 0; end < ${#words[@]}; end++)); do [[ ${words[end]} != -- ]] || break; done
mkdir -p -- "$(dirname -- "$table")"
[[ -f $table ]] || echo ranks,seconds,speedup,efficiency >"$table"
before=$(wc -l <"$table")

# A run that is stopped is timed again from its start, in the next allocation.
for count in "${counts[@]:before-1}"; do
  start=$(date +%s.%N)
  launch "$count" run "${words[@]:0:end}" --overwrite "--output=$scratch" \
    ${shared:+"--ranks_per_trial=$count"} "${words[@]:end}"
  row=$(LC_ALL=C awk -F, -v ranks="$count" -v start="$start" -v end="$(date +%s.%N)" '
    NR == 2 { first_ranks = $1; first_seconds = $2 }
    END {
      seconds = end - start
      if (NR == 1) { first_ranks = ranks; first_seconds = seconds }
      speedup = first_seconds / seconds
      printf "%d,%.3f,%.3f,%.3f", ranks, seconds, speedup, speedup * first_ranks / ranks
    }' <"$table")
  rm -rf -- "$scratch" "$scratch.checkpoints"
  ((status != 75)) || requeue "$table" "$before" "$(wc -l <"$table")"
  ((status == 0)) || exit "$status"
  echo "$row" >>"$table"
done
rm -f -- "$table.idle-$job"
say "wrote $table"
cat -- "$table"
