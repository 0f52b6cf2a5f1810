# shellcheck shell=bash
# Completion for shakedown, from what the program answers to --help. There is none for xhpl: that
# may be netlib's, which would start its trials.

# The values that a line of help ends with, as in "in a host: auto, copy or off".
_shakedown_choices() {
    local pattern='(LIST|MODE|NAME) +(.*: )?(([^ ]+, )*[^ ]+) or ([^ ]+)$'
    [[ $1 =~ $pattern ]] && echo "${BASH_REMATCH[3]//,/} ${BASH_REMATCH[5]}"
}

_shakedown() {
    local program=${1/#\~\//$HOME/} word=$2 option=$3 commands command=run help row words=""
    COMPREPLY=()
    commands=$("$program" --help 2>/dev/null | sed -n 's/^Commands.*: //p')
    for row in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -n $row && " $commands " == *" $row "* ]] && command=$row commands=""
    done
    help=$("$program" "$command" --help 2>/dev/null)

    # Bash makes three words of --isa=avx.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $option =~ ^-[-a-z]+$ ]] && row=$(grep -E -e "^ +(-., )?$option(, --[^ ]+)? [^ ]" <<<"$help") ||
        row=""

    local listed="" takes_files='^ +(-., )?--[^ ]+ (FILE|LIBRARY) '
    if [[ $row =~ $takes_files ]]; then
        compopt -o default
    elif [[ -n $row ]]; then
        words=$(_shakedown_choices "$row")
        [[ $row == *" LIST "* ]] && listed=${word%"${word##*,}"}
    elif [[ $word == -* ]]; then
        words=$(sed -nE 's/^ +(-., )?(--[^ ]+).*/\2/p' <<<"$help")
    else
        words=$commands
        [[ ${help%%$'\n'*} =~ FILE|RESULTS ]] && compopt -o default
    fi
    mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$words" -- "${word#"$listed"}")
}

complete -F _shakedown shakedown
