#!/usr/bin/env bats
# Builds and installs from the tarball and from a clone, and runs the result with those trees gone.

# shellcheck source=tests/cli/install.bash
source "$BATS_TEST_DIRNAME/../cli/install.bash"

# stands_alone TREE
stands_alone() {
    make_in "$1" install PREFIX="$PWD/first" >make.log
    rm -rf "$1"
    mv first moved
    ln -s moved/bin/shakedown link
    solves_as "$PWD/link"
    solves_as "$PWD/moved/libexec/shakedown/xhpl"
    if [[ -n ${NVCC-nvcc} ]] && command -v "${NVCC-nvcc}"; then
        loads_module "$PWD/link" "$PWD/moved"
    fi
    PATH=$PWD/moved/bin:$PATH exits 0 env -u MANPATH man --warnings shakedown
    has 1 '^ +--min-host-gflops X$' out
    has 0 '' err
}

@test "from the tarball" {
    make_in "$top" dist BUILD="$PWD"
    tar -xf shakedown-*.tar.gz
    stands_alone shakedown-*/
}

@test "from a clone" {
    [[ -e $top/.git ]] || skip "this is not a git checkout"
    git clone --quiet "file://$top" clone
    stands_alone clone
}
