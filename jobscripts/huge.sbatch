#!/usr/bin/env bash
#SBATCH --job-name=phaseline-huge
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@600
#SBATCH --requeue
#SBATCH --open-mode=append
# Runs a study whose trials are each shared by all ranks, or by --ranks_per_trial=G of them. It
# stops ten minutes before its limit, since a trial's state takes time to write.
# Usage: sbatch [OPTIONS] huge.sbatch INPUT [--KEY=VALUE ...]
set -euo pipefail
trap signalled=yes USR1
# SLURM runs a copy of this script, but knows where the original is.
script=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}")
script=${script#* Command=}
# shellcheck source=jobscripts/job.sh
source "${PHASELINE_JOBSCRIPTS:-$(dirname "${script%%.sbatch*}")}/job.sh"

[[ " $* " == *" --ranks_per_trial"[=\ ]* ]] || set -- "--ranks_per_trial=$ranks" "$@"
until_done run "$@"
