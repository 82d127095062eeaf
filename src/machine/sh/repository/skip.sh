# Tells git which tracked files are missing from a copy on purpose, so that it does not take them for deletions.
#
# Arguments: FOLDER
# Descriptor 0: their paths, each ended by a NUL
# Output: none
folder=$1
. ./tools.sh

enter "$folder" || exit
run_git ls-files -t | sed -n 's/^S //p' | run_git update-index --no-skip-worktree --stdin &&
  run_git update-index --skip-worktree -z --stdin
