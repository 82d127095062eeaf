# Ends a process group when envhop dies, even of SIGKILL.
#
# Arguments: GROUP SECONDS, where SECONDS lie between SIGTERM and SIGKILL
# Descriptors: 0 is a pipe from envhop. A line on it ends the watch, and its end without one ends the group.
# Output: none
group=$1 seconds=$2

read -r _ && exit
kill -TERM "-$group" || exit
sleep "$seconds"
kill -KILL "-$group"
