#!/usr/bin/env bats
# What make does with mock CUDA toolkits, in a tree that has the real makefiles and tiny sources.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

setup() {
    cd "$BATS_TEST_TMPDIR" && cd -P . || return
    unset "${!CUDA_@}" "${!NVCC@}" MAKEFLAGS MAKELEVEL BUILD CFLAGS LDLIBS SANITIZED
    mkdir -p src/backend/cuda run/gpu-probe
    cp -R "$top"/{Makefile,setup} .
    cp {"$top",.}/src/backend/cuda/module.mk
    install -D -m 644 {"$top",.}/include/output/build.h
    echo 'int main(void) { return 42; }' | tee src/main.c run/{cusolver-solve,gpu-probe/main}.c >/dev/null
    # An empty file for each source that the module names.
    grep -oE 'src/[a-z_/]+\.cu?\b' src/backend/cuda/module.mk | xargs -n 1 install -D -m 644 /dev/null
    cat >src/backend/cuda/module.c <<'END'
#include <cublas_v2.h>
#include <cusolverDn.h>
int use(void) { return cublasGetStatusString() + cusolverDnXgetrf(); }
END
}

# compiler FOLDER [SETTING...]: an nvcc, which comes first on the PATH.
compiler() {
    install -D "$top/tests/data/mock-nvcc" "$1/nvcc"
    printf '%s\n' "${@:2}" >"$1/nvcc.profile"
    PATH=$PWD/$1:$PATH
}

# part INCLUDE LIB HEADER LIBRARY FUNCTION [COMPILER'S ARGUMENT...]
part() {
    mkdir -p "$1" "$2"
    echo "int $5(void);" >"$1/$3"
    library "$2/lib$4" "${@:6}" <<<"int $5(void) { return 0; }"
}

# runtime INCLUDE LIB, and likewise maths: with stubs, which must not be used.
runtime() {
    part "$1" "$2" cuda_runtime_api.h cudart cudaGetDeviceCount
    echo '#define CUDART_VERSION  12040' >>"$1/cuda_runtime_api.h"
}
maths() {
    part "$1" "$2" cublas_v2.h cublas cublasGetStatusString
    part "$1" "$2" cusolverDn.h cusolver cusolverDnXgetrf "${@:3}"
    mkdir "$2/stubs"
    cp "$2"/*.so "$2/stubs"
}

# toolkit [SETTING...]: as NVIDIA's installer lays it out.
toolkit() {
    compiler cuda/bin "$@"
    runtime cuda/include cuda/lib64
    maths cuda/include cuda/lib64
}

# builds_module FOLDER [MAKE'S ARGUMENT...]: the loader finds all that it needs, and cuBLAS in FOLDER.
builds_module() {
    exits 0 make "${@:2}"
    has 0 'Built without --backend|stubs|-isystem /usr/include' out err
    ldd build/shakedown-cuda.so >loaded
    has 1 "libcublas.so => $PWD/$1/libcublas.so" loaded
    has 0 'not found' loaded
    exits 42 build/cusolver-solve
    exits 42 build/gpu-probe
}

# builds_without STATUS CAUSE [MAKE'S ARGUMENT...]
builds_without() {
    rm -f build/shakedown
    exits "$1" make --silent "${@:3}"
    has 1 "^Built without --backend cuda: .*$2" out err
    [ ! -e build/shakedown-cuda.so ]
    build/xhpl || (($? == 42))
}

# ---- Layouts ----

@test "the code is for each GPU from the V100 on, with the PTX of the newest" {
    toolkit 'gpus="52 61 70 90 90a 100 120 103"'
    builds_module cuda/lib64
    same "$(grep -m 1 'backend/cuda/kernel.cu' cuda/bin/calls | grep -oE 'code=[a-z]+_[0-9a]+' | xargs)" \
        "code=sm_70 code=sm_90 code=sm_100 code=sm_103 code=sm_120 code=compute_120"
}

@test "conda's layout, through a link and through a wrapper script" {
    compiler conda/bin platform=targets/x86_64-linux
    runtime conda/targets/x86_64-linux/{include,lib}
    maths conda/targets/x86_64-linux/{include,lib}
    mkdir conda/lib link wrapper
    ln -s ../targets/x86_64-linux/lib/libcublas.so conda/lib
    ln -s ../conda/bin/nvcc link
    builds_module conda/targets/x86_64-linux/lib NVCC=link/nvcc
    printf '#!/bin/sh\nexec %s "$@"\n' "$PWD/conda/bin/nvcc" | install /dev/stdin wrapper/nvcc
    builds_module conda/targets/x86_64-linux/lib NVCC=wrapper/nvcc
}

@test "the HPC SDK's layout, where cuSOLVER needs a library from another folder" {
    compiler sdk/cuda/12.4/bin
    runtime sdk/cuda/12.4/{include,lib64}
    library sdk/cuda/12.4/lib64/libnvJitLink -Wl,-soname,libnvJitLink.so <<<''
    maths sdk/math_libs/11.8/{include,lib64}
    maths sdk/math_libs/12.4/{include,lib64} -Wl,--no-as-needed sdk/cuda/12.4/lib64/libnvJitLink.so
    ln -s 11.8/{include,lib64} sdk/math_libs
    builds_module sdk/math_libs/12.4/lib64
    has 1 'libnvJitLink.so => /' loaded
}

@test "Debian's layout gets no flag for the system's folders" {
    needs_namespaces
    compiler nvidia-cuda-toolkit/bin
    runtime usr/{include,lib}
    maths usr/{include,lib}
    # shellcheck disable=SC2016 # for the inner shell
    local overlay='for f in include local/include lib; do
        mount -t overlay overlay -o "lowerdir=$PWD/usr/${f#*/}:/usr/$f" "/usr/$f" || exit 77; done; "$@"'
    run "${as_root[@]}" unshare --mount sh -c "$overlay" sh make CUDA_HOME=/usr
    ((status != 77)) || skip "overlays are not allowed"
    [[ $status == 0 && -f build/shakedown-cuda.so ]]
    [[ $output != *@(-isystem|-L/usr/lib |-rpath=)* ]]
}

