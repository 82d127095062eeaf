# Says where the repository of a copy stands, and changes nothing.
#
# Arguments: FOLDER MAX_BRANCHES
# Output, each part ended by a NUL: "no-git", "absent" or "unusable", and no more; or else "present"; envhop's id for a
#   repository that it made; the operation in progress; HEAD's branch; HEAD's commit; a line `COMMIT REF` for each of
#   the newest branches; the commits whose parents are left out; "end"
folder=$1 max_branches=$2
. ./tools.sh

answer() {
  printf '%s\000' "$1"
  exit 0
}

program=$(command -v git) || answer no-git
# Without the developer tools, this one only opens a window that offers them.
if [ "$program" = /usr/bin/git ] && [ -d /System/Library ]; then xcode-select -p >/dev/null 2>&1 || answer no-git; fi
[ -e "$folder/.git" ] || [ -L "$folder/.git" ] || answer absent
enter "$folder" || answer unusable
git_folder=$(git rev-parse --git-dir) || answer unusable

id=
[ ! -f .git/envhop ] || read -r id <.git/envhop
printf '%s\000' present "$id"
print_operation "$git_folder"
printf '\000'
git symbolic-ref --quiet HEAD
printf '\000'
git rev-parse --quiet --verify HEAD
printf '\000'
git for-each-ref --count="$max_branches" --sort=-committerdate --format='%(objectname) %(refname)' refs/heads || exit
printf '\000'
[ -z "$id" ] || [ ! -f .git/shallow ] || cat .git/shallow
printf '\000end\000'
