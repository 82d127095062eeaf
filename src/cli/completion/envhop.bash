# shellcheck shell=bash
# Completion for envhop in bash. envhop prints what may replace the word, and exits with 3 where a file fits too.
_envhop() {
  local line=${COMP_LINE:0:COMP_POINT} replaced=$2 offers offer
  offers=$(envhop completion --bash-line -- "$line" "$replaced" 2>/dev/null)
  [ $? = 3 ] || compopt +o default 2>/dev/null
  COMPREPLY=()
  while IFS= read -r offer; do
    [ -z "$offer" ] || COMPREPLY+=("$offer")
  done <<<"$offers"
  if [[ ${#COMPREPLY[@]} = 1 && $offers = *[:/] ]]; then
    # More follows, so no space may. bash 3.2 has no compopt, but adds none while there are two offers.
    compopt -o nospace 2>/dev/null || COMPREPLY+=("$offers ")
  fi
}
complete -o default -F _envhop envhop
