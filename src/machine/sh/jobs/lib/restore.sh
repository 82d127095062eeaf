# restore_folder JOB PID [LABEL]
# Makes the folder of a running job again after something deleted it. Source this file.
. ./own-folder.sh

restore_folder() {
  [ -d "${1%/*}" ] || mkdir -m 700 "${1%/*}"
  is_own_folder "${1%/*}" || return
  [ ! -e "$1/ready" ] || return 0
  [ -d "$1" ] || mkdir "$1"
  printf %s "${3:-(its files were deleted)}" >"$1/command"
  # The runner still holds the pipe that is the command's input.
  [ -e "$1/input" ] || ln -s "/proc/$2/fd/4" "$1/input"
  true >"$1/restored" && true >"$1/pid.$2" && true >"$1/watched" && true >"$1/ready"
}
