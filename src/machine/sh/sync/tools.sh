# What the scripts of a sync share. Source this file.
#
# hasher          the command that prints the SHA-1 of each file, or of its input
# stat_flag, stat_format   make stat print `MODE SIZE CTIME INODE NAME//`, with the mode in hex. No path holds "//".
# own             the copy's folder for envhop's own files
# shellcheck disable=SC2034 # These are for the caller.
export LC_ALL=C
unset CDPATH TAR_OPTIONS
own=.envhop-sync

if command -v sha1sum >/dev/null; then
  hasher=sha1sum
elif command -v shasum >/dev/null; then
  hasher=shasum
elif command -v sha1 >/dev/null; then
  hasher='sha1 -r'
elif command -v openssl >/dev/null; then
  hasher='openssl dgst -sha1 -r'
else
  echo 'it has none of sha1sum, shasum, sha1 and openssl' >&2
  exit 1
fi

if stat -c %i / >/dev/null 2>&1; then
  stat_flag=-c stat_format='%f %s %Z %i %n//'
else
  stat_flag=-f stat_format='%Xp %z %c %i %N//'
fi

# write_marker NAME TEXT. `git clean -x` would remove it, so a repository keeps a spare.
write_marker() {
  if [ ! -f "$own/.gitignore" ]; then
    mkdir -p "$own" && echo '*' >"$own/.gitignore" || return
  fi
  # It is written in place, and so is never empty. Only its first line counts.
  echo "$2" 1<>"$own/$1" || return
  [ ! -d .git ] || echo "$2" 1<>".git/envhop-sync-$1" || :
}

need_programs() {
  for program; do
    command -v "$program" >/dev/null && continue
    echo "it has no $program" >&2
    exit 1
  done
}
