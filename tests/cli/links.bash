# shellcheck shell=bash
# Following the links of the manual, in the source tree or where it is installed.

# prose PAGE: without its blocks of code.
prose() {
    awk '/^ *```/ { inside = !inside; next } !inside' "$1"
}

# anchors PAGE: as GitHub makes them from the headings.
anchors() {
    prose "$1" | sed -nE 's/^#+ //p' | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9_ \n-' | tr ' ' -
}

# links_hold ROOT: every link of its pages leads to a file, and to a heading that the file has.
links_hold() {
    local page link target links=0 broken=""
    for page in "$1"/README.md "$1"/doc/*/*.md; do
        while read -r link; do
            target=${link%%#*}
            target=${target:+${page%/*}/$target}
            [[ -e ${target:=$page} ]] && { [[ $link != *#* ]] || grep -qxF -e "${link#*#}" <(anchors "$target"); } ||
                broken+="${page#"$1"/}: $link"$'\n'
            ((++links))
        done < <(prose "$page" | grep -oE '\]\([^):]+\)' | sed 's/^](//; s/)$//')
    done
    same "$broken" ""
    ((links > 300))
}
