# shellcheck shell=bash
# envhop_load NUMBER [ARGUMENT]...
# Part of `definitions`. Replaces the function that calls it with the real one, and calls that.
# shellcheck disable=SC2154 # save-bash.sh writes `envhop_functions` before this.
envhop_load() {
  local envhop_name=${FUNCNAME[1]} envhop_restore=''
  # The text was saved with its aliases expanded.
  if shopt -q expand_aliases; then envhop_restore='shopt -s expand_aliases;'; fi
  if ! shopt -q extglob; then envhop_restore+='shopt -u extglob'; fi
  shopt -u expand_aliases
  shopt -s extglob
  unset -f "$envhop_name"
  # shellcheck source=/dev/null
  builtin . "$envhop_functions/$1"
  eval "$envhop_restore"
  shift
  "$envhop_name" "$@"
}
