# The part of receive.sh that takes a folder. Source this file.
# shellcheck disable=SC2154 # The variables are those of receive.sh, steps.sh and merge.sh.
# shellcheck disable=SC2317 # Some functions are called by name.
receive_folder() {
  need_tar
  place=${place%/}
  [ ! -L "$place" ] || fail wrong-kind "$place is a symbolic link, which a copy does not follow"
  if [ -d "$place/" ]; then begin tree "$place" ''
  elif [ -e "$place" ]; then fail wrong-kind "$place is not a folder"
  else begin tree "${place%/*}" ''
  fi
  stage=$stem.new
  said=$(mkdir -m 700 "$stage" 2>&1) || give_up system "cannot write in $folder/: ${said##*: }"
  if [ -d "$place/.git" ]; then report repository "$place/.git"; fi
  if [ "$tar_kind" != other ]; then report holes; fi
  report ready "${place:-/}"

  # BusyBox's tar applies the umask despite -p, except for root.
  (umask 0 && tar -xmpof - -C "$stage") || give_up
  [ -f "$stage/whole" ] || give_up failed 'it was cut short'
  if [ -d "$place/" ]; then prepare_merge; fi
  install_steps finish_folder
}

finish_folder() {
  if [ -d "$place/" ]; then report merging; fi
  install_tree
}

on_folder() {
  printf '%s\000' "$1" >>"$stage/folders" || problem='no-space the disk is full'
  case $place/${1#./} in */.git | */.git/.) report repository "$place${1#.}" ;; esac
}

on_file() {
  if [ "$2" = fixed ]; then add_fixed "$1"; fi
}

# A file that a rename must not replace: it is read-only or mounted, has other names, or its folder cannot be changed.
add_fixed() {
  printf "%s\\n$id\\n" "$1" >>"$stage/fixed" && printf '%s\000' "$1" >>"$stage/fixed0" ||
    problem='no-space the disk is full'
}

prepare_merge() {
  check_merge || give_up "${problem:-failed it cannot be read back}"
  if [ "$shared_files" -gt 0 ]; then
    add_linked_files
    add_mounted_files
  fi
  if [ -f "$stage/fixed" ] && ! drop_if_all_alike; then
    while read_field; do stage_fixed "$field"; done <"$stage/fixed"
  fi
  [ -z "$problem" ] || give_up "$problem"
  lock_steps
}

add_linked_files() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  (cd "$root/" && xargs -0 sh -c 'find "$@" -maxdepth 1 -type f -links +1 -exec printf "%s\\n$0\\n" {} +' "$id") \
    <"$stage/folders" >"$stage/linked" 2>/dev/null
  while read_field; do
    if [ -f "$field" ] && [ ! -L "$field" ]; then add_fixed "$field"; fi
  done <"$stage/linked"
}

add_mounted_files() {
  [ -r /proc/self/mountinfo ] || return 0
  while read -r _ _ _ _ mounted _; do
    case $mounted in *\\*) mounted=$(printf %b "$mounted") ;; esac
    case $mounted in "$root"/*) entry=.${mounted#"$root"} ;; *) continue ;; esac
    if [ -f "$entry" ] && [ ! -L "$entry" ]; then add_fixed "$entry"; fi
  done </proc/self/mountinfo
}

# Most such files, like git's objects, are the same on both sides. Two programs can tell that of all at once.
# shellcheck disable=SC2086 # The checksum command may have options.
drop_if_all_alike() {
  [ -n "$checksum" ] && staged=$(xargs -0 $checksum <"$stage/fixed0" 2>/dev/null) &&
    [ "$staged" = "$(cd "$root/" && xargs -0 $checksum <"$stage/fixed0" 2>/dev/null)" ] &&
    xargs -0 rm -f <"$stage/fixed0"
}

# Takes a file out of the tree, and gives it a step of its own if it differs.
stage_fixed() {
  [ -f "$1" ] || return 0
  there=$root${1#.}
  if ! cmp -s "$1" "$there"; then
    [ -w "$there" ] || give_up no-permission "this account may not write $there"
    add_step replace "$there" "${there%/*}" '' ''
    use_step "$steps"
    [ -z "$journal" ] || write_step >>"$journal" || give_up
    stage_step '' || give_up
    cat "$1" >"$stem.new" || give_up
  fi
  rm -f "$1"
}
