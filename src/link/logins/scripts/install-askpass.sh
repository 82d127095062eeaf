# Makes sure that the scratch folder is there, with a program `askpass` in it.
#
# Arguments: TEXT, that program's
# Output: none. Fails if the program cannot be run from there.
text=$1
. ../../scripts/scratch.sh

ensure_scratch || exit
if [ ! -f "$scratch/askpass" ]; then
  printf '%s\n' "$text" >"$scratch/askpass" && chmod 700 "$scratch/askpass"
fi
[ -x "$scratch/askpass" ]
