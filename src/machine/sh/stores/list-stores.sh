# Arguments: ROOT, which holds one folder for each sandbox, and may be missing
# Output: for each store its name, NUL, the text of its sandbox.json, NUL
root=$1

[ -e "$root" ] || exit 0
cd "$root" || exit
for name in *; do
  if [ -d "$name/history" ]; then
    printf '%s\000%s\000' "$name" "$(cat "./$name/sandbox.json" 2>/dev/null)"
  fi
done
