# shellcheck shell=bash
# How the tests start MPI. Sets the environment, and `mpirun`: the launcher, for any number of ranks.

# shellcheck disable=SC2034
read -r -a mpirun <<<"${MPIRUN:-mpirun} --oversubscribe"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# Ranks talk through shared memory, and to their launcher over loopback.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo
