# Most shells end when they cannot fork. Source this file in a script that was started as `sh -c TEXT TEXT`.
#
# keep_running FUNCTION  runs it. If the shell ends, the script starts again in the same process, with the descriptors
#                        that it was given and the variables that it has exported
# finish                 ends the script for good

script_text=$0
trap 'exec sh -c "$script_text" "$script_text"' EXIT

keep_running() {
  # After a failed fork, zsh runs its trap only if `eval` has caught the error.
  eval "$1"
}

finish() {
  trap - EXIT
  exit
}
