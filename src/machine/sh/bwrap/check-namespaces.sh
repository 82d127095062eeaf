# Finds out, with what the target has, whether the kernel refuses the namespaces that bwrap needs.
#
# Arguments: none
# Output: the reason if it certainly does, and else nothing.
export LC_ALL=C

is_off() {
  [ -r "$1" ] && [ "$(cat "$1")" = 0 ]
}

if is_off /proc/sys/user/max_user_namespaces; then
  echo 'user.max_user_namespaces is 0'
elif is_off /proc/sys/kernel/unprivileged_userns_clone && [ "$(id -u)" != 0 ]; then
  echo 'kernel.unprivileged_userns_clone is 0'
else
  # An unshare that is missing, or too old for these flags, proves nothing.
  case $(unshare -U -r -m -n -p -f sh -c : 2>&1) in
    *'Operation not permitted'*) echo 'operation not permitted' ;;
    *'No space left'*) echo 'their limit is reached' ;;
  esac
fi
