# Appends stdin to a file, through a filter.
#
# Arguments: FILE PROGRAM [ARGUMENT]..., such as `cat` or `gzip -dc`
# Output: none.
file=$1
shift
"$@" >>"$file"
