# Makes a spool in the first folder that has room.
#
# Arguments: NAME RUN ENTER NO_EDITOR AVOID_TMP
#   RUN, ENTER, NO_EDITOR  the texts of the scripts that a spool holds
#   AVOID_TMP              not empty to try /var/tmp first
# Output: its path, or nothing
name=$1 run=$2 enter=$3 no_editor=$4 avoid_tmp=$5
. ../lib/each-spool.sh

create_in() {
  spool=$1/$name
  mkdir -m 700 "$spool" || return
  # The first write tests for room.
  if printf %65536s '' >"$spool/run" &&
    printf '%s\n' "$run" >"$spool/run" &&
    printf '%s\n' "$enter" >"$spool/enter" &&
    printf '%s\n' "$no_editor" >"$spool/no-editor"; then
    printf %s "$spool"
    exit
  fi
  rm -rf "$spool"
}

[ -z "$avoid_tmp" ] || create_in /var/tmp
each_base create_in
