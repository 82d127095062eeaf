# Says what this target is.
#
# Arguments: none
# Output, each ended by a NUL: system and processor, user name, user id, folder, scratch folder, home, the path of bash
printf '%s\000' "$(uname -sm)" "$(id -un 2>/dev/null || :)" "$(id -u)" "$PWD" "${scratch-}" "${HOME-}" "$(command -v bash)"
