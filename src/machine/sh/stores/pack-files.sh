# Arguments: FOLDER
# Descriptors: 0 has the files' paths below FOLDER, one to a line.
# Output: a tar archive. The status is tar's, which also fails for a file that is missing or still grows.
folder=$1

cd "$folder" || exit
case $(tar --version 2>/dev/null) in
  # GNU's would read a backslash in a name as an escape.
  *GNU*) set -- --no-unquote ;;
  *) set -- ;;
esac
# Apple's would add entries for extended attributes.
COPYFILE_DISABLE=1 tar -cf - "$@" -T -
