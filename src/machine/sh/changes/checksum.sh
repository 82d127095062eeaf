# Sets `checksum` to the command that sums files, or to nothing if there is none.
# Source this file.
# shellcheck disable=SC2034 # It is for the caller.
if command -v sha256sum >/dev/null; then checksum=sha256sum
elif command -v shasum >/dev/null; then checksum='shasum -a 256'
elif command -v cksum >/dev/null; then checksum='cksum'
else checksum=
fi
