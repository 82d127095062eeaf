# Lists TCP listeners without connecting to any. Exits with 3 where there is no /proc, or it does not answer.
#
# Arguments: MARK, a plain NAME=WORD that a process's environment must have; or empty for every listener
# Output: lines of /proc/net/tcp and tcp6. With MARK, those follow the line "marked" if any process has it, and the
#   lines of `ls -l` for the sockets of those processes.
mark=$1

[ -r /proc/net/tcp ] || exit 3
if [ -n "$mark" ]; then
  # Reading the environment of a process that waits for a dead file server waits too. BusyBox's timeout, which lacks
  # this option, would leave a zombie each time in a container.
  limit=
  ! timeout --foreground 5 true 2>/dev/null || limit='timeout 5'
  # With -F, BusyBox's grep would stop at the first NUL.
  files=$($limit grep -ls "$mark" /proc/[0-9]*/environ)
  [ "$?" -ne 124 ] || exit 3
  folders=
  for file in $files; do folders="$folders ${file%environ}fd"; done
  [ -n "$folders" ] || exit 0
  echo marked
  # shellcheck disable=SC2010,SC2086 # A list of folders, whose names are numbers.
  QUOTING_STYLE=literal ls -ln $folders 2>/dev/null | grep ' socket:' || exit 0
fi
grep -hs ' 0A ' /proc/net/tcp /proc/net/tcp6
[ "$?" -lt 126 ] || exit 3
