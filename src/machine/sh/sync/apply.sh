# Changes files in a copy. All of them arrive first, and each then moves into place whole, unless what is there is not
# as it was last seen.
#
# Arguments: FOLDER PROJECT MARKER NEW
#   PROJECT, MARKER  the name of the marker that scan.sh reads, and its new text
#   NEW              "new" for a copy that has no files yet
# Descriptor 0: a tar archive. Its last entry, `plan`, calls the functions below on the files in `data`.
# Output, each part ended by a NUL: for a new copy, the second by which all had arrived and a record of tools.sh for
#   each folder, and else two empty parts; the number of each step that was not taken, a line each; "end"
folder=$1 project=$2 marker=$3 new=$4
. ./tools.sh

(umask 077 && mkdir -p "$folder") && cd "$folder" || exit
[ -f "$own/.gitignore" ] || { mkdir -p "$own" && echo '*' >"$own/.gitignore"; } || exit
# Syncs of one project take turns, so an earlier folder is that of one which was killed.
stage=$own/$project.$$
rm -rf "$own/$project".*
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT PIPE TERM
# BusyBox's tar applies the umask despite -p, except for root.
(umask 077 && mkdir "$stage" && umask 0 && tar -xmpof - -C "$stage") || exit
if [ ! -f "$stage/plan" ]; then
  echo 'the files were cut short' >&2
  exit 1
fi

trap '' HUP INT PIPE TERM
write_marker "$project" "$marker" || exit
[ -z "$new" ] || stat "$stat_flag" "$stat_format" "$own/$project" | awk '{ print $3 }'
printf '\000'
[ -z "$new" ] || (cd "$stage/data" && find . -type d -exec stat "$stat_flag" "$stat_format" {} +)
printf '\000'

# is_unchanged PATH HASH: no link leads to it, and it has this hash, or is absent if that is "-".
is_unchanged() {
  above=${1%/*}
  while [ "$above" != . ]; do
    [ ! -L "$above" ] || return
    above=${above%/*}
  done
  # shellcheck disable=SC2086 # It is a command with its flags.
  if [ -L "$1" ]; then
    found=$(readlink "$1" | $hasher)
  elif [ -f "$1" ]; then
    found=$($hasher <"$1")
  elif [ -e "$1" ] && ! rmdir "$1"; then
    return 1
  else
    found=-
  fi
  [ "${found%% *}" = "$2" ]
} 2>/dev/null

# remove STEP PATH HASH
remove() {
  if is_unchanged "$2" "$3" && rm -f "$2"; then return; fi
  echo "$1"
}

# remove_if_empty PATH
remove_if_empty() {
  is_unchanged "$1" - || :
}

# put STEP PATH HASH, in the place of a file or a link
put() {
  if is_unchanged "$2" "$3"; then
    # mv would go into a folder that a link leads to.
    [ ! -d "$2" ] || rm -f "$2"
    if mv -f "$stage/data/$2" "$2"; then return; fi
  fi
  echo "$1"
}

# add FOLDER FIRST_STEP NAME..., for new files, links and whole folders
add() {
  into=$1 step=$2 names=$(($# - 2))
  shift 2
  for name; do
    if is_unchanged "$into/$name" -; then set -- "$@" "$stage/data/$into/$name"; fi
  done
  move_after "$names" "$@"
  for name; do
    [ "$names" -gt 0 ] || break
    if [ -e "$stage/data/$into/$name" ] || [ -L "$stage/data/$into/$name" ]; then echo "$step"; fi
    step=$((step + 1)) names=$((names - 1))
  done
}

# move_after COUNT WORD...: moves all but the first COUNT into the folder of `add`.
move_after() {
  shift $(($1 + 1))
  [ $# = 0 ] || { { [ -d "$into" ] || mkdir -p "$into"; } && mv -f "$@" "$into/"; }
}

# shellcheck source=/dev/null
. "./$stage/plan"
printf '\000end'
