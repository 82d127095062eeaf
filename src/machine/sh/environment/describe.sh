# Arguments: none
# Output, each ended by a NUL: the path of bash or else of sh, the path of rg or nothing, and the folder for temporary
#   files. Then the names of the variables, one a line. Their values stay here.
printf '%s\000' "$(command -v bash || command -v sh)" "$(command -v rg)" "${TMPDIR:-/tmp}"
env | cut -d= -f1
