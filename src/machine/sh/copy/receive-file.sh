# The part of receive.sh that takes one file. Source this file.
# shellcheck disable=SC2154 # The variables are those of receive.sh and steps.sh.
receive_file() {
  case $place in */ | */.) fail not-found "there is no folder ${place%.}" ;; esac
  classify "$place"
  case $kind in
    file)
      [ -w "$place" ] || fail no-permission "this account may not write $place"
      begin replace "${place%/*}" "$new_mode"
      ;;
    missing | barred) begin create "${place%/*}" "$new_mode" ;;
    folder) fail wrong-kind "$place is a folder" ;;
    *) fail wrong-kind "$place is a device, a pipe or a socket" ;;
  esac

  umask 077
  said=$(stage_step '' 2>&1) || give_up system "cannot write in $folder/: ${said##*: }"
  use_step 1
  set -- cat
  if [ -n "$sparse" ] && dd conv=sparse </dev/null >/dev/null 2>&1; then
    report holes
    set -- dd bs=65536 conv=sparse
  fi
  report ready "$place"
  # It is opened first, since its mode may not let it be written.
  # shellcheck disable=SC2094 # chmod does not read it.
  { chmod "$mode" "$stem.new" 2>/dev/null; "$@"; } >"$stem.new" || give_up
  size_of "$stem.new"
  [ "$size" = "$bytes" ] || give_up failed 'it was cut short'
  lock_steps
  install_steps true
}
