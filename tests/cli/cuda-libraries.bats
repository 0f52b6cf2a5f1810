#!/usr/bin/env bats
# run/cuda-libraries, on empty libraries of a CUDA 99 that no host has.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

# shared FILE NEEDED...
shared() {
    mkdir -p "$(dirname "$1")"
    gcc -shared -o "$1" -Wl,-soname,"${1##*/}",--no-as-needed -x c /dev/null -x none "${@:2}"
}

# wheels FOLDER MAJOR: a folder for each library. cuSPARSE has one name in all versions.
wheels() {
    shared "$1/nvjitlink/lib/libnvJitLink.so.$2"
    shared "$1/cuda_runtime/lib/libcudart.so.$2"
    shared "$1/cublas/lib/libcublas.so.$2"
    shared "$1/cusparse/lib/libcusparse.so.90" "$1"/nvjitlink/lib/*
    shared "$1/cusolver/lib/libcusolver.so.90" "$1"/{cublas,cusparse}/lib/*
}

setup_file() (
    cd "$BATS_FILE_TMPDIR" || return
    wheels older/nvidia 98
    wheels 'site packages/nvidia' 99
    shared programs/shakedown-cuda.so site*/nvidia/{cublas,cusolver}/lib/*
    shared programs/gpu-probe site*/nvidia/cuda_runtime/lib/*
)
files=$BATS_FILE_TMPDIR

# finds [SETTING...]: with a PATH of nothing but ./bin, which gets bash and what it uses of coreutils.
finds() {
    mkdir -p bin
    ln -sf "$BASH" "$(command -v realpath)" "$(command -v timeout)" bin
    exits 0 env -i PATH="$PWD/bin" "$@" "$top/run/cuda-libraries" "$files/programs/shakedown-cuda.so"
    has 0 '' err
}

# gather FOLDER PACKAGE...
gather() {
    local package
    mkdir -p "$1"
    for package in "${@:2}"; do
        cp "$files/site packages/nvidia/$package"/lib/* "$1"
    done
}

python_with() {
    install -D /dev/stdin bin/python3 <<<"#!/bin/sh
echo $(printf "'%s'; echo " "$@")"
}

@test "wheels of the module's version are found, also those that only other libraries need" {
    python_with "$files/older" "$files/site packages"
    finds
    same "$(tr : '\n' <out | sort)" "$(printf '%s\n' "$files/site packages"/nvidia/*/lib | sort)"
}

@test "a toolkit, conda, the HPC SDK and one folder of wheels are found" {
    local all=(cublas cusolver cusparse nvjitlink cuda_runtime)
    gather home/lib64 "${all[@]}"
    finds CUDA_HOME="$PWD/home"
    same "$(<out)" "$PWD/home/lib64"

    gather conda/targets/x86_64-linux/lib "${all[@]}"
    finds CONDA_PREFIX="$PWD/conda"
    same "$(<out)" "$PWD/conda/targets/x86_64-linux/lib"

    gather sdk/math_libs/99.1/lib64 "${all[@]:0:3}"
    gather sdk/cuda/99.1/lib64 "${all[@]:3}"
    finds NVHPC_ROOT="$PWD/sdk"
    same "$(<out)" "$PWD/sdk/math_libs/99.1/lib64:$PWD/sdk/cuda/99.1/lib64"

    gather packages/nvidia/cu99/lib "${all[@]}"
    python_with "$PWD/packages"
    finds
    same "$(<out)" "$PWD/packages/nvidia/cu99/lib"

    gather lib "${all[@]}"
    finds
    same "$(<out)" "$PWD/lib"
}

@test "it prints nothing if the loader needs no help, if there is none, or if there is no module" {
    gather home/lib64 cublas cusolver cusparse nvjitlink cuda_runtime
    finds CUDA_HOME="$PWD/home" LD_LIBRARY_PATH="$PWD/home/lib64"
    has 0 '' out
    python_with "$files/older"
    finds
    has 0 '' out
    for module in absent "$top/COPYING" ""; do
        exits 0 "$top/run/cuda-libraries" "$module"
        has 0 '' out err
    done
}
