# shellcheck shell=bash
# Your cluster's settings. Source this before sbatch; each job sources it again. Where you cannot
# edit it, edit a copy, and export the copy's full path as PHASELINE_SITE.

# export SBATCH_ACCOUNT=my_project
# export SBATCH_PARTITION=compute

# A job calls this first. Load what the binary was built with.
phaseline_modules() {
  : # module load gcc openmpi petsc
}

# It is given -n RANKS and the command, and must pass USR1 on to the ranks, as mpirun also does.
# Ranks that stop exit with status 75, which must not kill the others. --wait ends the job after
# a rank has died.
export PHASELINE_LAUNCHER="srun --mpi=pmix --kill-on-bad-exit=0 --wait=10"

# A job gives up after this many allocations in a row that store nothing new.
export PHASELINE_IDLE_LIMIT=3
