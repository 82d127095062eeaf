# Prints the matching lines of some files, which are sorted.
#
# Arguments: ORIGIN FILE..., where ORIGIN is "named" for the one file that the caller asked for, or else "found"
# Variables: ENVHOP_MATCHER (rg, grep, or none to print only names), ENVHOP_PATTERN and ENVHOP_OPTIONS
# Output: a file's path on a line, with \001 for a newline in it, and then lines of it as `grep -n` has them. A path may
#   come again, or with no lines.
#   Before that of a file that was not searched is "binary ", or "utf-16 " for want of iconv.
# Status: 255, which stops xargs, once nobody reads the output
origin=$1
shift
newline='
'
# In blocks of 512 bytes. A larger file is searched by itself, so that it cannot hold back what others have given.
large=2048

# announce PREFIX PATH
announce() {
  case $2 in
    *"$newline"*) printf '%s%s\n' "$1" "$(printf %s "$2" | tr '\n' '\001')" ;;
    *) printf '%s%s\n' "$1" "$2" ;;
  esac || exit 255
}

# It outlives a signal, which ends only what feeds it, so that the lines in its buffer are not lost.
match_lines() (
  trap '' INT TERM
  unset IFS
  # shellcheck disable=SC2086 # Several words.
  if [ "$ENVHOP_MATCHER" = rg ]; then
    exec rg --no-config --color never --threads 1 -n $ENVHOP_OPTIONS -e "$ENVHOP_PATTERN" "$@"
  else
    exec grep -E -n $ENVHOP_OPTIONS -e "$ENVHOP_PATTERN" "$@"
  fi
)

# Each matcher has its own idea of a binary file, so none gets to see a NUL. As for git, the first 8000 bytes decide.
search_file() {
  file=$1
  unset IFS
  # shellcheck disable=SC2046 # Splitting evens out the spaces, which differ among systems.
  set -- $(od -An -tx1 -N 8000 <"$file")
  case " $* " in
    ' ff fe 00 00 '*) announce 'binary ' "$file" ;;
    ' ff fe '* | ' fe ff '*)
      if command -v iconv >/dev/null; then
        announce '' "$file"
        iconv -c -f UTF-16 -t UTF-8 <"$file" | tr -d '\000' | match_lines -
      else
        announce 'utf-16 ' "$file"
      fi
      ;;
    *' 00 '*) announce 'binary ' "$file" ;;
    *)
      announce '' "$file"
      tr -d '\000' <"$file" | match_lines -
      ;;
  esac
}

# Searches the files in `plain`, one to a line, in one go.
search_plain() {
  [ -n "$plain" ] || return 0
  IFS=$newline
  # shellcheck disable=SC2086 # One word for each file.
  match_lines --with-filename --null $plain | (trap '' INT TERM && exec tr '\000' '\n') || exit 255
  plain=
}

# One run over all the small files rules out most. Of the rest, only the unusual ones need processes of their own.
# shellcheck disable=SC2086 # One word for each file.
search_files() {
  utf16_mark=$(printf '^(\377\376|\376\377)')
  alone=$(find "$@" -type f -size "+$large")
  if [ "$ENVHOP_MATCHER" = rg ]; then
    hits=$(find "$@" -type f ! -size "+$large" -exec rg --no-config --color never -l -e "$ENVHOP_PATTERN" {} +)
  else
    hits=$(find "$@" -type f ! -size "+$large" -exec grep -E -l -e "$ENVHOP_PATTERN" -e "$utf16_mark" {} +)
  fi
  [ -n "$alone$hits" ] || return 0

  IFS=$newline
  candidates=$(printf '%s\n' $alone $hits | sort)
  nul=$(printf '[^\001-\011\013-\377]')
  # BusyBox's grep can neither find a NUL nor print one.
  if printf '\000\n' | grep -a --null -q -e "$nul"; then
    alone=$newline$alone$newline$(grep -a -E -l -e "$nul" -e "$utf16_mark" /dev/null $hits)$newline
  else
    alone=all
  fi
  plain=
  for candidate in $candidates; do
    case $alone in
      all | *"$newline$candidate$newline"*)
        search_plain
        search_file "$candidate"
        ;;
      *) plain=$plain$candidate$newline ;;
    esac
  done
  search_plain
}

set -f
[ $# != 0 ] || exit 0
# The quick way keeps names in lines.
case $ENVHOP_MATCHER/$origin/$* in
  none/* | rg/named/* | grep/named/* | *"$newline"*) ;;
  *)
    search_files "$@"
    exit 0
    ;;
esac
for name; do
  [ "$origin" = named ] || { [ -f "$name" ] && [ ! -L "$name" ]; } || continue
  if [ "$ENVHOP_MATCHER" = none ]; then announce '' "$name"; else search_file "$name"; fi
done
exit 0
