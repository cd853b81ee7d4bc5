#!/usr/bin/env bash
#SBATCH --job-name=phaseline-sweep
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
# Runs a study, in as many allocations as it takes.
# Usage: sbatch [OPTIONS] sweep.sbatch INPUT [--KEY=VALUE ...]
set -euo pipefail
trap signalled=yes USR1
# SLURM runs a copy of this script, but knows where the original is.
script=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}")
script=${script#* Command=}
# shellcheck source=jobscripts/job.sh
source "${PHASELINE_JOBSCRIPTS:-$(dirname "${script%%.sbatch*}")}/job.sh"

until_done run "$@"
