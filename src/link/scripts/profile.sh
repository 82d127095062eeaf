# ssh runs a command without the account's profile, which is often what puts a program on PATH. Source this file.
#
# add_profile_path           adds the profile's folders to PATH
# find_through_profile NAME  does so only if that program is not found without them

add_profile_path() {
  # On stdin, since tcsh takes -l only alone. `env` reads the same in every shell.
  PATH=$PATH$(echo 'echo; exec env' | "${SHELL:-sh}" -l 2>/dev/null | sed -n '/^PATH=/{s//:/p;q;}')
}

find_through_profile() {
  command -v -- "$1" >/dev/null 2>&1 || add_profile_path
}
