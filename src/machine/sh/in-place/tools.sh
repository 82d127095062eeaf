# What the scripts of this folder share. Source this file.
#
# stat_flag, stat_format   make stat print `MODE LINKS UID GID SIZE ATIME MTIME NAME//`, with the mode in hex
# shellcheck disable=SC2034 # These are for the caller.
export LC_ALL=C

if stat -c %i / >/dev/null 2>&1; then
  stat_flag=-c stat_format='%f %h %u %g %s %X %Y %n//'
else
  stat_flag=-f stat_format='%Xp %l %u %g %z %a %m %N//'
fi

fail() {
  echo "$1" >&2
  exit 1
}
