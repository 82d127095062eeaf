# Prints the matching lines of some files, in the order given.
#
# Arguments: ORIGIN FILE..., where ORIGIN is "named" for the one file that the caller asked for, or else "found"
# Variables: ENVHOP_MATCHER (rg, grep, or none to print only names), ENVHOP_PATTERN and ENVHOP_OPTIONS
# Output: for each file that may match, a line "WORD PATH" with \001 for a newline in the path, and then its lines as
#   `grep -n` has them. WORD is "text", or why the file was not searched: "binary", or "utf-16" where there is no iconv.
# Status: 255, which stops xargs, once nobody reads the output
origin=$1
shift
newline='
'
# In blocks of 512 bytes. A larger file is searched by itself, so that it cannot hold back what others have given.
large=2048

announce() {
  case $2 in
    *"$newline"*) printf '%s %s\n' "$1" "$(printf %s "$2" | tr '\n' '\001')" ;;
    *) printf '%s %s\n' "$1" "$2" ;;
  esac || exit 255
}

# It outlives a signal, which ends only what feeds it, so that the lines in its buffer are not lost.
match_lines() (
  trap '' INT TERM
  # shellcheck disable=SC2086 # Several words.
  if [ "$ENVHOP_MATCHER" = rg ]; then
    exec rg --no-config --color never -n $ENVHOP_OPTIONS -e "$ENVHOP_PATTERN" -
  else
    exec grep -E -n $ENVHOP_OPTIONS -e "$ENVHOP_PATTERN"
  fi
)

# Each matcher has its own idea of a binary file, so none gets to see a NUL. As for git, the first 8000 bytes decide.
search_file() {
  file=$1
  # shellcheck disable=SC2046 # Splitting evens out the spaces, which differ among systems.
  set -- $(od -An -tx1 -N 8000 <"$file")
  case " $* " in
    ' ff fe 00 00 '*) announce binary "$file" ;;
    ' ff fe '* | ' fe ff '*)
      if command -v iconv >/dev/null; then
        announce text "$file"
        iconv -c -f UTF-16 -t UTF-8 <"$file" | tr -d '\000' | match_lines
      else
        announce utf-16 "$file"
      fi
      ;;
    *' 00 '*) announce binary "$file" ;;
    *)
      announce text "$file"
      tr -d '\000' <"$file" | match_lines
      ;;
  esac
}

# One run over the whole batch rules out most files.
print_candidates() {
  find "$@" -type f -size "+$large"
  if [ "$ENVHOP_MATCHER" = rg ]; then
    find "$@" -type f ! -size "+$large" -exec rg --no-config --color never -l -e "$ENVHOP_PATTERN" {} +
  else
    utf16_mark=$(printf '^(\377\376|\376\377)')
    find "$@" -type f ! -size "+$large" -exec grep -E -l -e "$ENVHOP_PATTERN" -e "$utf16_mark" {} +
  fi
  # The last name may end in a newline.
  echo .
}

set -f
[ $# != 0 ] || exit 0
if [ "$ENVHOP_MATCHER" = none ]; then
  for file; do
    if [ "$origin" = named ] || { [ -f "$file" ] && [ ! -L "$file" ]; }; then announce text "$file"; fi
  done
elif [ "$origin" = named ]; then
  search_file "$1"
else
  candidates=$newline$(print_candidates "$@")
  for file; do
    case $candidates in *"$newline$file$newline"*) [ -L "$file" ] || search_file "$file" ;; esac
  done
fi
exit 0
