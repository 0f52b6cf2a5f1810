#!/usr/bin/env bats
# That the recipes agree with the source and with each other. `make test-packages` runs them.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

package=$top/setup/spack/packages/shakedown/package.py
easyconfig=$(echo "$top"/setup/*.eb)
version=$(sed -n 's/^#define SHAKEDOWN_VERSION "\(.*\)"$/\1/p' "$top/include/base.h")

# found PATTERN FILE...: the different matches, on one line.
found() {
    grep -ohP "$@" | sort -u | xargs
}

@test "the recipes and their guide have the version of include/base.h" {
    same "$(found '^    version\("\K[^"]*' "$package")" "$version"
    same "$(found "^version = '\\K[^']*" "$easyconfig")" "$version"
    [[ $easyconfig == */Shakedown-"$version"-*.eb ]]
    same "$(found '(?i)shakedown[-/@]\K\d+(\.\d+)+' "$package" "$top/doc/guides/install.md")" "$version"
}

@test "both recipes take the same Zydis" {
    local pattern='v\d+(\.\d+)+\.tar\.gz|\b[0-9a-f]{64}\b'
    same "$(found "$pattern" "$package" | wc -w)" 4
    same "$(found "$pattern" "$package")" "$(found "$pattern" "$easyconfig")"
}
