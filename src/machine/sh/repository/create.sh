# Gives a copy an empty repository, which appears whole or not at all.
#
# Arguments: FOLDER ID FORMAT NAME EMAIL
#   ID           marks the repository as envhop's, and tells it from an earlier one
#   FORMAT       sha1 or sha256
#   NAME, EMAIL  the author's; each may be empty
# Output: "made"; or why not: "in-clone" for a folder of another repository, "old-git"
folder=$1 id=$2 format=$3 name=$4 email=$5
. ./tools.sh

(umask 077 && mkdir -p "$folder") && cd "$folder" || exit
if [ -n "$(run_git ls-files 2>/dev/null | sed 1q)" ]; then
  echo in-clone
  exit 0
fi

own=.envhop-sync
if [ ! -f "$own/.gitignore" ]; then
  mkdir -p "$own" && echo '*' >"$own/.gitignore" || exit
fi
stage=$own/git-$id
rm -rf "$own"/git-*
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT PIPE TERM

GIT_DEFAULT_HASH=$format git init --quiet --template= "$stage" || exit
mkdir -p "$stage/.git/hooks" "$stage/.git/info" || exit
empty=$(git --git-dir="$stage/.git" hash-object -t tree /dev/null) || exit
if [ "$format" = sha256 ] && [ ${#empty} != 64 ]; then
  echo old-git
  exit 0
fi
[ -z "$name" ] || git config --file "$stage/.git/config" -- user.name "$name" || exit
[ -z "$email" ] || git config --file "$stage/.git/config" -- user.email "$email" || exit
echo "$id" >"$stage/.git/envhop" && [ ! -e .git ] && mv "$stage/.git" . && echo made
