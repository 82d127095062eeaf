# Runs a program in a process group of its own, where the image has setsid. The client's group has no number inside an
# instance, so no signal could be sent to it from there.
#
# Arguments: PROGRAM [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: the program's own.

# setsid would fork, and lose the status, if this shell led a group already.
read -r _ _ _ _ envhop_group _ <"/proc/$$/stat"
if [ "$envhop_group" != $$ ] && command -v setsid >/dev/null; then exec setsid "$@"; fi
exec "$@"
