#!/usr/bin/env bats
# The route without root: conda-forge's tools and libraries, and Zydis's source, as the user nobody.

# shellcheck source=tests/packages/packages.bash
source "$BATS_TEST_DIRNAME/packages.bash"

setup() {
    home=$(mktemp -d)
    cd "$home" || return
}

teardown() {
    rm -rf "$home"
}

@test "a user without root builds, installs and audits" {
    get_tarballs
    # What `git clone --recursive` gives.
    mkdir zydis
    tar -xf zydis-*.tar.gz -C zydis --strip-components=1
    tar -xf zycore-c-*.tar.gz -C zydis/dependencies/zycore --strip-components=1
    chown -R nobody: .

    local nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups env "HOME=$home" PATH=/usr/bin:/bin
        "MAMBA_ROOT_PREFIX=$home/conda" TMPDIR="$home" OMPI_MCA_orte_tmpdir_base="$home" "$(command -v "$CONDA")")
    "${nobody[@]}" create --yes --quiet --file "$tree/setup/environment.yml" >log

    local typed=("${offline[@]}" "${nobody[@]}" run --name shakedown)
    logged "${typed[@]}" make -C "$tree" run ZYDIS_SOURCE="$home/zydis"
    has 1 PASSED log
    has 0 'warning:|Missing' log
    exits 0 "${typed[@]}" make -C "$tree" install PREFIX="$home/.local"
    exits 0 "${typed[@]}" "$home/.local/share/shakedown/check-installation" audit
    has 4 '^ok: ' out

    mpirun=("${typed[@]}" mpirun --oversubscribe) TEST_MPI=open_mpi_5
    audits_as "$home/.local/bin/shakedown"
}
