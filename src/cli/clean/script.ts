import { OWNER_FILE } from '../../base/owner.ts';
import { EACH_SPOOL, STALE } from '../../machine/sh/jobs/control.ts';

/**
 * ACTION [DOWNLOADS]. Prints `STATE KILOBYTES PATH` and a NUL for each of envhop's folders, and removes those that
 * nothing uses if ACTION is `remove`. What cannot be shown to be unused is kept.
 */
export const CLEAN = `${STALE}
${EACH_SPOOL}
action=$1 downloads=\${2-} uid=$(id -u) host=$(uname -n)
if [ -d /proc/self ]; then running=$(cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\000' ' '); else running=$(ps -Aww -o args=); fi
[ -n "$running" ] || { echo 'its processes cannot be listed' >&2; exit 1; }
mine() { [ -d "$1" ] && [ -O "$1" ] && [ ! -L "$1" ]; }
judge() {
  size=$(du -sk "$2" 2>/dev/null | cut -f1) state=$1
  if [ "$state" = unused ] && [ "$action" = remove ]; then rm -rf "$2" && state=removed || state=failed; fi
  printf '%s %s %s\\000' "$state" "\${size:-0}" "$2"
}

# Runtimes, whole or on their way. A transfer that lives has written within the last minute.
runtimes() {
  case $(stat -f -c %T "$1" 2>/dev/null) in nfs* | lustre | gpfs | ceph | cifs | smb* | afs | fhgfs) idle=shared ;; *) idle=unused ;; esac
  home=$idle
  for folder in "$1"/codex-[0-9]*; do
    mine "$folder" || continue
    case $running in *"$folder"*) use=in-use ;; *) use=$idle ;; esac
    case \${folder##*/} in *.part[.-]*) [ -z "$(find "$folder" -mmin -1)" ] || use=in-use ;; esac
    [ "$use" = "$idle" ] || home=in-use
    judge "$use" "$folder"
  done
  ! mine "$1/home" || judge "$home" "$1/home"
  [ "$action" != remove ] || rmdir "$1" 2>/dev/null
}
case \${XDG_CACHE_HOME-} in /*) cache=$XDG_CACHE_HOME ;; *) cache=\${HOME:-/}; cache=\${cache%/}/.cache ;; esac
[ ! -O "$cache/envhop" ] || runtimes "$cache/envhop"
for root in "/var/tmp/envhop-$uid" "/tmp/envhop-$uid" "$downloads"; do ! mine "$root" || runtimes "$root"; done

# Scratch folders whose owner was killed. One without an owner's file is not envhop's.
seen=
for base in "\${XDG_RUNTIME_DIR-}" "\${TMPDIR-}" /tmp /dev/shm; do
  case $seen in *"|\${base%/}|"*) continue ;; esac
  seen="$seen|\${base%/}|"
  for folder in "\${base%/}"/envhop-??????; do
    mine "$folder" && [ -f "$folder/${OWNER_FILE}" ] && read -r version pid where <"$folder/${OWNER_FILE}" || continue
    [ "$version" = 1 ] && [ "\${where:-$host}" = "$host" ] && ! kill -0 "$pid" 2>/dev/null && judge unused "$folder"
  done
done

spool() { ! stale "$1" || judge unused "$1"; }
each_spool spool; :`;
