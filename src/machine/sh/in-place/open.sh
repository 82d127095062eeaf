# Makes the checks and changes that opening a file makes.
#
# Arguments: PATH FLAGS MODE
#   FLAGS  any of the words read, write, create, exclusive and truncate, in one argument
#   MODE   in octal, for a new file
# Output: "created" if it was, or nothing
name=$1 flags=$2 mode=$3
. ./tools.sh

has() {
  case $flags in *"$1"*) ;; *) false ;; esac
}

umask 077
if has exclusive; then
  [ ! -e "$name" ] || fail 'File exists'
  (set -C && true >"$name") && chmod "$mode" "$name" && echo created
  exit
fi
if has create && [ ! -e "$name" ]; then
  touch "$name" && chmod "$mode" "$name" && echo created
  exit
fi
stat -L "$name" >/dev/null || exit
# A pipe or a device could hold up the link.
[ -f "$name" ] || fail 'It is not a regular file'
if has read && [ ! -r "$name" ]; then fail 'Permission denied'; fi
if has write && [ ! -w "$name" ]; then fail 'Permission denied'; fi
if has truncate; then true >"$name"; fi
