# A change is a list of steps, each with these fields:
#   how     create, replace or remove a file; or tree, which puts a folder's content in place
#   file    the real path
#   folder  the nearest folder above it that exists, with no final slash; for a tree that exists, the tree itself
#   sum     the checksum that the file must still have, or empty
#   mode    the mode to give it, or empty to keep the one that it has
#
# Each step has a stem, which is a hidden name in its folder:
#   STEM.new   the new content, for as long as that is not in place. It is empty for a removal.
#   STEM.old   the old file, once it has lost its name
#   STEM.copy  the old content of a file that is overwritten in place. It is STEM.part until it is whole.
# For a folder that cannot be written, the stem is beside the journal.
#
# The caller sets `id` to a random word that names the change.
# shellcheck disable=SC2034,SC2154 # The scripts that source this one share its variables.
set -f
export LC_ALL=C
steps=0 spare=/dev/null/none
newline='
'

# add_step HOW FILE FOLDER SUM MODE
add_step() {
  steps=$((steps + 1))
  eval "how_$steps=\$1 file_$steps=\$2 folder_$steps=\$3 sum_$steps=\$4 mode_$steps=\$5 flag_$steps="
}

# use_step NUMBER sets `step`, its fields, `stem` and `flag`.
use_step() {
  step=$1
  eval "how=\$how_$step file=\$file_$step folder=\$folder_$step sum=\$sum_$step mode=\$mode_$step flag=\$flag_$step"
  stem=$folder/.envhop-$id-$step
  if [ -e "$spare-$step.new" ]; then stem=$spare-$step; fi
}

# flag_step WORD notes "in-place" for a file that cannot be replaced by a rename, or "saved" if its old content stays.
flag_step() {
  flag=$1
  eval "flag_$step=\$1"
}

# each_step FUNCTION stops at the first step that fails, which stays in use.
each_step() {
  step=0
  while [ "$step" -lt "$steps" ]; do
    use_step $((step + 1))
    "$1" || return
  done
}

# report WORD [TEXT] tells envhop something.
report() {
  printf '%s %s\000' "$1" "${2-}"
}
