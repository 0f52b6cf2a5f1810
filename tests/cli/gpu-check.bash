# shellcheck shell=bash
# For tests of run/gpu-check. It is meant for a real GPU, and here it runs on the simulation.

# shellcheck source=tests/cli/gpu.bash
source "$BATS_TEST_DIRNAME/gpu.bash"

# Limits are far away unless a test brings them near, so that no result depends on speed.
check_command() {
    gpu_check=(env "BUILD=${checked:-$simulation}" "OUT=$PWD/kept" "LARGEST_N=${LARGEST_N-100}"
        "SIMULATED_MIB=${SIMULATED_MIB:-8}" "PATIENCE=${PATIENCE:-20}" "PATH=${tools:-$PATH}"
        "$top/run/gpu-check")
}

# Puts the summary in the file summary, and the archive's files in the folder gpu-check.
unpack() {
    rm -rf gpu-check
    tar -xzf kept/gpu-check.tar.gz
    cp kept/gpu-check.txt summary
}

# check STATUS [STEP...]
check() {
    check_command
    exits "$1" "${gpu_check[@]}" "${@:2}"
    has 0 '' err
    unpack
}

# script NAME: from the commands on standard input.
script() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# wrap PROGRAM: from now on, the commands on standard input stand in for that program of the
# simulation, which they find in $real.
wrap() {
    checked=$PWD/wrapped
    if [[ ! -d $checked ]]; then
        mkdir "$checked"
        ln -s "$simulation"/{shakedown,shakedown-cuda.so,cusolver-solve,gpu-probe} "$checked"
    fi
    rm "$checked/$1"
    { echo "real='$simulation/$1'" && cat; } | script "$checked/$1"
}

# tamper SED'S_ARGUMENT...: they edit the records of every launch.
tamper() {
    wrap shakedown <<END
"\$real" "\$@" || exit
[[ \${OMPI_COMM_WORLD_RANK:-\${PMI_RANK:-0}} != 0 ]] || sed -i -E $(printf '%q ' "$@") "\${!#}"
END
}
