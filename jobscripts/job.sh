# shellcheck shell=bash
# What the SLURM scripts share: the site's settings, the launch, and requeueing. Source this.

say() { echo "phaseline job: $*" >&2; }

refuse() {
  say "$@"
  exit 2
}

# Ranks save on USR1. A launcher that is sent TERM kills them instead.
stop_ranks() {
  signalled=yes
  [[ -z $launched ]] || kill -USR1 "$launched" 2>/dev/null || true
}

# launch RANKS WORD ...: runs phaseline, and sets `status`, to 75 if it was stopped.
launch() {
  status=75
  [[ -z $signalled ]] || return 0
  # The shell runs a trap during `wait`, but not during a command in the foreground.
  "${launcher[@]}" -n "$1" "$phaseline" "${@:2}" &
  launched=$!
  [[ -z $signalled ]] || stop_ranks
  while kill -0 "$launched" 2>/dev/null; do wait "$launched" || true; done
  status=0
  wait "$launched" || status=$?
  launched=
  # A signal can also end a launcher, or ranks that are still starting. At the start of a grace
  # time, only the ranks get TERM.
  if [[ -n $signalled ]] && ((status != 0 && status != 2)) || ((status == 128 + 15)); then
    status=75
  fi
}

# output_of COMMAND WORD ...: checks the input, and prints the path of what the command writes.
output_of() {
  "$phaseline" "$1" --print-output "${@:2}" | sed -n 1p
}

# requeue FILE BEFORE AFTER: ends a stopped job, and queues it again unless it was cancelled or
# makes no progress. FILE is what it writes; BEFORE and AFTER are the progress of this allocation.
requeue() {
  local counter=$1.idle-$job record idle=0
  record=$(scontrol show job "$job")
  if [[ $record != *" Restarts=$restarts "* ]]; then
    [[ $2 == "$3" ]] || rm -f -- "$counter"
    say "stopped; SLURM has requeued job $job"
    exit 75
  fi

  if [[ $2 == "$3" ]]; then
    [[ ! -f $counter ]] || idle=$(<"$counter")
    idle=$((idle + 1))
  fi
  rm -f -- "$counter"
  local which=()
  if [[ $record == *" JobState=RUNNING "* ]]; then
    which=(Incomplete) # or a job that is cancelled just now would come back
  elif [[ $record != *" Reason=TimeLimit "* && $record != *" PreemptTime="[!N]* ]]; then
    say "cancelled; submit the same command to resume"
    exit 75
  fi
  if ((idle >= ${PHASELINE_IDLE_LIMIT:-3})); then
    say "giving up: $idle allocations in a row stored nothing new; submit it with a longer --time"
    exit 1
  fi

  if ((idle > 0)); then
    mkdir -p -- "$(dirname -- "$counter")"
    echo "$idle" >"$counter"
  fi
  say "stopped; requeueing job $job"
  scontrol requeue "${which[@]}" "$job" || say "cannot requeue; submit the same command to resume"
  exit 75
}

# until_done COMMAND WORD ...: runs on all ranks. Returns only if the work is complete.
until_done() {
  local word words=() output before after
  for word in "$@"; do
    # A requeued job must keep what it has computed.
    if [[ $word != --overwrite ]] || ((restarts == 0)); then words+=("$word"); fi
  done
  output=$(output_of "${words[@]}")
  # The run itself says what is wrong with a file that cannot be read, or overwrites it.
  before=$("$phaseline" status "$output" --progress 2>/dev/null) || true
  launch "$ranks" "${words[@]}"
  if ((status == 75)); then
    after=$("$phaseline" status "$output" --progress) || after=$before
    requeue "$output" "$before" "$after"
  fi
  rm -f -- "$output.idle-$job"
  ((status == 0)) || exit "$status"
}

# Prints the number of tasks of the allocation. SLURM lists them by node, as in 4(x3),2.
count_tasks() {
  echo $(($(tr ',x' '+*' <<<"$SLURM_TASKS_PER_NODE" | tr -d '()')))
}

# Open MPI silently drops a UCX that lacks thread support, since `run` needs MPI_THREAD_MULTIPLE.
check_ucx_threads() {
  if [[ $(ucx_info -b 2>/dev/null) =~ ENABLE_MT\ +0 ]]; then
    say "$(command -v ucx_info) belongs to a UCX built without --enable-mt, so Open MPI cannot use" \
      "it for studies; load one with thread support if trials span nodes"
  fi
}

signalled=${signalled:-}
launched=
trap stop_ranks USR1 TERM

jobscripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
# shellcheck source=jobscripts/site.sh
source "${PHASELINE_SITE:-$jobscripts/site.sh}"
set +u # module systems and conda read unset variables
phaseline_modules
set -u
read -ra launcher <<<"$PHASELINE_LAUNCHER"
# Otherwise srun inherits sbatch's --export=NONE, and the ranks lose the modules.
export SLURM_EXPORT_ENV=ALL
((SLURM_JOB_NUM_NODES == 1)) || check_ucx_threads

if [[ $jobscripts == */share/phaseline/jobscripts ]]; then
  phaseline=${PHASELINE:-${jobscripts%/share/*}/bin/phaseline}
else
  phaseline=${PHASELINE:-${jobscripts%/*}/build/phaseline}
fi
command -v "$phaseline" >/dev/null || refuse "there is no binary $phaseline; set PHASELINE"

# No script has an --ntasks directive, which would override the user's --ntasks-per-node.
ranks=${SLURM_NTASKS:-$(count_tasks)}
restarts=${SLURM_RESTART_COUNT:-0}
# One task of an array has the array's own number, which would requeue them all.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
say "allocation $((restarts + 1)) of job $job, on $SLURM_JOB_NODELIST, at $(date '+%F %T')"
