# Changes files, all or none.
#
# Arguments: ID CHECK BYTES [HOW FILE FOLDER SUM MODEL]... -- [STEP PIECE]...
#   CHECK  "yes" to stop if an interrupted change has to be recovered first, or empty
#   BYTES  how much content comes on stdin, or empty if it is in the arguments
#   MODEL  the file whose mode and owner a new one gets, or empty. steps.sh describes the other fields.
#   PIECE  the next part of a step's content: a format for printf, or with BYTES the part's length
# Output: reports, each ended by a NUL: "failed STEP", and "saved PATH" for old content that could not be put back.
# Status: 3 if a file is no longer as it was read, 4 for CHECK.
# Descriptors: 0 is read only with BYTES. On 2, the last line is the reason for a failure.
id=$1 check=$2 bytes=$3
shift 3
. ./prepare.sh
. ./checksum.sh

# shellcheck disable=SC2317 # It is called by name.
stop_for_recovery() {
  exit 4
}

give_up() {
  report failed "$step"
  tidy
  exit "${1:-1}"
}

# shellcheck disable=SC2317 # It is called by name.
stage_like_model() {
  if [ "$how" = replace ] && [ ! -f "$file" ]; then
    failure=3
    return 1
  fi
  eval "stage_step \"\$model_$step\""
}

# Each replaced file takes a `cp`, so four run at a time. After any failure the steps are staged in turn, which says why.
# shellcheck disable=SC2317 # It is called by name.
stage_together() {
  [ "$#" -ge $((2 * many_files)) ] || return
  staged=$(
    for lane in 1 2 3 4; do stage_every_fourth "$lane" && printf . & done
    wait
  )
  [ "$staged" = .... ]
}

# stage_every_fourth FIRST_STEP
# shellcheck disable=SC2317 # Its caller is called by name.
stage_every_fourth() {
  next=$1
  while [ "$next" -le "$steps" ]; do
    use_step "$next"
    # The change may have been killed, and taken up by another process.
    [ -z "$journal" ] || [ -e "$journal" ] || return
    stage_like_model || return
    next=$((next + 4))
  done
}

no_room() {
  echo 'no space is left on its disk, or in its quota' >&2
  give_up
}

fill_from_arguments() {
  while [ "$#" -gt 0 ]; do
    use_step "$1"
    # shellcheck disable=SC2059 # The piece is a format.
    printf "$2" >>"$stem.new" || no_room
    shift 2
  done
}

# No tool that every system has can stop reading at an exact byte, so several contents are split from a file.
fill_from_input() {
  use_step "$1"
  if [ "$#" = 2 ]; then received=$stem.new; else received=$stem.all; fi
  (umask 077 && cat >"$received") || give_up
  size_of "$received"
  if [ "$size" != "$bytes" ]; then
    echo 'its content was cut short' >&2
    give_up
  fi
  [ "$#" != 2 ] || return 0
  offset=0
  while [ "$#" -gt 0 ]; do
    use_step "$1"
    {
      [ "$offset" = 0 ] || dd bs=1 skip=$((offset - 1)) count=1 >/dev/null 2>&1
      head -c "$2"
    } <"$received" >"$stem.new"
    size_of "$stem.new"
    [ "$size" = "$2" ] || no_room
    offset=$((offset + $2))
    shift 2
  done
}

# One program sums all the files that were read.
are_unchanged() {
  set --
  step=0
  while [ "$step" -lt "$steps" ]; do
    use_step $((step + 1))
    if [ -n "$sum" ]; then set -- "$@" "$file"; fi
  done
  [ "$#" -gt 0 ] || return 0
  # shellcheck disable=SC2086 # The command may have options.
  sums=$($checksum "$@" 2>/dev/null)
  each_step find_sum
}

# shellcheck disable=SC2317 # It is called by name.
find_sum() {
  case $sums in *"$sum"*) sums=${sums#*"$sum"} ;; *) false ;; esac
}

[ -z "$check" ] || each_abandoned stop_for_recovery
while [ "$1" != -- ]; do
  add_step "$1" "$2" "$3" "$4" ''
  eval "model_$steps=\$5"
  shift 5
done
shift

begin_change
failure=1
with_replaced stage_together || each_step stage_like_model || give_up "$failure"
if [ -n "$bytes" ]; then fill_from_input "$@"; else fill_from_arguments "$@"; fi
lock_steps
are_unchanged || give_up 3
install_steps true
