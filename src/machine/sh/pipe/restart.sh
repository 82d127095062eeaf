# Most shells end when they cannot fork. A script that sources this file, and was started as `sh -c TEXT TEXT`, then
# starts again in the same process, with the descriptors that it was given and the variables that it has exported.
#
# finish  ends the script for good

script_text=$0
trap 'exec sh -c "$script_text" "$script_text"' EXIT

finish() {
  trap - EXIT
  exit
}
