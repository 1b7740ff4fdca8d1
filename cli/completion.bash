# shellcheck shell=bash
# Bash completion for ckeprof. Commands, flags and their choices come from its own --help.

_ckeprof() {
    local program=$1 word=$2 previous=$3
    local commands command=record help value
    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/ s/^  \([a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi
    help=$("$program" help "$command" 2>/dev/null)
    value=$(awk -v flag="$previous" '/^ +-/ {
        for (i = 1; i <= 2; i++) if ($i == flag && index($0, flag " " $(i + 1))) print $(i + 1)
    }' <<<"$help")

    local words=
    if [[ $value == *'|'* ]]; then
        words=${value//|/ }
    elif [[ $word == -* ]]; then
        words=$(sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ $command == help ]] || { ((COMP_CWORD == 1)) && [[ $word != */* ]]; }; then
        words=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if ((${#COMPREPLY[@]} == 0)) && [[ $command == record && -z $value && $word == [^-./]* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

# With nothing else to offer, Bash completes file names.
complete -o default -F _ckeprof ckeprof
