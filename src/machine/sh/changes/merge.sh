# Installs a `tree` step. Its STEM.new holds `data`, which is the tree, and `whole`, which lists pairs of a mode and a
# folder, each ended by a NUL: those that must stay writable until they are in place.
#
# Only real folders are entered, and neither a rename nor a new link follows a symbolic link. So nothing is written
# outside.
# The functions run in `data`, where `root` is the tree's path and each entry's name starts with "./".
# Source this file.
# shellcheck disable=SC2034,SC2154 # The variables are those of steps.sh.
# shellcheck disable=SC3013,SC3065,SC3067 # Every shell that envhop supports has -ef, -nt, -k and -O.

with_globs() {
  set +f
  "$@"
  set -- "$?"
  set -f
  return "$1"
}

# check_merge looks at each place where the tree meets what is there. At the first that is in the way it fails, with
# `problem` set to an error code and a sentence. It calls `on_folder` for each folder that both have, and
# `on_file ENTRY WHY` for each file: WHY is "fixed" if the file's name cannot be given to another.
check_merge() {
  root=$file shared_folders=0 shared_files=0 has_new_folders='' problem=
  cd "$stem.new/data" || return
  with_globs check_folder .
  [ -z "$problem" ]
}

check_folder() {
  shared_folders=$((shared_folders + 1))
  on_folder "$1"
  if [ ! -x "$root/$1" ]; then
    problem="no-permission this account may not enter $root${1#.}"
    return
  fi
  if [ ! -w "$root/$1" ]; then set -- "$1" closed
  elif [ -k "$root/$1" ]; then set -- "$1" sticky
  else set -- "$1" open
  fi
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    there=$root${entry#.}
    if [ -L "$entry" ]; then check_link "$2"
    elif [ -f "$entry" ]; then check_file "$2"
    elif [ ! -d "$entry" ]; then continue
    elif [ -L "$there" ]; then problem="wrong-kind $there is a symbolic link, which a copy does not follow"
    elif [ -d "$there" ]; then check_folder "$entry"
    elif [ -e "$there" ]; then problem="wrong-kind $there is not a folder"
    else
      has_new_folders=yes
      check_new "$2"
    fi
    [ -z "$problem" ] || return
  done
}

check_new() {
  if [ "$1" = closed ]; then problem="no-permission this account may not write in ${there%/*}"; fi
}

check_file() {
  if [ -L "$there" ]; then problem="wrong-kind $there is a symbolic link, which a copy does not follow"
  elif [ -f "$there" ]; then
    shared_files=$((shared_files + 1))
    if [ "$1" = closed ] || [ ! -w "$there" ] || { [ "$1" = sticky ] && [ ! -O "$there" ]; }; then
      on_file "$entry" fixed
    else
      on_file "$entry" free
    fi
  elif [ -d "$there" ]; then problem="wrong-kind $there is a folder"
  elif [ -e "$there" ]; then problem="wrong-kind $there is a device, a pipe or a socket"
  else check_new "$1"
  fi
}

check_link() {
  if [ -d "$there" ] && [ ! -L "$there" ]; then problem="wrong-kind $there is a folder"
  elif [ "$1" = closed ] && is_in_place; then rm -f "$entry"
  else check_new "$1"
  fi
}

is_in_place() {
  if [ -L "$entry" ]; then
    [ -L "$there" ] && [ "$(readlink "$entry")" = "$(readlink "$there")" ]
  else
    [ ! -L "$there" ] && [ "$entry" -ef "$there" ]
  fi
}

# move_entries FOLDER ONLY renames all that is below FOLDER into place. With "/" for ONLY, just the new folders.
move_entries() {
  for entry in "$1"/*/ "$1"/.[!.]*/ "$1"/..?*/; do
    entry=${entry%/}
    if [ -d "$entry" ] && [ ! -L "$entry" ] && [ -d "$root/$entry" ]; then move_entries "$entry" "$2" || return; fi
  done
  from=$1 only=$2
  set --
  for entry in "$from"/*"$only" "$from"/.[!.]*"$only" "$from"/..?*"$only"; do
    entry=${entry%/}
    there=$root${entry#.}
    if [ ! -L "$entry" ] && { [ ! -e "$entry" ] || { [ -d "$entry" ] && [ -d "$there" ]; }; }; then continue; fi
    is_in_place || set -- "$@" "$entry"
    if [ "$#" -gt 200 ]; then
      mv -f "$@" "$root/$from/" || return
      set --
    fi
  done
  [ "$#" = 0 ] || mv -f "$@" "$root/$from/"
}

# Renaming takes a program for each folder, and on ext4 a write to disk for each file that is replaced. So the files of
# a large tree are linked into place by one `cp`, where there is one that can.
merge_tree() {
  root=$file
  cd "$stem.new/data" || return
  if [ "${shared_folders:-0}" -gt 50 ] || [ "${shared_files:-0}" -gt 500 ]; then
    [ -z "$has_new_folders" ] || move_entries . / || return
    { cp -RPlf --remove-destination . "$root/" || cp -RPlf . "$root/"; } 2>/dev/null && return
  fi
  move_entries . ''
}

# To merge, `check_merge` must have passed.
install_tree() {
  use_step 1
  if [ ! -d "$stem.new/data" ]; then true
  elif [ -d "$file/" ]; then with_globs merge_tree || return
  else mv "$stem.new/data" "$file" || return
  fi
  if [ -s "$stem.new/whole" ]; then (cd "$file/" && xargs -0 -n 2 chmod <"$stem.new/whole") 2>/dev/null; fi
  cd /
}

# shellcheck disable=SC2317 # These are called by `check_merge`.
resume_merge() {
  on_folder() { true; }
  on_file() {
    if [ "$there" -nt "$1" ]; then
      report kept "$there"
      rm -f "$1"
    fi
  }
  if [ -d "$stem.new/data" ]; then
    [ ! -L "$file" ] || return
    if [ -e "$file/" ] || [ -e "$file" ]; then check_merge || return; fi
  fi
  install_tree
}
