#!/usr/bin/env bats
# The module file of `make install`, under Lmod and under Environment Modules.

# shellcheck source=tests/packages/packages.bash
source "$BATS_TEST_DIRNAME/packages.bash"

prefix=$BATS_FILE_TMPDIR/moved

setup_file() {
    PREFIX=$BATS_FILE_TMPDIR/first DESTDIR='' BUILD=${BUILD:-build} "$top/setup/install" install
    mv "$BATS_FILE_TMPDIR/first" "$prefix"
}

# loads_and_unloads MODULEPATH NAME: with the tool in $tool.
loads_and_unloads() (
    export MODULEPATH=$1 MANPATH=/usr/share/man
    local before=$PATH
    eval "$("${tool[@]}" bash load "$2")"
    same "$PATH" "$prefix/bin:$before:$prefix/libexec/shakedown"
    same "$MANPATH" "$prefix/share/man:/usr/share/man"
    exits 0 xhpl -n 100
    has 1 PASSED out
    eval "$("${tool[@]}" bash unload "$2")"
    same "$PATH $MANPATH" "$before /usr/share/man"
)

finds_its_prefix() {
    export HOME=$PWD PATH=/usr/bin:/bin
    loads_and_unloads "$prefix/share/modulefiles" shakedown
    mkdir -p site/shakedown
    ln -s "$prefix/share/modulefiles/shakedown" site/shakedown/linked
    loads_and_unloads "$PWD/site" shakedown/linked

    cp "$prefix/share/modulefiles/shakedown" site/shakedown/copied
    MODULEPATH=$PWD/site run "${tool[@]}" bash load shakedown/copied
    [[ $output == *"instead of copying it"* && $output != *"/libexec/shakedown"* ]]
}

@test "Lmod finds a moved prefix, also through a link, and refuses a copy" {
    tool=("$lmod")
    finds_its_prefix
}

@test "so does Environment Modules" {
    tool=(tclsh "$PACKAGE_TOOLS/modules/usr/lib/modulecmd.tcl")
    finds_its_prefix
}
