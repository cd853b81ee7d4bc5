# shellcheck shell=bash
# Open MPI's settings for one machine. Source this; never use it on a cluster.

# Skips the probing of fast networks, which takes longer than a small study.
export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}
# Keeps Open MPI 4 from adding its own text to a nonzero exit status. Version 5 has no --quiet.
export OMPI_MCA_orte_execute_quiet=${OMPI_MCA_orte_execute_quiet:-1}
# Open MPI 4 looks for ssh even when all ranks are local.
command -v ssh >/dev/null || export OMPI_MCA_plm=isolated
if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
