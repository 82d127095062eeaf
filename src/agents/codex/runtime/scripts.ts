// What runs in a target to install the runtime. Only POSIX tools that busybox has too, and no root.
//
//   ROOT/NAME              an installed runtime; it appears by one rename, after its hashes were checked
//   ROOT/NAME.part.OWNER   one on its way. Renaming it takes it over, so there is no lock that could go stale

import { LIST_SIZES } from '../../../machine/sh/files/sizes.ts';

const SIZES = `sizes() (cd "$1" && shift && for file; do set -- $(${LIST_SIZES} "$file"); echo "\${5:-0}"; done) 2>/dev/null
whole() { [ -x "$1/bin/codex" ] && [ "$(sizes "$@")" = "$(cat "$1/sizes")" ]; } 2>/dev/null`;

/** NAME FILE... Prints `STATE FREE-KB ROOT` for each place that could hold it, best first. Writes nothing if it is installed. */
export const SURVEY = `${SIZES}
name=$1; shift; umask 077; uid=$(id -u)
case \${XDG_CACHE_HOME-} in /*) cache=$XDG_CACHE_HOME ;; *) cache=\${HOME:-/}; cache=\${cache%/}/.cache ;; esac
mine() { [ -O "$1" ] && { [ "$1" = "$cache/envhop" ] || [ ! -L "$1" ]; }; }
for root in "$cache/envhop" "/var/tmp/envhop-$uid" "/tmp/envhop-$uid"; do
  mine "$root" && whole "$root/$name" "$@" && { printf 'installed 0 %s\\n' "$root"; exit; }
done
for root in "$cache/envhop" "/var/tmp/envhop-$uid" "/tmp/envhop-$uid"; do
  [ "$root" = "$cache/envhop" ] || [ -d "\${root%/*}" ] || continue
  probe=$root/probe.$$
  if ! said=$({ mkdir -p "$root" && mine "$root" && echo 'exit 0' >"$probe" && chmod 700 "$probe"; } 2>&1); then
    case $said in *[Rr]ead-only*) state=read-only ;; *space* | *quota*) state=full ;; *) state=unwritable ;; esac
  elif "$probe" 2>/dev/null; then state=usable
  else state=noexec; fi
  free=$(df -Pk "$root" 2>/dev/null | { read -r _; read -r _ _ _ free _; echo "$free"; })
  for part in "$root/$name".part.*; do [ -d "$part" ] && free=; done
  rm -f "$probe" 2>/dev/null; rmdir "$root" 2>/dev/null
  printf '%s %s %s\\n' "$state" "\${free:--}" "$root"
done`;

/** FOLDER OWNER FILE... Prints `installed`, or `OWNER STAMP` for a transfer, whose stamp changes while it lives. */
export const LOOK = `${SIZES}
folder=$1 owner=$2; shift 2
whole "$folder" "$@" && { echo installed; exit; }
for part in "$folder.part.$owner" "$folder".part.*; do
  [ -d "$part" ] && { echo "\${part##*.}" $(cat "$part/beat" 2>/dev/null) $(sizes "$part" "$@"); exit; }
done; :`;

/** PART ABANDONED FILE... Starts a transfer or takes one over, and prints how much of each file is there. */
export const CLAIM = `${SIZES}
part=$1 abandoned=$2; shift 2; umask 077
[ -z "$abandoned" ] || [ "$abandoned" = "$part" ] || mv "$abandoned" "$part" || exit
for file; do
  path=$part/$file
  mkdir -p "\${path%/*}" || exit
  # A writer left by a broken link may still hold the file open, which would let it append and forbid running it.
  [ ! -f "$path" ] || { cp "$path" "$path.new" && mv "$path.new" "$path"; } 2>/dev/null || rm -f "$path.new"
done
sizes "$part" "$@"`;

/** PART COUNT FILE... Shows other installers that this transfer lives, and prints the sizes. */
export const BEAT = `${SIZES}
part=$1; echo "$2" >"$part/beat"; shift 2; sizes "$part" "$@"`;

/** PATH PROGRAM... Appends stdin through that program. */
export const APPEND = 'path=$1; shift; "$@" >>"$path"';

/** PART FILE... Prints one hash per file. */
export const HASH = `cd "$1" || exit; shift
for tool in 'openssl dgst -sha256 -r' sha256sum 'shasum -a 256'; do
  command -v "\${tool%% *}" >/dev/null && exec $tool "$@"
done
echo 'it has none of sha256sum, shasum and openssl' >&2; exit 1`;

/** PART FOLDER FILE... If another installer finished first, `mv` puts the part inside its folder, so both are removed. */
export const PUBLISH = `${SIZES}
part=$1 folder=$2; shift 2
(cd "$part" && rm -f beat && chmod 700 "$@") && sizes "$part" "$@" >"$part/sizes" || exit
whole "$folder" "$@" || { [ ! -e "$folder" ] || rm -rf "$folder"; mv "$part" "$folder"; }
rm -rf "$part" "$folder/\${part##*/}"
whole "$folder" "$@"`;
