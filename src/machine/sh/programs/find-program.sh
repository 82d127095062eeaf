# Finds a program on PATH. `command -v` would also name the shell's own commands.
#
# Arguments: NAME
# Output: the program's path. Fails if there is none.
name=$1

set -f
IFS=:
for folder in $PATH; do
  if [ -f "$folder/$name" ] && [ -x "$folder/$name" ]; then
    printf '%s\n' "$folder/$name"
    exit 0
  fi
done
exit 1
