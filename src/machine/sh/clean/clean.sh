# Finds envhop's own folders, and may remove those that nothing uses. What cannot be shown to be unused is kept.
#
# Arguments: ACTION DOWNLOADS IN-USE...
#   ACTION is "list" or "remove". DOWNLOADS is one more folder of runtimes, or empty. IN-USE are folders to keep.
# Output: "STATE KILOBYTES PATH" and a NUL for each folder. STATE is unused, removed, failed, in-use or shared.
# shellcheck disable=SC2317 # Its functions are called by name.
action=$1
downloads=$2
shift 2
. ../cache/roots.sh
. ../jobs/lib/each-spool.sh
. ../jobs/lib/stale.sh

host=$(uname -n)
if [ -d /proc/self ]; then
  command_lines=$(cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\000' ' ')
else
  command_lines=$(ps -Aww -o args=)
fi
if [ -z "$command_lines" ]; then
  echo 'its processes cannot be listed' >&2
  exit 1
fi
mentioned="$command_lines $*"

# report STATE PATH  removes the folder first, if it is unused and that is the action
report() {
  state=$1
  kilobytes=$(du -sk "$2" 2>/dev/null | head -n 1 | cut -f 1)
  if [ "$state" = unused ] && [ "$action" = remove ]; then
    if rm -rf "$2"; then state=removed; else state=failed; fi
  fi
  printf '%s %s %s\000' "$state" "${kilobytes:-0}" "$2"
}

clean_runtimes() {
  is_own_root || return 0
  # The processes of other machines cannot be seen from here.
  case $(stat -f -c %T "$root" 2>/dev/null) in
    nfs* | lustre | gpfs | ceph | cifs | smb* | afs | fhgfs) idle=shared ;;
    *) idle=unused ;;
  esac

  home_use=$idle
  for folder in "$root"/codex-[0-9]* "$root"/claude-[0-9]*; do
    is_own_folder "$folder" || continue
    case $mentioned in *"$folder"*) use=in-use ;; *) use=$idle ;; esac
    # A transfer that lives has written within the last minute.
    case ${folder##*/} in *.part[.-]*) [ -z "$(find "$folder" -mmin -1)" ] || use=in-use ;; esac
    [ "$use" = "$idle" ] || home_use=in-use
    report "$use" "$folder"
  done
  if is_own_folder "$root/home"; then report "$home_use" "$root/home"; fi
  [ "$action" != remove ] || rmdir "$root" 2>/dev/null
}

# A folder with no .owner file is not envhop's. base/owner.ts gives that file's format.
clean_scratch_folders_in() {
  for folder in "$1"/envhop-??????; do
    if is_own_folder "$folder" && [ -f "$folder/.owner" ] && read -r version pid owner_host <"$folder/.owner" &&
      [ "$version" = 1 ] && [ "${owner_host:-$host}" = "$host" ] && ! kill -0 "$pid" 2>/dev/null; then
      report unused "$folder"
    fi
  done
}

clean_spool() {
  if is_stale "$1"; then report unused "$1"; fi
}

each_root clean_runtimes
root=$downloads
clean_runtimes
each_base clean_scratch_folders_in
each_spool clean_spool
exit 0
