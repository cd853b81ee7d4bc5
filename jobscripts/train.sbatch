#!/usr/bin/env bash
#SBATCH --job-name=phaseline-train
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
# Trains a model, in as many allocations as it takes.
# Usage: sbatch [OPTIONS] train.sbatch INPUT [--KEY=VALUE ...]
set -euo pipefail
trap signalled=yes USR1
# SLURM runs a copy of this script, but knows where the original is.
script=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}")
script=${script#* Command=}
# shellcheck source=jobscripts/job.sh
source "${PHASELINE_JOBSCRIPTS:-$(dirname "${script%%.sbatch*}")}/job.sh"

# A cluster that allocates whole nodes would otherwise give a training a rank on every core.
[[ -n ${SLURM_NTASKS:-}${SLURM_NTASKS_PER_NODE:-} ]] || ranks=$SLURM_JOB_NUM_NODES
until_done train "$@"
