# Finds a program in the cache, or else the places where it could go. Writes nothing if it is installed.
#
# Arguments: NAME FILE..., of which the last is the one that is run
# Output: a line "STATE FREE-KILOBYTES ROOT" for each place, best first, with "-" for unknown free space.
#   STATE is installed, usable, noexec, read-only, full or unwritable.
name=$1
shift
. ./roots.sh
. ./sizes.sh
umask 077
for main_file; do :; done

exit_if_installed() {
  if is_own_root && [ -x "$root/$name/$main_file" ] && is_whole "$root/$name" "$@"; then
    printf 'installed 0 %s\n' "$root"
    exit
  fi
}

write_probe() {
  mkdir -p "$root" && is_own_root && echo 'exit 0' >"$probe" && chmod 700 "$probe"
}

describe_root() {
  [ "$root" = "$home_root" ] || [ -d "${root%/*}" ] || return 0
  probe=$root/probe.$$
  if ! problem=$(write_probe 2>&1); then
    case $problem in
      *[Rr]ead-only*) state=read-only ;;
      *space* | *quota*) state=full ;;
      *) state=unwritable ;;
    esac
  elif "$probe" 2>/dev/null; then
    state=usable
  else
    state=noexec
  fi

  free=$(df -Pk "$root" 2>/dev/null | {
    read -r _
    read -r _ _ _ available _
    echo "$available"
  })
  # An unfinished copy already takes some of the space that the program needs.
  for part in "$root/$name".part.*; do
    [ ! -d "$part" ] || free=
  done

  rm -f "$probe" 2>/dev/null
  rmdir "$root" 2>/dev/null
  printf '%s %s %s\n' "$state" "${free:--}" "$root"
}

each_root exit_if_installed "$@"
each_root describe_root
