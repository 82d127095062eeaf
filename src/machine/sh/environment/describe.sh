# Arguments: none
# Output, each ended by a NUL: the path of bash or else of sh, the path of rg or nothing, and the folder for temporary
#   files.
printf '%s\000' "$(command -v bash || command -v sh)" "$(command -v rg)" "${TMPDIR:-/tmp}"
