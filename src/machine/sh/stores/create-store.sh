# Makes the private folder of one sandbox.
#
# Arguments: ROOT NAME
# Output: none
root=$1 name=$2

umask 077
mkdir -p "$root/$name/history" || exit
cd "$root" || exit
# Where file names have no letter case, two names could mean one folder.
for found in *; do
  [ "$found" != "$name" ] || exit 0
done
echo 'another sandbox has this name, in other letter case' >&2
exit 1
