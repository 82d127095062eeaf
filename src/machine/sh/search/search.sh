# Searches the files below a path, in the order of their names. Which files those are never depends on what matches
# their lines, which is ripgrep where there is one, and else grep.
#
# Arguments: PATH FILTER GLOB UNIGNORED RUST EXTENDED OPTIONS LINES WIDTH BYTES BATCH
#   FILTER     "keep" or "drop": what becomes of the paths that GLOB matches
#   GLOB       an extended regex for paths, as `printf %b` reads it
#   UNIGNORED  see list-files.sh
#   RUST       the pattern for ripgrep; empty to list files
#   EXTENDED   the pattern for grep, as `printf %b` reads it; empty if there is none
#   OPTIONS    for both programs, such as "-C 2"
#   LINES      the most lines to print; WIDTH, the most bytes of each, if any; BYTES, the most in all
#   BATCH      the text of search-batch.sh
# Output: the matcher and the lister on one line, and then what search-batch.sh prints.
#   After SIGINT or SIGTERM it still prints all that it has found.
# Status: 2 with the cause as its output, 3 if only ripgrep could run the pattern, 4 with the path's kind as its output,
#   5 with the name of a missing program
root=$1 filter=$2 glob=$3 unignored=$4 rust=$5 extended=$6 options=$7
most_lines=$8 width=$9 most_bytes=${10} batch=${11}
. ../files/classify.sh
. ./list-files.sh

set -f
export LC_ALL=C
unset CDPATH GREP_OPTIONS

classify "$root"
case $kind in
  file) [ -r "$root" ] || kind=unreadable ;;
  folder) [ -r "$root" ] && [ -x "$root" ] || kind=unreadable ;;
esac
if [ "$kind" != file ] && [ "$kind" != folder ]; then
  echo "$kind"
  exit 4
fi

# In a pipeline, a program that is missing would look like a search that found nothing.
programs='cut head od tr'
[ "$kind" = file ] || programs="$programs find grep sed sort xargs"
for program in $programs; do
  if ! command -v "$program" >/dev/null; then
    echo "$program"
    exit 5
  fi
done

# A bad pattern shows on empty input. After that, complaints are only about files that cannot be read.
if [ -z "$rust" ]; then
  matcher=none pattern=
elif command -v rg >/dev/null; then
  matcher=rg pattern=$rust
  rg --no-config -e "$pattern" /dev/null
  [ $? = 1 ] || exit 2
else
  [ -n "$extended" ] || exit 3
  matcher=grep pattern=$(printf %b "$extended")
  # shellcheck disable=SC2086 # Several words.
  grep -E $options -e "$pattern" /dev/null
  [ $? = 1 ] || exit 2
fi
exec 2>/dev/null
export ENVHOP_MATCHER="$matcher" ENVHOP_PATTERN="$pattern" ENVHOP_OPTIONS="$options"

trap : INT TERM
trap '[ -z "$empty_repository" ] || rm -rf "$empty_repository"' EXIT
lister=none
[ "$kind" = file ] || choose_lister "$root"
echo "$matcher $lister"

select_paths() (
  trap '' INT TERM
  if [ "$filter" = drop ]; then set -- -v; else set --; fi
  grep -E "$@" -e "$(printf %b "$glob")" | sort | tr '\n\001' '\000\n'
)

cut_lines() {
  if [ -n "$width" ]; then exec cut -b "1-$width"; else exec cat; fi
}

search_all() {
  if [ "$kind" = file ]; then
    sh -c "$batch" sh named "$root"
  else
    list_files "$root" | select_paths | (
      [ "$matcher" != none ] || trap '' INT TERM
      exec xargs -0 -n 1000 sh -c "$batch" sh found
    )
  fi
}

search_all | (
  trap '' INT TERM
  head -n "$most_lines" | cut_lines | head -c "$most_bytes"
)
exit 0
