# is_own_folder PATH
# In a folder such as /tmp, another account may have taken the name. Source this file.
is_own_folder() {
  # shellcheck disable=SC3067 # Every sh in use has -O.
  [ -d "$1" ] && [ -O "$1" ] && [ ! -L "$1" ]
}
