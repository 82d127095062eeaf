# Finds a copy's folder, which need not exist. Source this file.
#
# locate FOLDER NAME  sets `copy` to its real path. With no FOLDER, that is NAME in the usual place.
. ../account/can-write.sh

locate() {
  case $1 in
    '') usual_place "$2" ;;
    \~ | \~/*) copy=$HOME${1#?} ;;
    /*) copy=$1 ;;
    *) copy=$PWD/$1 ;;
  esac
  missing=
  while [ ! -d "$copy/" ]; do
    missing=/${copy##*/}$missing copy=${copy%/*}
  done
  cd -P "$copy/" || exit
  copy=${PWD%/}$missing
}

# The first place that has the copy, or else the first that could. Only this account may enter it.
usual_place() {
  set -- "$1" "${HOME:-/nonexistent}/envhop" "/var/tmp/envhop-copies-$(id -u)" "/tmp/envhop-copies-$(id -u)"
  for place in "$2" "$3" "$4"; do
    copy=$place/$1
    if is_mine "$place" && [ -d "$copy" ]; then return; fi
  done
  for place in "$2" "$3" "$4"; do
    copy=$place/$1
    if [ -e "$place" ]; then is_mine "$place" && can_write_in "$place"; else can_write_in "${place%/*}/"; fi && return
  done
  echo 'none of the home folder, /var/tmp and /tmp can be written; name a folder' >&2
  exit 1
}

is_mine() {
  # shellcheck disable=SC3067 # Every sh has -O.
  [ -O "$1" ] && { [ "$1" = "${HOME-}/envhop" ] || [ ! -L "$1" ]; }
}
