#!/usr/bin/env bats
# The Spack package, with the system's compiler, MPI and libraries as externals.

# shellcheck source=tests/packages/packages.bash
source "$BATS_TEST_DIRNAME/packages.bash"

# external SPEC [PREFIX]
external() {
    printf '  %s: {buildable: false, externals: [{spec: "%s", prefix: "%s"}]}\n' "${1%%@*}" "$1" "${2:-/usr}"
}

# A Spack that writes only here and in its cache, and has no mirror but one with Zydis's tarballs.
configure() {
    export SPACK_USER_CONFIG_PATH=$PWD/config SPACK_USER_CACHE_PATH=$PACKAGE_TOOLS/spack-cache
    export SPACK_SYSTEM_CONFIG_PATH=$PWD/none SPACK_PYTHON=$PACKAGE_TOOLS/bin/python
    mkdir -p config
    echo "bootstrap: {enable: false}" >config/bootstrap.yaml
    echo "mirrors:: {local: 'file://$PWD/mirror'}" >config/mirrors.yaml
    echo "config: {install_tree: {root: '$PWD/opt'}, build_stage: '$PWD/stage', source_cache: '$PWD/sources'}" \
        >config/config.yaml
    {
        echo "packages:"
        echo "  all: {providers: {mpi: [openmpi], pkgconfig: [pkgconf]}}"
        external "openmpi@$(pkg-config --modversion ompi)"
        external "hwloc@$(pkg-config --modversion hwloc)"
        external "jansson@$(pkg-config --modversion jansson)"
        external "openblas@$(pkg-config --modversion openblas) threads=pthreads"
        external "pkgconf@$(pkg-config --version)"
        external "gmake@$(make --version | sed -n '1s/.* //p')"
        ! command -v nvcc >/dev/null ||
            external "cuda@$(nvcc --version | sed -n 's/.*, V//p')" "$(cuda_home)"
    } >config/packages.yaml
    local file sum
    for file in zy*.tar.gz; do
        sum=$(sha256sum "$file" | cut -c -64)
        install -D -m 644 "$file" "mirror/_source-cache/archive/${sum::2}/$sum.tar.gz"
    done
}

setup() {
    [[ -n ${SPACK-} ]] || skip "SPACK names no copy of Spack"
    spack=("${offline[@]}" "$(cd "$top" && realpath -- "$SPACK")/bin/spack")
    cd "$BATS_TEST_TMPDIR" || return
    get_tarballs
    configure
    exits 0 "${spack[@]}" compiler find /usr/bin

    # As in doc/guides/install.md.
    sum=$(sha256sum "$tarball" | cut -c -64)
    sed -i "s/^    version(\".*\"/&, sha256=\"$sum\"/" "$tree/setup/spack/packages/shakedown/package.py"
    exits 0 "${spack[@]}" repo add "$tree/setup/spack"
}

# installs SPEC: with its check. Sets `prefix`, and leaves the output in the file log.
installs() {
    logged "${spack[@]}" install --verbose --test root "$1 %gcc"
    prefix=$("${spack[@]}" location --install-dir shakedown)
    echo "# installed in ${prefix#"$PWD"/}" >&3
    solves_as "$prefix/bin/shakedown"
}

@test "with CUDA and the audit, Spack's -march does not reach the program" {
    command -v nvcc || skip "there is no nvcc"
    installs "shakedown +cuda cuda_arch=90"
    has 1 '^ok: --isa-audit ' log
    has 1 '^ok: the GPU module ' log
    audits_as "$prefix/bin/shakedown"
    loads_module "$prefix/bin/shakedown" "$prefix"
    same "$(grep -o 'code=sm_[0-9]*' log | sort -u)" code=sm_90

    exits 0 "${spack[@]}" test run shakedown
    has 1 ' 1 passed of 1 spec' out
    rm "$prefix"/libexec/shakedown/*.so
    exits 1 "${spack[@]}" test run shakedown

    eval "$("${spack[@]}" load --sh shakedown)"
    same "$(command -v shakedown xhpl | xargs)" "$prefix/bin/shakedown $prefix/libexec/shakedown/xhpl"
}

@test "without them, it uses neither the system's Zydis nor its nvcc" {
    rm -r mirror
    installs "shakedown ~audit"
    has 3 '^ok: ' log
    [ ! -e "$prefix/libexec/shakedown/shakedown-cuda.so" ]
    exits 1 "$prefix/bin/shakedown" -n 100 --isa sse4.2 --isa-audit
    has 1 'needs a build with Zydis' err
}

@test "Spack finds no fault in the package, and would build an OpenBLAS with threads" {
    exits 0 "${spack[@]}" audit packages shakedown
    sed -i '/^  openblas:/d' config/packages.yaml
    exits 0 "${spack[@]}" spec shakedown
    has 1 '\^openblas@.* threads=(pthreads|openmp)' out
}
