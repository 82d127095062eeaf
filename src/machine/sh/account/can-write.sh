# Source this file.
#
# can_write_in FOLDER  says whether this account can make something in it, and changes nothing

# BusyBox's `test` looks only at the mode. Linux names a read-only file system before it looks for what to remove.
can_write_in() {
  [ -w "$1" ] || return
  case $(rmdir "$1/.envhop-no-such-folder" 2>&1) in *Read-only*) return 1 ;; esac
}
