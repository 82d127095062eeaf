# Runs the listing of each kind of hop, all at once.
#
# Arguments: PROFILE [KIND PROGRAM COMMAND]...
#   PROFILE  "profile" to search the PATH of the account's profile too
#   PROGRAM  where this is missing, the kind has nothing to list
#   COMMAND  the listing's argv, quoted
# Output: `KIND:LINE` for each line of a listing, and then `KIND=STATUS`
profile=$1
shift
. ../../../link/scripts/profile.sh

list() {
  kind=$1 program=$2 command=$3
  if ! command -v "$program" >/dev/null; then
    echo "$kind=0"
    return
  fi
  {
    (eval "$command") 2>&1
    printf '\n=%s\n' "$?"
  } </dev/null | while IFS= read -r line; do
    case $line in =*) ;; *) line=:$line ;; esac
    printf '%s%s\n' "$kind" "$line"
  done &
}

[ -z "$profile" ] || add_profile_path
while [ $# -gt 0 ]; do
  list "$@"
  shift 3
done
wait
