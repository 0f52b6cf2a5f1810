#!/usr/bin/env bats
# The image, built and run by the user nobody from a minimal root of this machine's Debian.

# shellcheck source=tests/packages/packages.bash
source "$BATS_TEST_DIRNAME/packages.bash"
# shellcheck source=tests/fresh/root.bash
source "$top/tests/fresh/root.bash"

setup() {
    home=$(mktemp -d)
    cd "$home" || return
}

teardown() {
    rm -rf --one-file-system "$home"
}

@test "a user without root builds the image, and solves with its launcher and with the host's" {
    get_own_tarball
    logged "$CONDA" create --yes --quiet --prefix "$PWD/tools" --override-channels --channel conda-forge \
        --always-copy apptainer
    find_proxies
    PATH=$PATH:/usr/sbin logged make_root root
    rm -r root/dev/* # only root could copy these
    chown -hR nobody: .

    local nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups env "HOME=$home"
        "PATH=$home/tools/bin:/usr/bin:/bin" "OMPI_MCA_orte_tmpdir_base=$home")
    logged "${nobody[@]}" "${proxies[@]}" apptainer build --build-arg "tarball=$tarball" \
        --build-arg bootstrap=localimage --build-arg base=root shakedown.sif "$tree/setup/shakedown.def"
    has 2 PASSED log
    # To mount the file, this user would need /dev/fuse.
    logged "${nobody[@]}" apptainer build --sandbox image shakedown.sif
    [ ! -e image/usr/bin/gcc ]

    exits 0 "${nobody[@]}" apptainer exec image /usr/local/share/shakedown/check-installation audit
    has 4 '^ok: ' out
    hpl_dat n=100
    exits 0 "${nobody[@]}" apptainer exec image "${mpirun[@]}" -np 2 xhpl --json results.json
    exits 0 "${nobody[@]}" "${mpirun[@]}" -np 2 apptainer run --sharens image -n 1000 --shm cma \
        --json results.json
    has_netlibs_norms
    same "$(trials .status)" "passed passed"
    same "$(jq -r 'select(.kind == "setup").build.commit' results.json | uniq)" "$(cut -d ' ' -f 2 "$tree/COMMIT")"
}
