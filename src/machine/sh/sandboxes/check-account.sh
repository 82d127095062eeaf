# Runs in a sandbox.
#
# Arguments: HOME WORKSPACE
# Output: nothing if HOME can be written. Otherwise the uid, the gid, and the folders to hand over, one to a line.
home=$1 workspace=$2

[ ! -w "$home" ] || exit 0
id -u
id -g
echo "$home"
# A mounted workspace is the user's own folder, whose owner is not envhop's to change. So is one that may be mounted.
grep -q " $workspace " /proc/self/mountinfo
[ $? != 1 ] || echo "$workspace"
