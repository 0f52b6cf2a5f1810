#!/usr/bin/env bats
# The manual's links, and the pages that the source names. guides.bats runs its commands.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"
# shellcheck source=tests/cli/links.bash
source "$BATS_TEST_DIRNAME/links.bash"

@test "every link leads to a file, and to a heading that it has" {
    links_hold "$top"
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
