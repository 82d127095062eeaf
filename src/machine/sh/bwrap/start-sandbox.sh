# Source this file.
#
# start_sandbox BWRAP  runs an empty command with its own user, process and network namespaces

start_sandbox() {
  "$1" --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev sh -c : </dev/null
}
