# Source this file.
#
# is_login_current FOLDER  whether a captured login environment is whole, and no start-up file has changed since
# has_newer_start_up FILE

is_login_current() {
  [ -r "$1/variables" ] && [ -r "$1/definitions" ] && [ -r "${1%/*}/enter" ] || return
  [ -e "$1/unwatched" ] || ! has_newer_start_up "$1/variables"
}

has_newer_start_up() {
  for start_up in .profile .bash_profile .bashrc .bash_aliases .zshenv .zprofile .zshrc .config/fish/config.fish; do
    # shellcheck disable=SC3013 # Every sh in use has -nt.
    if [ "${HOME-}/$start_up" -nt "$1" ]; then return 0; fi
  done
  # shellcheck disable=SC3013 # The same.
  [ /etc/profile.d -nt "$1" ]
}
