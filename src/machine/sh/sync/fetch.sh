# Arguments: FOLDER
# Descriptor 0: the paths of files below it, each ended by a NUL
# Output: one tar archive after another, without the files that have gone; then a block that starts with "end"
folder=$1
. ./tools.sh

cd "$folder" || exit
case $(tar --version 2>/dev/null) in
  # GNU's would read a backslash in a name as an escape.
  *GNU*) set -- --format=gnu --no-unquote --no-recursion ;;
  bsdtar*) set -- --format gnutar -n ;;
  *) set -- ;;
esac
# Apple's would add entries for extended attributes.
COPYFILE_DISABLE=1 xargs -0 tar -cf - "$@" 2>/dev/null
printf 'end%509s' ''
