# Arguments: WORKSPACE STATE, two absolute paths. STATE is made if it is missing.
# Output: each with no symlink in it, followed by a slash and NUL
workspace=$1 state=$2

umask 077
mkdir -p "$state" || exit
for folder in "$workspace" "$state"; do
  cd -P "$folder" || exit
  printf '%s/\000' "${PWD%/}"
done
