# Makes an empty repository with an origin.
#
# Arguments: CLONE URL NAME EMAIL. The last two may be empty, and count only where git has none of its own.
# Output: none
clone=$1 url=$2 name=$3 email=$4
. ./enter.sh

git init --quiet
git remote add origin -- "$url"
[ -z "$name" ] || git config user.name >/dev/null || git config user.name "$name"
[ -z "$email" ] || git config user.email >/dev/null || git config user.email "$email"
