# Arguments: FOLDER FILE...
# Output: a line for each file, which starts with its SHA-256.
folder=$1
shift
cd "$folder" || exit

# The quickest first.
if command -v openssl >/dev/null; then
  exec openssl dgst -sha256 -r "$@"
elif command -v sha256sum >/dev/null; then
  exec sha256sum "$@"
elif command -v shasum >/dev/null; then
  exec shasum -a 256 "$@"
fi
echo 'it has none of sha256sum, shasum and openssl' >&2
exit 1
