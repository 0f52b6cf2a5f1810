#!/usr/bin/env bats
# The manual's links, and the pages that the source names. guides.bats runs its commands.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

# prose PAGE: without its blocks of code.
prose() {
    awk '/^ *```/ { inside = !inside; next } !inside' "$1"
}

# anchors PAGE: as GitHub makes them from the headings.
anchors() {
    prose "$1" | sed -nE 's/^#+ //p' | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9_ \n-' | tr ' ' -
}

@test "every link leads to a file, and to a heading that it has" {
    local page link target links=0
    for page in "$top"/README.md "$top"/doc/*/*.md; do
        while read -r link; do
            target=${link%%#*}
            target=${target:+${page%/*}/$target}
            [[ -e ${target:=$page} ]] && { [[ $link != *#* ]] || grep -qxF -e "${link#*#}" <(anchors "$target"); } ||
                echo "${page#"$top"/}: $link"
            ((++links))
        done < <(prose "$page" | grep -oE '\]\([^):]+\)' | sed 's/^](//; s/)$//')
    done >broken
    same "$(cat broken)" ""
    ((links > 300))
}

@test "the README lists every page" {
    cd "$top"
    same "$(grep -oE 'doc/[a-z]+/[a-z0-9-]+\.md' README.md | LC_ALL=C sort -u)" \
        "$(printf '%s\n' doc/*/*.md | LC_ALL=C sort)"
}

@test "every page that the source names is there" {
    cd "$top"
    grep -rohIE '\bdoc/[a-z0-9/-]+\.md' Makefile include run setup src tests | sort -u >"$BATS_TEST_TMPDIR/pages"
    [ -s "$BATS_TEST_TMPDIR/pages" ]
    xargs ls <"$BATS_TEST_TMPDIR/pages"
}