@test "the variables come before what is found, but for a CUDA_HOME of another version" {
    toolkit
    runtime other/{include,lib64}
    maths other/{include,lib64}
    builds_module other/lib64 CUDA_HOME="$PWD/other"
    sed -i s/12040/12090/ other/include/cuda_runtime_api.h
    builds_module cuda/lib64 CUDA_HOME="$PWD/other"
    sed -i s/12090/13000/ other/include/cuda_runtime_api.h
    builds_module cuda/lib64 CUDA_HOME="$PWD/other"

    builds_module other/lib64 NVCC='nvcc -ccbin g++' CUDA_ARCHITECTURES=-gencode=mine \
        CUDA_CPPFLAGS="-I'other/include'" CUDA_LDFLAGS="-Lother/lib64 -Xlinker -rpath=$PWD/other/lib64"
    has 2 '^-ccbin g\+\+ .* -lineinfo -gencode=mine -Iinclude' cuda/bin/calls
    grep -qF other/include/cublas_v2.h build/module/src/backend/cuda/module.d
}

# ---- Trouble ----

@test "make says so when there is no nvcc, and removes an earlier module" {
    toolkit
    builds_module cuda/lib64
    builds_without 0 'there is no nvcc\. NVCC=PATH names one\.$' NVCC= CFLAGS=-Werror
    builds_without 0 'there is no /absent/nvcc\.' NVCC=/absent/nvcc
}

@test "an nvcc that is broken, old or refuses gcc costs only the module" {
    toolkit 'kill -KILL $$'
    builds_without 0 "$PWD/cuda/bin/nvcc does not run"
    compiler cuda/bin release=11.2
    builds_without 0 'is CUDA 11.2, and the module needs 11.4.2 or later'
    compiler cuda/bin gpus=35
    builds_without 0 'lists no GPU from sm_70 on'
    compiler cuda/bin "refusal=\"#error -- unsupported GNU version! It's \\\$(too) new\""
    builds_without 0 "does not compile a kernel: #error -- unsupported GNU version! It's .\(too\) new"
}

@test "so does a toolkit with the wrong cuSOLVER or cuBLAS; a mended one is noticed" {
    toolkit
    mv cuda/lib64/libcusolver.so .
    library cuda/lib64/libcusolver <<<''
    builds_without 0 'does not link with cuBLAS and cuSOLVER: .*cusolverDnXgetrf'
    mv libcusolver.so cuda/lib64
    builds_module cuda/lib64
    part cuda/{include,lib64} cublas_v2.h cublas cublasDgemm
    builds_without 0 'lacks the headers .*11.4.2.*cublasGetStatusString'
    echo '#define CUBLAS_VER_MAJOR 13' >cuda/include/cublas_v2.h
    builds_without 0 'lacks the headers .*from another version of CUDA'
}

@test "so does a module that fails to compile or link" {
    toolkit
    builds_module cuda/lib64
    echo broken >src/backend/cuda/kernel.cu
    builds_without 0 'did not compile or link'
    echo 'int absent(void); int f(void) { return absent(); }' >src/backend/cuda/kernel.cu
    builds_without 0 'did not compile or link' -j2
    exits 2 make build/shakedown-cuda.so
}

@test "with a named nvcc or -Werror, such trouble fails the build after the program is built" {
    toolkit
    echo 'static int unused;' >>src/backend/cuda/module.c
    builds_without 2 'did not compile or link' CFLAGS=-Werror
    echo broken >run/gpu-probe/main.c
    exits 2 make NVCC=nvcc
    has 1 '^Built without gpu-probe: ' err
    compiler cuda/bin release=10.2
    builds_without 2 'is CUDA 10.2' NVCC=cuda/bin/nvcc
    has 1 'NVCC= builds it alone' err
}

# ---- Cost ----

@test "the toolkit is tried once, never for clean, and a dry run writes nothing" {
    toolkit
    exits 0 make clean
    [ ! -e cuda/bin/calls ]
    exits 0 make --dry-run
    has 2 'kernel\.cu' out
    [ ! -e build ]

    builds_module cuda/lib64
    rm cuda/bin/calls
    exits 0 make
    [ ! -e cuda/bin/calls ]
    exits 0 make clean
    same "$(ls build)" ""
}
