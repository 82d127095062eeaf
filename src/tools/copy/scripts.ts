// The two ends of a copy. Only POSIX tools that busybox has too.

/** Makes `$path` absolute from BASE and PATH. */
const LOCATE = `base=$1 path=$2; shift 2; unset CDPATH TAR_OPTIONS
case $path in '~' | '~/'*) path=$HOME\${path#?} ;; esac
case $path in /*) ;; *) path=\${base:-$PWD}/$path ;; esac
fail() { printf '%s\\n' "$*" >&2; exit 1; }`;

/** BASE PATH. Prints `file SIZE MODE` or `folder REAL-PATH`, a NUL, and then the bytes or an archive. */
export const SEND = `${LOCATE}
[ -e "$path" ] || fail "there is no $path"
[ -r "$path" ] || fail "this account may not read $path"
if [ -d "$path" ]; then
  command -v tar >/dev/null || fail 'a folder needs tar there'
  cd -P "$path" || exit
  printf 'folder %s\\000' "$PWD"
  # Apple's tar would add entries for extended attributes and sparse files.
  [ ! -d /System/Library ] || COPYFILE_DISABLE=1 exec /usr/bin/tar -cf - --format gnutar .
  exec tar -cf - .
fi
[ -f "$path" ] || fail "$path is a device, a pipe or a socket"
about=$(stat -Lc '%s %a' "$path" 2>/dev/null || stat -Lf '%z %Lp' "$path") || exit
printf 'file %s\\000' "$about"
exec cat "$path"`;

/** BASE PATH. Prints the kilobytes that a folder takes. */
export const MEASURE = `${LOCATE}
cd "$path" && du -sk .`;

const FILE = `case $path in */) fail "there is no folder $path" ;; esac
[ ! -d "$path" ] || fail "$path is a folder"
[ ! -e "$path" ] || [ -L "$path" ] || [ -f "$path" ] || fail "$path is a device, a pipe or a socket"
[ ! -e "$path" ] || [ -L "$path" ] || [ -w "$path" ] || fail "this account may not write $path"
begin "\${path%/*}/"
cat >"$stage/data" || exit
[ "$(stat -c %s "$stage/data" 2>/dev/null || stat -f %z "$stage/data")" = "$size" ] || fail 'it was cut short'
links=1
if [ -f "$path" ] && [ ! -L "$path" ]; then
  set -- $(ls -lnd "$path" | cut -c11- | tr -c '0-9\\n' ' '); links=$1
  chown "$2:$3" "$stage/data" 2>/dev/null
fi
chmod "$mode" "$stage/data" 2>/dev/null
[ "$links" = 1 ] && mv -f "$stage/data" "$path" 2>/dev/null && exit
# A file with other names, or one that is mounted, can only be rewritten where it is.
[ -f "$path" ] && [ ! -L "$path" ] || fail "cannot replace $path"
cp "$path" "$stage/old" || exit
cat "$stage/data" >"$path" || { cat "$stage/old" >"$path"; exit 1; }
chmod "$mode" "$path" 2>/dev/null; :`;

// Renaming never follows a symbolic link that is already there, and `merge` enters only real folders.
const FOLDER = `command -v tar >/dev/null || fail 'a folder needs tar there'
merge() (
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    there=$2/\${entry##*/}
    [ -d "$entry" ] && [ ! -L "$entry" ] || continue
    [ ! -L "$there" ] || fail "$there is a symbolic link, which a copy does not follow"
    [ ! -d "$there" ] || { merge "$entry" "$there" && rmdir "$entry"; } || exit
  done
  find "$1" -mindepth 1 -maxdepth 1 -exec sh -c 'mv -f "$@" "$0"' "$2/" {} +
)
path=\${path%/}
[ ! -L "$path" ] || fail "$path is a symbolic link, which a copy does not follow"
if [ -d "$path/" ]; then begin "$path/"; elif [ -e "$path" ]; then fail "$path is not a folder"; else begin "\${path%/*}/"; fi
tar -xmpof - -C "$stage" || exit
[ -f "$stage/whole" ] || fail 'it was cut short'
if [ -d "$path/" ]; then merge "$stage/data" "$path"; else mv "$stage/data" "$path"; fi || exit
cd "$path/" && sh "$stage/whole"`;

/**
 * BASE PATH NAME. Reads `file SIZE MODE` or `folder`, prints the destination and a NUL, then reads the data.
 * That goes to a folder beside the destination first, and moves into place only when it is whole.
 */
export const RECEIVE = `${LOCATE}
read -r kind size mode || exit
if [ -d "$path" ]; then
  cd -P "$path" || exit
  path=\${PWD%/}/$1; path=\${path%/.}
elif [ -L "$path" ]; then
  path=$(readlink -f "$path") || fail 'the destination is a symbolic link that leads nowhere'
fi
begin() {
  [ -d "$1" ] || fail "there is no folder $1"
  stage=$(mktemp -d "$1.envhop-XXXXXX" 2>&1) || fail "cannot write in $1: \${stage##*: }"
  trap 'rm -rf "$stage"' EXIT
  trap 'exit 1' HUP INT TERM PIPE
  printf '%s\\000%s\\000' "$path" "$(cd -P "$1" && pwd)"
}
if [ "$kind" = file ]; then
${FILE}
else
${FOLDER}
fi`;
