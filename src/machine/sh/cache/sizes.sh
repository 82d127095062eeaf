# Source this file.
#
# print_sizes FOLDER FILE...  prints each file's size in bytes on a line, and 0 for one that is missing
# is_whole FOLDER FILE...     succeeds if the files have the sizes that were recorded when they were installed

print_sizes() (
  cd "$1" || exit
  shift
  for file; do
    # BusyBox's `wc -c` reads the whole file, and GNU's `ls` would scale sizes by the user's BLOCK_SIZE.
    # shellcheck disable=SC2046 # The fifth word is the size.
    set -- $(LS_BLOCK_SIZE=1 ls -Llnd "$file")
    echo "${5:-0}"
  done
) 2>/dev/null

is_whole() {
  [ -s "$1/sizes" ] && [ "$(print_sizes "$@")" = "$(cat "$1/sizes")" ]
}
