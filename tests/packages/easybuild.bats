#!/usr/bin/env bats
# The easyconfig, with modules that stand for its toolchain and lead to the system's own.

# shellcheck source=tests/packages/packages.bash
source "$BATS_TEST_DIRNAME/packages.bash"

# stand_in MODULE ROOT [MODULE THAT IT LOADS...]
stand_in() {
    local name=${1%/*} version=${1#*/}
    install -D -m 644 /dev/stdin "easybuild/modules/all/$1" <<END
#%Module1.0
setenv EBROOT${name^^} $2
setenv EBVERSION${name^^} ${version%%-*}
$(for module in "${@:3}"; do echo "module load $module"; done)
END
}

# needed PATTERN: the modules of those dependencies, by EasyBuild's own easyconfigs.
needed() {
    sed -n "s,.*(module: \(\($1\)/.*\))$,\1,p" needed
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    get_tarballs
    easyconfig=$(echo "$tree"/setup/*.eb)
    export PATH=$PACKAGE_TOOLS/bin:$PATH LMOD_CMD=$lmod MODULEPATH=$PWD/easybuild/modules/all HOME=$PWD
    PATH+=:$(dirname "$(find "$PACKAGE_TOOLS" -name cuobjdump)")
    eb=("${offline[@]}" eb --prefix "$PWD/easybuild" --allow-use-as-root-and-accept-consequences
        --sourcepath "$PWD")
}

@test "EasyBuild installs it with the audit, and with CUDA if that line is uncommented" {
    ! command -v nvcc || sed -i "s/# ('CUDA'/('CUDA'/" "$easyconfig"
    exits 0 "${eb[@]}" --robot --dry-run "$easyconfig"
    mv out needed
    local module
    for module in $(needed 'GCC\|OpenMPI\|hwloc\|Jansson\|OpenBLAS\|pkgconf'); do
        stand_in "$module" /usr
    done
    stand_in "$(needed gompi)" /usr "$(needed GCC)" "$(needed OpenMPI)"
    [[ -z $(needed CUDA) ]] || stand_in "$(needed CUDA)" "$(cuda_home)"

    logged "${eb[@]}" "$easyconfig"

    eval "$("$lmod" bash load Shakedown)"
    local prefix=${EBROOTSHAKEDOWN:?}
    same "$(command -v shakedown xhpl | xargs)" "$prefix/bin/shakedown $prefix/libexec/shakedown/xhpl"
    grep -q '^ok: --isa-audit ' "$prefix"/easybuild/*.log
    solves_as "$prefix/bin/shakedown"
    audits_as "$prefix/bin/shakedown"
    [[ -z $(needed CUDA) ]] || loads_module "$prefix/bin/shakedown" "$prefix"

    rm "$prefix/libexec/shakedown/shakedown" && cp /bin/true "$prefix/libexec/shakedown/shakedown"
    run "${eb[@]}" --sanity-check-only "$easyconfig"
    [[ $status != 0 && $output == *"FAILED: a solve"* ]]
}
