#!/usr/bin/env bats
# `make install`, `uninstall` and `dist` on the present build, the manual page and the completion.
# tests/fresh builds anew from a tarball and from a clone.

bats_require_minimum_version 1.5.0

# shellcheck source=tests/cli/install.bash
source "$BATS_TEST_DIRNAME/install.bash"
# shellcheck source=tests/cli/links.bash
source "$BATS_TEST_DIRNAME/links.bash"

build=$(dirname "$program")

# Under the name that it was built by, which its lists of headers use.
make_here() {
    make_in "$top" BUILD="${BUILD:-build}" "$@"
}

setup_file() {
    make_here install PREFIX="$BATS_FILE_TMPDIR/first"
    mv "$BATS_FILE_TMPDIR"/{first,"moved prefix"}
}
prefix="$BATS_FILE_TMPDIR/moved prefix"

commands() {
    "$program" --help | sed -n 's/^Commands.*: //p'
}

# options_of COMMAND
options_of() {
    "$program" "$1" --help | grep -E '^ +-' | cut -c 7- | cut -d ' ' -f 1
}

# ---- Installing ----

@test "the installed program runs from a moved prefix, and through links" {
    ln -s "$prefix/libexec/shakedown/xhpl" .
    solves_as "$PWD/xhpl"
    PATH=$prefix/bin:$PATH exits 0 shakedown "$prefix/share/doc/shakedown/run/HPL.dat" --dry-run
    [ ! -e "$prefix/bin/xhpl" ]
    readelf --dynamic "$prefix"/libexec/shakedown/* >dynamic
    run ! grep -F "$build" dynamic
}

@test "it loads the installed GPU module, and solves with a simulated one in its place" {
    [[ $build/tests/mpi/shakedown -nt $build/settings ]] || skip "there is no nvcc"
    ln -s "$prefix/bin/shakedown" link
    loads_module "$PWD/link" "$prefix"

    cp -a "$prefix" simulated
    cp "$build"/tests/mpi/{shakedown,shakedown-cuda.so,lib*.so.1} simulated/libexec/shakedown
    exits 0 env -u CUDA_VISIBLE_DEVICES SIMULATED_GPUS=1 simulated/bin/shakedown -n 100 \
        --backend cuda --json results.json
    has_netlibs_norms
}

@test "the scripts for Slurm and NHC find the program of their own prefix, through links" {
    ln -s "$prefix"/share/shakedown/{slurm-check,shakedown.nhc} .
    printf '#!/bin/sh\necho 0/2/0/2 none\n' | install /dev/stdin sinfo
    install /bin/true logger
    exits 1 env -i PATH="$PWD" ./slurm-check --no-such-option
    has 1 '^error: .*\(status 1\): # error: .*--no-such-option' out
    # shellcheck disable=SC2016
    exits 1 env -i RESULTFILE="$PWD/status" bash -c \
        'die() { echo "$2"; }; . ./shakedown.nhc; check_shakedown --no-such-option'
    has 1 '\(status 1\): # error: .*--no-such-option' out
}

@test "gpu-check runs on the installed program, and writes to the current folder" {
    ln -s "$prefix/share/shakedown/gpu-check" link
    exits 0 env -u OUT BUILD=absent LARGEST_N=200 ./link cpu
    has 1 '^cpu .* passed: ' out
    [ -s gpu-check-logs/gpu-check.tar.gz ]
    for tool in gpu-probe cusolver-solve; do
        [[ ! -e $build/shakedown-cuda.so ]] || cmp {"$build","$prefix/libexec/shakedown"}/$tool
    done
}

@test "the example epilog starts the script of its own prefix, whatever that is called" {
    make_here install PREFIX="$PWD/it's a & b"
    printf '#!/bin/sh\necho "$@"\n' >"it's a & b/share/shakedown/slurm-check"
    exits 0 "it's a & b/share/shakedown/examples/slurm-epilog"
    has 1 '^--baseline /etc/' out
}

@test "check-installation passes, and fails on a wide program, a breach by it, or a missing module" {
    local check=copy/share/shakedown/check-installation programs=copy/libexec/shakedown
    cp -a "$prefix" copy
    exits 0 env SHAKEDOWN_JSON=results.json SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=1 $check
    has 1 '^ok: a solve with OpenBLAS' out
    [ ! -e results.json ]
    exits 2 $check gpu
    rm -f $programs/shakedown-cuda.so
    exits 1 $check cuda
    has 1 '^FAILED: the GPU module' err

    [[ $HOSTTYPE == x86_64 ]] || return 0
    prints() { printf '#!/bin/sh\nprintf "%%s\\n" PASSED %s\n' "${*@Q}" >$programs/shakedown; }
    prints '# ceiling sse4.2: program not enforced'
    exits 1 $check
    has 1 '^FAILED: no -march' err
    local audited=('# ceiling sse4.2: program enforced' '# audit: BREACHED' '# breach: libmpi.so.40, f: 1')
    prints "${audited[@]}"
    exits 0 $check audit
    has 1 '^note: .* libmpi.so.40$' out
    prints "${audited[@]}" '# breach: shakedown, main: 1'
    exits 1 $check audit
    has 1 '^FAILED: --isa-audit' err
}

@test "a ZYDIS_SOURCE without Zydis or without Zycore is refused" {
    mkdir -p zydis/include/Zydis
    touch zydis/include/Zydis/Disassembler.h
    for folder in absent zydis; do
        run ! make_in "$top" BUILD="$PWD/build" NVCC= ZYDIS_SOURCE="$PWD/$folder"
        [[ $output == *"ZYDIS_SOURCE=$PWD/$folder is not Zydis 4's source"* ]]
    done
}

@test "Zydis is installed where it can be, and its absence stops no build" {
    [[ $HOSTTYPE == x86_64 ]] || skip "the audit is for x86-64"
    printf '#!/bin/sh\necho "$*" >>apt.log\nexit 100\n' | install -D /dev/stdin bin/apt-get
    printf '#!/bin/sh\nexec "$@"\n' | install /dev/stdin bin/sudo
    local without=(env -u ZYDIS -u ZYDIS_SOURCE "PATH=$PWD/bin:$PATH" MPICC=false)
    exits 0 "${without[@]}" ZYDIS= "$top/setup/dependencies" install audit
    exits 0 "${without[@]}" ZYDIS_SOURCE=zydis "$top/setup/dependencies" install audit
    [ ! -e apt.log ]
    exits 0 "${without[@]}" "$top/setup/dependencies" install audit
    has 1 'install .* libzydis-dev libzycore-dev$' apt.log
    has 1 '^Missing: Zydis, so the build will lack --isa-audit' err
}

@test "every link between the installed pages leads somewhere" {
    links_hold "$prefix/share/doc/shakedown"
}

@test "install keeps to DESTDIR and to what was built, and uninstall takes only its own" {
    local root="$PWD/it's staged/opt/x" where=(DESTDIR="$PWD/it's staged" PREFIX=/opt/x)
    mkdir -p "$root"/{libexec/shakedown,share/doc/shakedown/doc/guides}
    touch "$root"/share/doc/shakedown/doc/{,guides/}older-page.md
    echo stale >"$root/libexec/shakedown/shakedown-cuda.so"
    touch "$root/share/doc/shakedown/notes" before
    chmod -R go+rX .

    # As under sudo, which hides the compilers that made it.
    (umask 077 && MPICC=absent NVCC=absent make_here install "${where[@]}")
    [ ! "$build/settings" -nt before ]
    cmp "$program" "$root/bin/shakedown"
    run ! grep -sx stale "$root/libexec/shakedown/shakedown-cuda.so"
    same "$(find "$root" ! -perm -o=r -o -name older-page.md)" ""
    has 1 '^exec /opt/x/share/shakedown/slurm-check ' "$root/share/shakedown/examples/slurm-epilog"

    make_here uninstall "${where[@]}"
    same "$(find "$root" ! -type d -o -name shakedown | sort)" \
        "$(printf '%s\n' "$root"/share/doc/shakedown{,/notes})"
}

@test "an empty PREFIX, as from an unset variable, is not taken for /" {
    exits 2 env PREFIX= DESTDIR= "$top/setup/install"
    has 1 '^PREFIX is empty' err
}

@test "install builds first if it is given settings, or if nothing is built" {
    run ! make_in "$top" install PREFIX="$PWD/x" BUILD="$PWD/build" MPICC=false
    [[ $output == *"Missing: MPI (false)"* ]]
    run ! make_here install PREFIX="$PWD/x" PKG_CONFIG=false
    [[ $output == *"Missing: "*Jansson* ]]
    [ ! -e x ]
}

@test "a build that is out of date is neither installed nor made again with other settings" {
    mkdir old
    touch old/settings
    run ! make_in "$top" install PREFIX="$PWD/x" BUILD="$PWD/old"
    [[ $output == *"First run make again"* ]]
    same "$(echo ./* old/*)" "./old old/settings"
}

@test "a BUILD that make clean would take for the source, or for the root, is refused" {
    for folder in "" . "$top" / "a b"; do
        run ! make_in "$top" --dry-run clean BUILD="$folder"
        [[ $output == *"BUILD must name a folder of its own"* ]]
    done
}

@test "the tarball is named for the version, and packs again to the same bytes without git" {
    local name
    name=$("$program" --version | tr ' ' -)
    make_in "$top" dist BUILD="$PWD/first"
    (umask 077 && tar -xf "first/$name.tar.gz" --no-same-permissions)
    touch "$name/src/main.c" "$name/HPL.out"
    make_in "$name" dist
    cmp {first,"$name/build"}/"$name.tar.gz"
}

# ---- The manual page ----

@test "the manual page has every word of every --help, and no fault of form" {
    command -v groff || skip "there is no groff"
    exits 0 groff -man -ww -Tascii -P-cbou -rLL=500n "$prefix/share/man/man1/shakedown.1"
    has 0 '' err
    tr -s ' \n' ' ' <out >page
    local command line
    for command in $(commands); do
        "$program" "$command" --help | sed -E 's/^(Usage|Exit status): //; /^Commands/d'
    done | tr -s ' ' | while read -r line; do
        grep -qF -e "$line" page || { echo "it lacks: $line" && false; }
    done
    grep -qF -e "--budget TIME search for no longer than this; default: 5m For tune." page
}

# ---- Completion ----

# offers WORD...: what is offered for the last word; "files" if bash is to offer those.
offers() (
    set +eET && trap - ERR DEBUG
    # shellcheck source=setup/completion.bash
    source "$prefix/share/bash-completion/completions/shakedown"
    # shellcheck disable=SC2317 # the completion calls it
    compopt() { echo files; }
    COMP_WORDS=("$prefix/bin/shakedown" "$@") COMP_CWORD=$#
    _shakedown "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    ((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}"
)

@test "completion offers the commands, and each one's options" {
    same "$(offers '' | xargs)" "files $(commands)"
    local command
    for command in $(commands); do
        same "$(offers "$command" --)" "$(options_of "$command")"
    done
    same "$(offers --quiet accept --min | xargs)" "--min-gflops --min-host-gflops --min-efficiency"
    same "$(offers report '')" files
    same "$(offers accept --guard '')" files
    same "$(offers doctor --quiet '')" ""
}

@test "completion offers the values that an option takes, and files only where they fit" {
    local option expected
    for option in --bind --backend --precision --kernel --isa --shm --shm-isa; do
        alone 1 "$option" '?'
        expected=$(sed -E 's/.*expected //; s/, (or several|found).*//; s/,| or//g' err)
        same "$(offers "$option" '' | xargs)" "$expected"
    done
    same "$(offers --isa sse4.2,avx5)" sse4.2,avx512
    same "$(offers --shm = w)" window
    same "$(offers -n '')$(offers --duration '')$(offers report --title '')" ""
    same "$(offers --json '') $(offers report -o '')" "files files"
}
