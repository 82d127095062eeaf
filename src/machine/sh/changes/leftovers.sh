# Lists what interrupted changes have left, and changes none of it.
#
# Arguments: none
# Output: reports, each ended by a NUL: "unused KILOBYTES PATH", or the same with "shared" for a journal of another
#   host or version.
# shellcheck disable=SC2317 # Its functions are called by name.
. ./read-journal.sh
. ./lock.sh

# list WORD PATH
list() {
  if [ -e "$2" ] || [ -L "$2" ]; then
    kilobytes=$(du -sk "$2" 2>/dev/null | head -n 1 | cut -f 1)
    report "$1" "${kilobytes:-0} $2"
  fi
}

list_step() {
  for suffix in new old part copy all; do list unused "$stem.$suffix"; done
  if [ "$folder" != "$previous" ] && holds_lock "$folder"; then list unused "$folder/.envhop-lock"; fi
  previous=$folder
}

list_journal() {
  previous=none
  read_journal "$1" && each_step list_step
  list unused "$1"
}

each_abandoned list_journal
set +f
for found in "$own_folder"/.envhop-journal*; do
  case ${found##*/} in .envhop-journal1.*.*.*."$host") ;; *) list shared "$found" ;; esac
done
