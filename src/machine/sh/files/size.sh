# size_of FILE
# Sets `size` to the file's bytes, or to nothing if it is missing. BusyBox's `wc -c` reads a file to count it, which
# takes seconds for a large one, and GNU's `ls` would scale sizes by the user's BLOCK_SIZE.
# Source this file.
# shellcheck disable=SC2034 # `size` is for the caller.
size_of() {
  # shellcheck disable=SC2046 # The listing is split into its fields.
  set -- $(LS_BLOCK_SIZE=1 ls -Llnd -- "$1")
  size=${5-}
}
