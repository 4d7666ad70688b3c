# Bash completion for netkiln. It reads the commands and options from the program's own --help.
# shellcheck shell=bash

_netkiln_commands() {
  sed -n '/^Subcommands:/I,$s/^  \([a-z][a-z-]*\).*/\1/p'
}

_netkiln() {
  local word=${COMP_WORDS[COMP_CWORD]} program=("${1/#\~/$HOME}") help typed choices
  help=$("${program[@]}" --help 2>/dev/null)
  for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if _netkiln_commands <<<"$help" | grep -qxF -- "$typed"; then
      program+=("$typed")
      help=$("${program[@]}" --help 2>/dev/null)
    fi
  done
  if [[ $word == -* ]]; then
    choices=$(sed -n 's/^ *\(-[a-z], *\)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
  else
    choices=$(_netkiln_commands <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where nothing matches, file names are offered.
complete -o default -F _netkiln netkiln
