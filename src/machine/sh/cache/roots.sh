# The folders in which programs may be cached. Source this file.
#
# each_root COMMAND [ARGUMENT]...  runs the command for each, best first, with the folder in $root
# is_own_root                      succeeds if $root belongs to this account

uid=$(id -u)
case ${XDG_CACHE_HOME-} in
  /*) home_root=$XDG_CACHE_HOME/envhop ;;
  *)
    home_root=${HOME:-/}
    home_root=${home_root%/}/.cache/envhop
    ;;
esac

each_root() {
  for root in "$home_root" "/var/tmp/envhop-$uid" "/tmp/envhop-$uid"; do
    "$@"
  done
}

# In a folder that everyone can write to, a link may be another's.
is_own_root() {
  # shellcheck disable=SC3067 # Every sh in use has -O.
  [ -O "$root" ] && { [ "$root" = "$home_root" ] || [ ! -L "$root" ]; }
}
