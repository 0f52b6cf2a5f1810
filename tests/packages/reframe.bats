#!/usr/bin/env bats
# The test for ReFrame, as a tarball installs it: on this host, and under a real Slurm.

# shellcheck source=tests/packages/packages.bash
source "$BATS_TEST_DIRNAME/packages.bash"

setup_file() {
    (
        cd "$BATS_FILE_TMPDIR" || exit
        get_own_tarball
        logged "${as_typed[@]}" make -C "$tree" -j "$(nproc)" install NVCC= PREFIX="$PWD/prefix"
    )
}

# reframe_on SCHEDULER LAUNCHER STATUS ARGUMENT...
reframe_on() {
    local prefix=$BATS_FILE_TMPDIR/prefix cluster=()
    [[ $1 == local ]] || cluster=(env NODES=2 "OMPI_MCA_btl=self,vader,tcp" OMPI_MCA_btl_tcp_if_include=eth0
        "$top/tests/slurm/cluster") # its eth0 leads only to the other pretend nodes
    cat >settings.py <<END
site_configuration = {"systems": [{"name": "test", "hostnames": [".*"], "partitions": [
    {"name": "all", "scheduler": "$1", "launcher": "$2", "environs": ["builtin"]}]}]}
END
    HOME=$PWD PATH=$prefix/bin:$PATH exits "$3" "${cluster[@]}" "$PACKAGE_TOOLS/bin/reframe" --nocolor \
        -C settings.py -c "$prefix/share/shakedown/examples/shakedown.py" -r "${@:4}"
}

@test "an accepted host passes with its rates, and its results serve as the next baseline" {
    reframe_on local mpirun 0 -S options=-n,300
    has 2 '^P: (slowest_node|system): [0-9.]+ GFLOP/s' out
    cp output/test/all/builtin/*/accept.json "last week.json"
    reframe_on local mpirun 0 -S "baseline=$PWD/last week.json" -S options=--hosts-only,--tolerance=99.999%
    has 1 '^P: ' out
    has 1 '^# baseline: 1 host judged' output/test/all/builtin/*/rfm_job.out
}

@test "a slow host fails with the verdict's reason, and a refusal for want of a verdict" {
    reframe_on local mpirun 1 -S options=-n,300,--min-host-gflops=1e6
    grep -q 'sanity error: 1 host is slow' out
    reframe_on local mpirun 1 -S options=--no-such-option
    grep -q 'sanity error: no verdict' out
}

@test "under Slurm it takes every idle node" {
    reframe_on squeue srun 0 -S options=-n,300,--tolerance=99.999%
    same "$(jq -r 'select(.kind == "verdict").hosts[].host' output/test/all/builtin/*/accept.json | sort | xargs)" \
        "node01.test node02.test"
}
