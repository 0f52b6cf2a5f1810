# shellcheck shell=bash disable=SC2034
# All that the tests know of the MPI libraries. It sets the environment, so that ranks start quickly,
# give way to each other and talk over shared memory and loopback alone, and these:
#
#     TEST_MPI      open_mpi_4, open_mpi_5 or mpich
#     mpirun        the launcher, for any number of ranks
#     round_robin   its options to deal ranks to hosts in turn
#     quick_hwloc   a setting under which hwloc neither visits each CPU nor lists the devices
#     on_one_cpu    settings that keep a launch on the one CPU to which it is confined
#     no_cma        a setting that turns single copies off
#     no_shm        settings that turn shared memory off
#     only_shm      one that asks for it
#     wide_mpi      one that asks for wide instructions
#     mpi_layer     what a ceiling says of this MPI
#     killed        the launcher's status after SIGKILL to a rank

read -r -a mpirun <<<"${MPIRUN:-mpirun}"
read -r -a mpicc <<<"${MPICC:-mpicc}"

if [[ -z ${TEST_MPI-} ]]; then
    case $("${mpirun[@]}" --version 2>&1) in
    *HYDRA*) TEST_MPI=mpich ;;
    *") "[1-4].*) TEST_MPI=open_mpi_4 ;;
    *) TEST_MPI=open_mpi_5 ;;
    esac
fi
export TEST_MPI

# hwloc's plug-ins would look for GPUs and X servers in every process.
export HWLOC_PLUGINS_PATH=/dev/null
export UCX_NET_DEVICES=lo FI_PROVIDER=tcp FI_TCP_IFACE=lo

quick_hwloc=HWLOC_COMPONENTS=-x86,-linuxio,-pci
on_one_cpu=(OMPI_MCA_hwloc_base_binding_policy=none "$quick_hwloc")

if [[ $TEST_MPI == mpich ]]; then
    export HYDRA_IFACE=lo
    export MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=10
    round_robin=(-ppn 1)
    no_cma=MPIR_CVAR_CH4_CMA_ENABLE=0
    no_shm="MPIR_CVAR_NOLOCAL=1 UCX_TLS=self,tcp"
    only_shm=MPIR_CVAR_NOLOCAL=0
    wide_mpi=MPIR_CVAR_CH4_SHM_POSIX_TOPO_ENABLE=1
    killed=9
else
    mpirun+=(--oversubscribe)
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm OMPI_MCA_btl=self,vader OMPI_MCA_btl_tcp_if_include=lo
    export OMPI_MCA_mpi_yield_when_idle=1
    round_robin=(--map-by node)
    no_shm=OMPI_MCA_btl=self,tcp
    only_shm=OMPI_MCA_btl=self,vader
    wide_mpi=OMPI_MCA_op=avx
    killed=137
fi

case $TEST_MPI in
open_mpi_4)
    export OMPI_MCA_oob_tcp_if_include=lo
    # After a status other than 0, its launcher would add lines of its own and wait two seconds.
    export OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0
    no_cma=OMPI_MCA_btl_vader_single_copy_mechanism=none
    ;;
open_mpi_5)
    # Its launcher refuses loopback, so `make test-mpis` runs in tests/isolated.
    no_cma=OMPI_MCA_smsc=^cma
    ;;
esac

mpi_layer=enforced
if [[ $TEST_MPI != open_mpi_4 && $(ldd "${BUILD:-build}/shakedown" 2>&1) == *lib@(ucp|fabric).so* ]]; then
    mpi_layer=unknown
fi

# drop_launchers_notices FILE: those that Open MPI cannot be told to keep to itself. The first two come
# when a rank's pipe closes, or a host's daemon starts, at an unlucky moment.
drop_launchers_notices() {
    sed -i -e '/^\[warn\] Epoll /d' -e '/^\[[^]]*\] plm:[rs]sh: Warning: setpgid(.* in parent /d' "$1"
    [[ $TEST_MPI != open_mpi_5 ]] || sed -i -zE -e 's/\[[^]\n]*\] PMIX ERROR: [^\n]*\n//g' \
        -e 's/-{70,}\n(prterun |MPI_ABORT )([^\n]*\n){1,12}-{70,}\n//g' "$1"
}

# Lets MPI use TCP, which --shm off needs.
over_loopback() {
    [[ $TEST_MPI == mpich ]] || export OMPI_MCA_btl=^uct,openib,ofi
}

# needs_open_mpi REASON
needs_open_mpi() {
    [[ $TEST_MPI != mpich ]] || skip "$1"
}
